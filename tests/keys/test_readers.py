"""The kernel reads what plain Python reads, to the same value, and refuses the rest."""

import random
import re
import sys
import unicodedata
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from functools import partial
from itertools import pairwise

import pytest

import mrsort
from mrsort._kernel import native as kernel
from mrsort._kernel.dialect import Dialect
from mrsort._kernel.rows import Selection
from mrsort.formats.csv.scanner import ScannedRows
from mrsort.keys.cells import Field, families
from mrsort.keys.codec import KeyCodec, RowEncoder
from mrsort.keys.column_format import ColumnFormat
from mrsort.keys.grammar import Key
from tests.keys import cells, spellings
from tests.keys.spellings import SPACES

pytestmark = pytest.mark.filterwarnings("ignore::mrsort.DataWarning")
DAY_ONE = datetime(1, 1, 1)


def as_rows(texts):
    return "".join('"' + text.replace('"', '""') + '",x\n' for text in texts)


def encode(field, texts):
    """The key of each, or None if it is missing or bad."""
    data = as_rows(["", *texts]).encode(errors="surrogateescape")
    table = ScannedRows(data, Dialect(), Selection([0], 2))
    missing, *keys = RowEncoder(KeyCodec([field]), [0]).keys(table)
    return [None if key == missing else key for key in keys]


def assert_reads_alike(field, texts, read, plain=None):
    """`plain` spells a value in the simplest way, which pins the others down."""
    values = {text: read(text.strip(SPACES)) for text in texts}
    found = [value for value in values.values() if value is not None]
    assert 5 < len(found) < len(values)
    values |= {plain(value): value for value in found if plain and plain(value)}
    keys = dict(zip(values, encode(field, values), strict=True))
    assert [text for text in values if (keys[text] is None) != (values[text] is None)] == []
    in_order = sorted(filter(keys.get, values), key=values.get)
    for a, b in pairwise(in_order):
        assert keys[a] < keys[b] if values[a] < values[b] else keys[a] == keys[b], (a, b)


def as_iso(seconds):
    if not 86400 <= seconds < date.max.toordinal() * 86400:
        return None
    moment = DAY_ONE + timedelta(seconds=int(seconds) - 86400)
    return f"{moment.isoformat()}.{int(seconds % 1 * 10**9):09}"


def as_plain_number(mark, value):
    sign, digits, exponent = value.as_tuple()
    return value.is_finite() and "-" * sign + "".join(map(str, digits)) + f"{mark}e{exponent}"


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize(
    ("kind", "spell", "read"),
    [("num", cells.number, spellings.read_number), ("size", cells.size, spellings.read_size)],
)
def test_numbers_and_sizes(kind, spell, read, mark):
    field, texts = Field(Key("k", kind), ColumnFormat("number", mark)), cells.seeded(spell)
    texts += ["Inf", "-infinity", "+INF", "infinit"]
    assert_reads_alike(field, texts, partial(read, mark=mark), partial(as_plain_number, mark))


@pytest.mark.parametrize("order", ["dmy", "mdy", "ymd"])
def test_dates(order):
    field = Field(Key("k", "date"), ColumnFormat("date", order=order))
    read = partial(spellings.read_date, order=order, stated=True)
    assert_reads_alike(field, [*cells.seeded(cells.date), "infinity", "-infinity"], read, as_iso)


def test_times():
    field = Field(Key("k", "time"), ColumnFormat("time"))
    assert_reads_alike(field, cells.seeded(cells.time), spellings.read_time)


