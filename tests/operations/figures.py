"""Tables with numbers to compute on, and exact arithmetic in plain Python."""

from decimal import Context, Decimal
from functools import reduce

from hypothesis import strategies as st

from tests.oracle import Row, memos, words

EXACT = Context(prec=2000)
MISSING = ("", "NA", "null")
figures = st.one_of(
    st.sampled_from([*MISSING, "0", "7", "007", "7.0", "-0.50", "1e3", "25e-3", "-0"]),
    st.integers(-(2**63), 2**63).map(str),
    st.decimals(-1000, 1000, places=2).map(str),
    st.floats(-1e150, 1e150).map(repr),
)


@st.composite
def tables(draw):
    """With the columns of `oracle.rows`, of which `w` has few values."""
    few = st.sampled_from(draw(st.lists(words, min_size=1, max_size=3)))
    drawn = draw(st.lists(st.tuples(figures, few, memos | figures), max_size=40))
    cells = [[*each, str(at)] for at, each in enumerate(drawn)]
    return [Row(each, ",".join(map(quoted, each)) + "\n") for each in cells]


def quoted(cell):
    return '"' + cell.replace('"', '""') + '"'


def number(cell):
    return None if cell in MISSING else Decimal(cell)


def numbers(rows):
    return [number(row.cells[0]) for row in rows if row.cells[0] not in MISSING]


def total(values):
    return shown(reduce(EXACT.add, values, Decimal(0))) if values else ""


def shown(exact):
    return format(exact.copy_abs() if exact == 0 else exact, "f")
