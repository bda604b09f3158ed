"""Files that end in a footer. Tasks write pieces in parallel, and their footers are merged."""

from collections.abc import Callable, Iterable
from functools import partial

from mrsort.formats.output import Footer, OutputFormat, PieceWriter
from mrsort.outputs.base import Output
from mrsort.outputs.fragments import EndKeys, Fragment, Piece
from mrsort.outputs.task_files import TaskFiles


class PieceFiles(TaskFiles):
    """Encodes rows in the output's format, and writes the result to `files`. If `is_whole`, each
    file is this task's alone and gets its footer here."""

    def __init__(
        self,
        files: TaskFiles,
        written: OutputFormat,
        memory: int,
        *,
        is_first: bool,
        is_whole: bool,
    ) -> None:
        self.pieces: list[Piece] = []
        self._files, self._format, self._is_whole = files, written, is_whole
        self._begin: Callable[..., PieceWriter] = partial(
            written.open_piece, memory=memory, is_first=is_first or is_whole
        )
        self._writers: dict[str, PieceWriter] = {}
        self._sizes: dict[str, int] = {}

    def write(self, name: str, data: bytes, ends: EndKeys | None = None) -> None:
        if name not in self._writers:
            self._sizes[name] = 0
            self._writers[name] = self._begin(partial(self._pass_on, name))
        self._writers[name].write(data)

    def _pass_on(self, name: str, data: bytes) -> None:
        self._sizes[name] += len(data)
        self._files.write(name, data)

    def close(self, name: str) -> None:
        if name not in self._writers:
            return
        footer = self._writers[name].finish()
        del self._writers[name]
        if self._is_whole:
            (whole := self._format.open_footer()).add(footer, self._sizes.pop(name))
            self._files.write(name, whole.finish())
        else:
            self.pieces.append(Piece(name, self._sizes.pop(name), footer))
        self._files.close(name)

    def finish(self) -> list[Fragment]:
        for name in list(self._writers):
            self.close(name)
        return self._files.finish()

    def abandon(self) -> None:
        while self._writers:
            self._writers.popitem()[1].abandon()
        self._files.abandon()


class Footers:
    """Merges the footers of each file's pieces, which the main process adds in order."""

    def __init__(self, written: OutputFormat) -> None:
        self._format = written
        self._footers: dict[str, Footer] = {}

    def add(self, pieces: Iterable[Piece]) -> None:
        for name, size, footer in pieces:
            if name not in self._footers:
                self._footers[name] = self._format.open_footer()
            self._footers[name].add(footer, size)

    def append_to(self, output: Output) -> None:
        """Ends each file with its footer. Call it once every piece has been added."""
        for name, footer in self._footers.items():
            data = footer.finish()
            output.append(Fragment(name, "", len(data), []), [data])
