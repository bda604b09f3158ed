"""The `ctx` that a job's methods are given."""

import operator
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import date
from typing import Any, Literal

from mrsort._kernel.pairs import with_neighbours
from mrsort.errors import Error, quote
from mrsort.keys.cache import BoundedCache
from mrsort.operations.run.errors import as_pair, shown
from mrsort.operations.run.writers import MAIN, RecordWriter
from mrsort.runtime.plan import TaskContext
from mrsort.runtime.steps import ONWARD
from mrsort.storage.listing import is_hidden

MAX_NAME, MAX_PATH = 230, 1000  # bytes, which leave room for a part's number and suffixes


class JobContext:
    """Implements `mrsort.Context`. An `onward` writer takes the main output to the next step."""

    def __init__(
        self,
        phase: Literal["map", "reduce"],
        params: Mapping[str, Any],
        outputs: Collection[str],
        task: TaskContext,
        writer: RecordWriter,
        onward: RecordWriter | None,
    ) -> None:
        self.phase, self.params, self.input_file = phase, params, ""
        self.emitter: Callable[[Any, Any], None] | None = None
        self.main_records = 0
        self._outputs, self._task, self._writer, self._onward = outputs, task, writer, onward
        self._paths = BoundedCache(self._checked_path, weigh=len)

    def count(self, group: str, name: str, amount: int = 1) -> None:
        self._task.counters.add(str(name), operator.index(amount), str(group))

    def write(self, output: str, key: Any, value: Any = None) -> None:
        if output not in self._outputs and (output := str(output)) not in self._outputs:
            known = ", ".join(map(quote, self._outputs)) or "none"
            raise Error(
                f"the job wrote to the unknown output {quote(output)}",
                remedy=f"add it to the job's `outputs`, which has {known}, or use ctx.write_to",
            )
        self._writer.write(output, key, value)

    def write_to(self, path: str, key: Any, value: Any = None) -> None:
        self._writer.write(self._paths[path if type(path) is str else _as_path(path)], key, value)

    def _checked_path(self, path: str) -> str:
        """The path in its normal form, so that each file has one name."""
        *folders, name = path.split("/")
        parts = [*(folder for folder in folders if folder not in ("", ".")), name]
        if problem := _fault_of(path, parts):
            raise Error(
                f"the job wrote to the path {quote(path)}, which {problem}",
                remedy="give ctx.write_to a relative one, and escape what comes from the data, as "
                "urllib.parse.quote_plus does",
            )
        if any(map(is_hidden, parts)):
            message = "a name in it begins with _ or a dot, so a run that reads the folder skips it"
            self._task.diagnostics.add("hidden paths", f"the job's path {quote(path)}", message, 0)
        return "/".join(parts)

    def emit(self, key_columns: Any, values: Any = None) -> None:
        if not self.emitter:
            raise Error(
                "ctx.emit is for the map phase", remedy="in reduce, yield each key and value"
            )
        self.emitter(key_columns, values)

    def write_main(self, pairs: Iterable[Any] | None) -> None:
        writer, output = (self._onward, ONWARD) if self._onward else (self._writer, MAIN)
        pending = iter(pairs or ())
        while True:
            count, left = writer.write_many(output, pending)
            self.main_records += count
            if not left:
                return
            for pair in with_neighbours(left, pending):
                key, value = pair if type(pair) is tuple and len(pair) == 2 else as_pair(pair)
                writer.write(output, key, value)
                self.main_records += 1

    def close(self) -> None:
        for writer in filter(None, (self._writer, self._onward)):
            writer.close()


def _as_path(given: object) -> str:
    if isinstance(given, str | os.PathLike | int | date):
        return str(given)
    raise Error(f"the job wrote to the path {shown(given)}", remedy="give ctx.write_to a str")


def _fault_of(path: str, parts: list[str]) -> str:
    if path.startswith("/") or ".." in parts:
        return "leads out of the output"
    if parts == [""]:
        return "is empty"
    try:
        sizes = [len(os.fsencode(part)) for part in parts]
    except UnicodeError:
        return "is not text that a file system takes"
    if max(sizes) > MAX_NAME or sum(sizes) + len(sizes) > MAX_PATH:
        return f"has over {MAX_NAME} bytes in one name, or {MAX_PATH:,} in all"
    return "holds a NUL" if "\0" in path else ""
