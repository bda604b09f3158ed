"""A format that shares no code with CSV needs nothing but its entry in the registry."""

from types import SimpleNamespace

import pytest

import mrsort
from mrsort._kernel.rows import Rows
from mrsort.formats.base import Extent, InputFormat, RowBatch, Schema
from mrsort.formats.output import TableFormat
from mrsort.formats.registry import FORMATS

MAGIC, WIDTH, CELL = b"FIXED!", 12, 6
PAIRS = [(n * 7919 % 101, n) for n in range(3000)]


def as_file(pairs):
    return MAGIC + b"".join(b"%6d%6d" % pair for pair in pairs)


class FixedRows(RowBatch):
    @classmethod
    def of(cls, data, columns, line=1):
        rows = [data[at : at + WIDTH] for at in range(0, len(data) - WIDTH + 1, WIDTH)]
        cells = {at: [row[at * CELL : (at + 1) * CELL] for row in rows] for at in columns}
        batch = cls.from_cells(rows, cells)
        batch.line, batch.input_size = line, WIDTH * len(rows)
        return batch

    def line_of(self, row):
        return self.line + row


class Fixed(InputFormat):
    """Two cells of six bytes, with no separators and no line ends."""

    schema, preamble = Schema(("k", "n"), has_header=True), MAGIC

    @classmethod
    def claims(cls, probe):
        return probe.stream.peek(len(MAGIC)).startswith(MAGIC)

    @classmethod
    def sniff(cls, probe):
        data = probe.stream.peek(1000)[len(MAGIC) :]
        return cls(), SimpleNamespace(
            scan=lambda columns, max_rows: FixedRows.of(data[: max_rows * WIDTH], columns)
        )

    def splits(self, chunks, size, scatter=None):
        start = end = 0
        for chunk in chunks:
            end += len(chunk)
            if end - start >= size:
                yield Extent(start, end - end % WIDTH, 1 + start // WIDTH)
                start = end - end % WIDTH
        if start < end:
            yield Extent(start, end, 1 + start // WIDTH)

    def batches(self, chunks, columns, spec):
        yield FixedRows.of(b"".join(chunks), columns, spec.line)

    def header(self, columns):
        return Rows.from_cells([b""], {at: [self.schema.names[at].encode()] for at in columns})

    def output(self, encoding, formats):
        return FixedOutput()


class FixedOutput(TableFormat):
    preamble = MAGIC

    def keeps_rows(self, source):
        return True


@pytest.fixture
def table(sh):
    FORMATS.insert(0, (Fixed.claims, lambda: Fixed))
    yield sh.write("in.fixed", as_file(PAIRS))
    del FORMATS[0]


@pytest.mark.parametrize("can_concatenate", [True, False])
def test_it_is_split_sorted_and_written(sh, table, monkeypatch, can_concatenate):
    monkeypatch.setattr(FixedOutput, "can_concatenate", can_concatenate)
    tasks = mrsort.sort(table, sh / "out", "k:desc", workers=2, split_size="5K")["tasks"]
    assert (sh / "out").read_bytes() == as_file(sorted(PAIRS, key=lambda pair: -pair[0]))
    kinds = [task["kind"] for task in tasks]
    assert kinds.count("map") > 5
    assert kinds.count("reduce") == (2 if can_concatenate else 1)


def test_its_bad_cells_are_reported_at_their_line(sh, table):
    table.write_bytes(as_file(PAIRS) + b"  oops     1")
    with pytest.raises(mrsort.DataError, match=r"in.fixed:3001: '  oops' in 'k' is not a number"):
        mrsort.sort(table, sh / "out", "k:num", workers=2, split_size="5K")


def test_a_job_gets_its_typed_cells(sh, table):
    class Sum(mrsort.Job):
        columns, combine = {"k": int, "n": int}, mrsort.SUM

        def map(self, row, ctx):
            yield row["k"], row["n"]

    mrsort.run(Sum, table, sh / "out", workers=2, split_size="5K")
    sums = (f"{key}\t{sum(n for k, n in PAIRS if k == key)}\n" for key in range(101))
    assert sh.read("out/part-r-00000") == "".join(sums)


@pytest.mark.parametrize("options", [{"count": True}, {"reducers": 2}])
def test_what_it_cannot_do_is_refused(sh, table, options):
    with pytest.raises(mrsort.Error, match="rows of this format cannot be"):
        mrsort.sort(table, sh / "out", "k", **options)