@pytest.mark.parametrize("spell", [cells.number, cells.date, cells.time])
def test_an_untyped_cell_is_of_the_first_kind_that_can_read_it(spell):
    def kind_in_python(text):
        if any(spellings.read_number(text, mark) is not None for mark in ".,"):
            return "number"
        if any(spellings.read_date(text, order, stated=False) for order in ("dmy", "mdy", "ymd")):
            return "date"
        return "text" if spellings.read_time(text) is None else "time"

    texts = [text for text in cells.seeded(spell, cells.COUNT // 3) if re.search("[0-9]", text)]
    for text, kind in zip(texts, families(texts, ()), strict=True):
        assert kind == kind_in_python(text.strip(SPACES)), text


@pytest.mark.parametrize(
    "layout",
    [
        *("%d/%b/%Y:%H:%M:%S %z", "%Y-%m-%dT%H:%M:%S.%f%z", "%m/%d/%y %I:%M %p", "%B %d, %Y"),
        *(
            "%Y%m%d%H%M",
            "%m%d%Y",
            "%d.%m.%Y um %H Uhr",
            "%Y년%m월%d일",
            "%y%j",
            "100%% %Y",
            "%I:%M",
        ),
    ],
)
def test_a_format_reads_as_strptime_does(layout):
    def spell(chance):
        zone = timezone(timedelta(minutes=chance.randrange(-1000, 1000)))
        text = cells.moment(chance).replace(tzinfo=zone).strftime(layout)
        return re.sub(r"\b0(?=\d\b)", "", text) if chance.random() < 0.3 else text

    def read(text):
        try:
            moment = datetime.strptime(text, layout)
        except ValueError:
            return None
        is_next_year = "%j" in layout and text[2:] == "366" and moment.day == 1
        return None if is_next_year else moment

    texts = cells.seeded(spell, cells.COUNT // 4)
    # strptime takes the digits of every script, and has no infinity.
    texts = [text for text in texts if not re.search("\u0663|inf", text)]
    field = Field(Key("k", "date", date_format=layout), ColumnFormat("date", date_format=layout))
    assert_reads_alike(field, texts, read)


@pytest.mark.parametrize(
    ("layout", "position"),
    [
        ("%a", date.weekday),
        ("%A", date.weekday),
        ("%w", date.weekday),
        ("%b", lambda day: day.month),
        ("%d %b", lambda day: (day.month, day.day)),
        ("%Y-W%W", lambda day: (day.year, day.strftime("%W"))),
        ("%Y %U", lambda day: (day.year, day.strftime("%U"))),
        ("%G-W%V", lambda day: day.isocalendar()[:2]),
        ("%V", lambda day: day.isocalendar().week),
        ("%G-W%V-%u", date.toordinal),
        ("%Y %W %a", date.toordinal),
        ("%Y %U %a", date.toordinal),
        ("%a %F", date.toordinal),
        ("%Y-%m %a", lambda day: (day.year, day.month, day.weekday())),
    ],
)
def test_weeks_and_weekdays_keep_the_calendars_order(layout, position):
    days = [date(2015, 1, 1) + timedelta(n) for n in range(11 * 365)]
    positions = {day.strftime(layout): position(day) for day in days}
    field = Field(Key("k", "date", date_format=layout), ColumnFormat("date", date_format=layout))
    assert_reads_alike(field, [*positions, "never"], positions.get)


def test_cells_that_a_format_tells_apart_never_tie():
    chance = random.Random(1987)
    for _ in range(cells.COUNT // 20):
        layout = " ".join(f"%{code}" for code in chance.sample("YymbBdjWUVaAuwHIpMS", 4))
        texts = {cells.moment(chance).strftime(layout) for _ in range(300)}
        field = Field(
            Key("k", "date", date_format=layout), ColumnFormat("date", date_format=layout)
        )
        keys = encode(field, texts)
        assert None not in keys and len(set(keys)) == len(texts), layout


def composed(text):
    return unicodedata.normalize("NFC", text)


def folded(text):
    return composed(composed(text).casefold())


@pytest.mark.parametrize(("nocase", "form"), [(False, composed), (True, folded)])
def test_text_is_composed_and_folded_as_python_does_it(nocase, form):
    characters = list(map(chr, range(sys.maxunicode + 1)))
    characters = [each for each in characters if unicodedata.category(each)[0] != "C"]
    changing = [
        each
        for each in characters
        if unicodedata.combining(each) or each != unicodedata.normalize("NFD", each.casefold())
    ]
    decomposed = [unicodedata.normalize("NFD", each) for each in changing]
    pool = [*"".join(decomposed[:3000]), *changing[:3000], "\udce9"]
    chance = random.Random(1987)
    mixed = ["".join(chance.choices(pool, k=3)) for _ in range(5 * cells.COUNT)]
    # A lax decoder would find a capital in each.
    malformed = [b"\xc1\x81", b"\xc3\x04", b"\xe0\x83\x84", b"\xf0\x80\x83\x84"]
    mixed += [each.decode(errors="surrogateescape") for each in malformed]
    texts = [f"<{text}>" for text in (*characters, *decomposed, *mixed)]
    keys = encode(Field(Key("k", "text", nocase=nocase)), texts)
    expected = encode(Field(Key("k", "bytes")), map(form, texts))
    assert [text for text, a, b in zip(texts, keys, expected, strict=True) if a != b] == []


def test_natural_order_holds_for_runs_of_any_length():
    def spell(chance):
        runs = (chance.choice(["a", "-", "é", "", "0"]) for _ in range(chance.randint(1, 3)))
        return "".join(run + cells.digits(chance, chance.choice([2, 12, 300])) for run in runs)

    def read(text):
        parts = re.findall("([0-9]+)|(.)", composed(text), re.S)
        return [("0", int(run)) if run else (other, 0) for run, other in parts] or None

    assert_reads_alike(Field(Key("k", "natural")), [*cells.seeded(spell), ""], read)


def test_python_and_the_kernel_ignore_the_same_spaces():
    blanks = [each for each in map(chr, range(0x3100)) if each.isspace() or not each.isprintable()]
    for kind, cell in (("text", "a"), ("natural", "a"), ("date", "2024-03-02"), ("time", "9:05")):
        field = Field(Key("k", kind), ColumnFormat(kind))
        bare, *padded = encode(field, [cell, *(each + cell + each for each in blanks)])
        ignored = [each for each, key in zip(blanks, padded, strict=True) if key == bare]
        assert ignored == sorted(SPACES) == sorted(kernel.SPACES)


def read_by_a_job(sh, kind, texts, *, batches, **options):
    found = []

    class Rows(mrsort.Job):
        columns = {"cell": kind}

        def map(self, row, ctx):
            found.append(row["cell"])
            yield from ()

    class Batches(mrsort.Job):
        columns = {"cell": kind}

        def map_batch(self, batch, ctx):
            found.extend(batch["cell"].tolist())

    path = sh.write("in.csv", "cell,other\n" + as_rows(texts))
    options |= {"workers": 1, "bad_rows": "keep", "delimiter": ",", "header": True}
    mrsort.run(Batches if batches else Rows, path, sh / "out", **options)
    return found


@pytest.mark.parametrize("batches", [False, True])
@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("kind", [int, float, Decimal])
def test_a_jobs_numbers(sh, kind, mark, batches):
    def expected(text):
        value = spellings.read_number(text.strip(SPACES), mark)
        is_bad = value is None or (kind is int and value != value.to_integral_value())
        return None if is_bad else kind(value)

    texts = cells.seeded(cells.number, cells.COUNT // 2)
    texts = [text for text in texts if not re.search("(?i)e.?[0-9]{4}|inf", text)]
    texts += [str(sign * 2**63 + step) for sign in (1, -1) for step in (-1, 0, 1)]
    found = read_by_a_job(sh, kind, texts, batches=batches, decimal=mark)
    assert found == list(map(expected, texts))


@pytest.mark.parametrize("batches", [False, True])
def test_a_jobs_datetimes(sh, batches):
    instants = {}
    for text in cells.seeded(cells.date, cells.COUNT // 2):
        seconds = spellings.read_date(text.strip(SPACES), "dmy", stated=True)
        if seconds and 2 * 86400 < seconds < (date.max.toordinal() - 1) * 86400:
            instants[text] = DAY_ONE + timedelta(-1, microseconds=int(seconds * 10**6))
    found = read_by_a_job(sh, datetime, instants, batches=batches)
    in_utc = [each.astimezone(UTC).replace(tzinfo=None) if each.tzinfo else each for each in found]
    assert in_utc == list(instants.values())


def test_a_job_gets_every_day_of_the_calendars_cycle(sh):
    days = [date.min, date.max, *(date(1700, 1, 1) + timedelta(step) for step in range(146_097))]
    assert read_by_a_job(sh, date, map(str, days), batches=False) == days


def test_a_jobs_datetimes_keep_their_own_clocks_and_offsets(sh):
    chance, moments = random.Random(7), [datetime.min, datetime.max]
    for _ in range(2000):
        zone = chance.choice(
            [None, UTC, timezone(timedelta(seconds=chance.randint(-86399, 86399)))]
        )
        clock = DAY_ONE + (datetime.max - DAY_ONE) * chance.random()
        moments.append(clock.replace(tzinfo=zone))
    texts = [moment.isoformat(timespec="microseconds") for moment in moments]
    found = read_by_a_job(sh, datetime, texts, batches=False, date_format="%FT%T.%f%z")
    assert [moment.isoformat(timespec="microseconds") for moment in found] == texts


@pytest.mark.parametrize("spell", [cells.number, cells.date])
def test_a_repeated_cell_has_the_key_that_it_has_alone_in_each_of_its_fields(spell):
    texts = random.Random(1987).choices(cells.seeded(spell, 200), k=3000)
    untyped = ColumnFormat("date", ".", "dmy", text_allowed=True, mixed=True)
    fields = [Field(Key("k"), untyped), Field(Key("k", "natural", descending=True))]
    encoder = RowEncoder(KeyCodec(fields, spelled_fields=2), [0, 0])

    def keys(found):
        return encoder.keys(ScannedRows(as_rows(found).encode(), Dialect(), Selection([0], 2)))

    assert keys(texts) == [keys([text])[0] for text in texts]
