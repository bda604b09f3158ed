"""Reads a file of typed pairs, which only jobs can use. Each pair counts as a line, from 1."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NoReturn

from mrsort.errors import Error
from mrsort.formats.base import (
    BatchSpec,
    Extent,
    InputFormat,
    Probe,
    RowBatch,
    Sample,
    Scatter,
    Schema,
)
from mrsort.formats.pairs.blocks import HEADER, PairBlock, damaged, read_blocks
from mrsort.formats.pairs.codec import unpack


class PairBatch(RowBatch):
    def __init__(self, block: PairBlock, name: str) -> None:
        self.data, self.count, self.input_size = block.data, block.pairs, block.size
        self._first, self._name = block.first, name

    def line_of(self, row: int) -> int:
        return self._first + row

    def pairs(self, *, marks: bool = False) -> Sequence[tuple[Any, Any]]:
        """With `marks`, keys have the `desc` that they were yielded with."""
        try:
            pairs = unpack(self.data, self.count, marks=marks)
            if set(map(type, pairs)) <= {tuple} and set(map(len, pairs)) <= {2}:
                return pairs
        except (
            ValueError,
            TypeError,
            LookupError,
            ArithmeticError,
            AttributeError,
            RecursionError,
        ):
            pass
        raise damaged(self._name, self._first, "holds something else")


class PairsFormat(InputFormat):
    name, preamble, schema = "msgpack", HEADER, Schema(("key", "value"))
    holds_pairs = True

    def __init__(self, file: str) -> None:
        self._file = file

    @classmethod
    def sniff(cls, probe: Probe) -> tuple[InputFormat, Sample]:
        found, start = cls(probe.stream.name), probe.stream.peek(len(HEADER) + 1)
        if not probe.spec.takes_pairs:
            found.refuse()
        if HEADER.startswith(start):
            raise damaged(found._file, 1, "is cut short")
        if not start.startswith(HEADER[:-1]):
            raise damaged(found._file, 1, "has a damaged header")
        if not start.startswith(HEADER):
            problem = f"{found._file}: its typed pairs have a format that is newer than this mrsort"
            raise Error(problem, remedy="upgrade it")
        return found, found

    def splits(
        self, chunks: Iterable[bytes], size: int, scatter: Scatter | None = None
    ) -> Iterator[Extent]:
        start, stop, line = 0, 0, 1
        for block in read_blocks(chunks, self._file, 1):
            if stop - start >= size and block.pairs:
                yield Extent(start, stop, line)
                start, line = stop, block.first
            stop += block.size
        yield Extent(start, stop, line, is_last=True)

    def batches(
        self, chunks: Iterator[bytes], columns: Iterable[int], spec: BatchSpec
    ) -> Iterator[PairBatch]:
        block = PairBlock(spec.line, 0, b"", 0)
        for block in read_blocks(chunks, spec.name, spec.line):
            yield PairBatch(block, spec.name)
        if spec.is_last and not block.is_end:
            raise damaged(spec.name, block.first + block.pairs, "is cut short")

    def header(self, columns: Iterable[int]) -> NoReturn:
        self.refuse()

    def output(self, encoding: str, formats: Iterable[InputFormat]) -> NoReturn:
        self.refuse()

    def scan(self, columns: Iterable[int], max_rows: int) -> NoReturn:
        self.refuse()

    def refuse(self) -> NoReturn:
        raise Error(
            f"{self._file}: holds typed pairs, which only `mrsort run` reads",
            remedy="have the job write another --format, such as csv",
        )
