"""The `ctx` that a job's methods are given."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

from mrsort.counters import Counters
from mrsort.errors import Error, quote
from mrsort.operations.run.errors import as_pair
from mrsort.operations.run.sinks import MAIN, Sink


class JobContext:
    def __init__(
        self,
        phase: Literal["map", "reduce"],
        params: Mapping[str, Any],
        outputs: Sequence[str],
        sink: Sink,
        counters: Counters,
    ) -> None:
        self.phase, self.params, self.input_file = phase, params, ""
        self.emitter: Callable[[Any, Any], None] | None = None
        self.sink, self.main_records = sink, 0
        self._outputs, self._counters = outputs, counters

    def count(self, group: str, name: str, amount: int = 1) -> None:
        self._counters.add(str(name), operator.index(amount), str(group))

    def write(self, output: str, key: Any, value: Any = None) -> None:
        if output not in self._outputs:
            known = ", ".join(map(quote, self._outputs)) or "none"
            raise Error(
                f"the job wrote to the unknown output {quote(str(output))}",
                remedy=f"add it to the job's `outputs`, which has {known}",
            )
        self.sink.write(output, key, value)

    def emit(self, key_columns: Any, values: Any = None) -> None:
        if not self.emitter:
            raise Error(
                "ctx.emit is for the map phase", remedy="in reduce, yield each key and value"
            )
        self.emitter(key_columns, values)

    def write_main(self, pairs: Iterable[Any] | None) -> None:
        for pair in pairs or ():
            key, value = pair if type(pair) is tuple and len(pair) == 2 else as_pair(pair)
            self.sink.write(MAIN, key, value)
            self.main_records += 1
