"""Generated tables, and the plain Python that says what should become of them."""

import csv
import io
import re
import tempfile
import unicodedata
from decimal import Decimal
from functools import cmp_to_key
from pathlib import Path
from typing import NamedTuple

from hypothesis import strategies as st

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
numbers = st.sampled_from(
    ["0", "7", "007", "7.0", "-3", "10", "9", "1e1", "-0.5", "", "12345678901"]
)
words = st.sampled_from(
    ["a", "B", "b", " a", "", "é", "e\u0301", "한", "a,b", 'q"', "x\ny", "7", "07"]
)
memos = st.text('ab,"\n\r ', max_size=12)
tuning = st.fixed_dictionaries(
    {
        "workers": st.integers(1, 3),
        "memory": st.sampled_from([2_000, 20_000, "64M"]),
        "split_size": st.sampled_from([1, 7, 50, 400, None]),
    }
)


class Row(NamedTuple):
    cells: list
    text: str


@st.composite
def rows(draw, most=40):
    """Of a number, a word, free text and the row's own number, quoted in any of the valid ways."""
    line_end, found = draw(st.sampled_from(["\n", "\r\n"])), []
    for at, cells in enumerate(draw(st.lists(st.tuples(numbers, words, memos), max_size=most))):
        cells = [*cells, str(at)]
        spelled = []
        for cell in cells:
            quoted = re.search('^"|[,\r\n]', cell) or draw(st.booleans())
            spelled.append('"' + cell.replace('"', '""') + '"' if quoted else cell)
        text = ",".join(spelled) + line_end
        assert parse(text) == [cells]
        found.append(Row(cells, text))
    return found


HEADER = "n,w,memo,id\n"
COLUMNS = {"n": 0, "w": 1}
KEYS = [
    "n",
    "n:num",
    "n:desc",
    "n:num:nulls-first",
    "n:text",
    "w",
    "w:text:desc",
    "w:nocase",
    "w:bytes",
]
keys = st.lists(st.sampled_from(KEYS), min_size=1, max_size=2)


def parse(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def text_of(table):
    return HEADER + "".join(row.text for row in table)


def written(operation, texts, *arguments, **options):
    """What it writes to a file, from a file of each text."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{at}.csv") for at in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text.encode())
        operation(*paths, Path(folder, "out"), *arguments, **options)
        return Path(folder, "out").read_bytes().decode()


def field(key, row):
    """Its kind, which keeps its order in both directions, and its value."""
    column, *modifiers = key.split(":")
    cell = row.cells[COLUMNS[column]]
    if "bytes" in modifiers:
        return 2, cell.encode()
    cell = unicodedata.normalize("NFC", cell.strip(" "))
    if not cell:
        return (0 if "nulls-first" in modifiers else 3), 0
    if "text" not in modifiers and NUMBER.fullmatch(cell):
        return 1, Decimal(cell)
    return 2, cell.casefold() if "nocase" in modifiers else cell


def spellings(specs, row):
    untyped = [key for key in specs if not {"num", "text", "bytes"} & set(key.split(":"))]
    return [row.cells[COLUMNS[key[0]]].strip() for key in untyped if field(key, row)[0] == 1]


def identity(specs, row):
    """Equal for the rows of one group, and for duplicates."""
    return (*(field(key, row) for key in specs), *spellings(specs, row))


def in_order(table, specs, grouped=0, distinct=False):
    def sign(a, b):
        return (a > b) - (a < b)

    def compare(a, b):
        for done, key in enumerate(specs, 1):
            (kind_a, value_a), (kind_b, value_b) = field(key, a), field(key, b)
            direction = -1 if "desc" in key else 1
            if order := sign(kind_a, kind_b) or direction * sign(value_a, value_b):
                return order
            apart = done == grouped or (distinct and done == len(specs))
            if apart and (order := sign(spellings(specs[:done], a), spellings(specs[:done], b))):
                return order
        return 0

    return sorted(table, key=cmp_to_key(compare))
