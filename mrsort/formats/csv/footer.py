"""Keeps the last lines of an input from being read as rows. Quotes in them mean nothing."""

from collections import deque
from collections.abc import Iterable, Iterator

from mrsort._kernel.dialect import Dialect
from mrsort._kernel.rows import Selection
from mrsort.formats.base import Note
from mrsort.formats.csv.scanner import ScannedRows


def footer_start(data: bytes, count: int, terminator: bytes) -> int | None:
    """Where the last `count` lines begin. None if there are fewer."""
    start = len(data)
    for _ in range(count):
        if not start:
            return None
        start = data.rfind(terminator, 0, start - 1) + 1
    return start


class FooterHolder:
    """The chunks without their last `count` lines, which are in `footer` once they are read."""

    def __init__(self, chunks: Iterable[bytes], count: int, terminator: bytes) -> None:
        self.footer = b""
        self._chunks, self._count, self._terminator = chunks, count, terminator

    def __iter__(self) -> Iterator[bytes]:
        held, lines = deque[tuple[bytes, int]](), 0
        for chunk in self._chunks:
            held.append((chunk, chunk.count(self._terminator)))
            lines += held[-1][1]
            while lines - held[0][1] > self._count:
                passed, passed_lines = held.popleft()
                lines -= passed_lines
                yield passed
        rest = b"".join(chunk for chunk, _ in held)
        start = footer_start(rest, self._count, self._terminator) or 0
        self.footer = rest[start:]
        yield rest[:start]


class FooterBatch(ScannedRows):
    """The last batch of an input, with no rows."""

    def __init__(self, text: bytes, dialect: Dialect, selection: Selection, line: int) -> None:
        super().__init__(b"", dialect, selection, line=line)
        self.input_size = len(text)
        self.footer = text and text + dialect.missing_line_end(text)

    def notes(self) -> Iterator[Note]:
        lines = self.footer.split(self.dialect.terminator)[:-1]
        if lines and not lines[-1].strip():
            message = "this blank line counts as one of the footer's; check --skip-footer"
            yield Note(
                "footers that end in a blank line", 1, lambda: (self.line + len(lines) - 1, message)
            )
