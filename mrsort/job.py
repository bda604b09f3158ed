"""What a job's author sees. docs/jobs.md explains it on one page."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Inexact, localcontext
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from mrsort.errors import Error

if TYPE_CHECKING:
    from numpy.ma import MaskedArray

Pair = tuple[Any, Any]
MAX_SUM_DIGITS = 10_000


class Column(NamedTuple):
    """An entry of `Job.columns`, for a column that needs more than a type."""

    type: type
    name: str | int | None = None  # in the file, if not the job's own name for it
    required: bool = False  # a row that lacks it is a bad row
    date_format: str = ""  # a strptime format, used for the files whose dates fit it


class Context(Protocol):
    """A task's parameters, counters and outputs."""

    @property
    def params(self) -> Mapping[str, Any]:
        """The `-D NAME=VALUE` parameters."""

    @property
    def phase(self) -> Literal["map", "reduce"]: ...

    @property
    def input_file(self) -> str:
        """The name of a map task's input."""

    def count(self, group: str, name: str, amount: int = 1) -> None:
        """Adds to a counter."""

    def write(self, output: str, key: Any, value: Any = None) -> None:
        """Writes a record to one of the job's named `outputs`."""

    def write_to(self, path: str, key: Any, value: Any = None) -> None:
        """Writes a record to `path-r-00000`, within the output."""

    def emit(self, key_columns: Any, values: Any = None) -> None:
        """From `map_batch`: a record for each row of some arrays. A scalar is a whole column."""


class Batch(Protocol):
    """Some rows of one file, by column."""

    def __getitem__(self, name: str) -> "MaskedArray[Any, Any]":
        """Missing cells are masked."""

    def __contains__(self, name: object) -> bool: ...
    def __iter__(self) -> Iterator[str]: ...
    def __len__(self) -> int:
        """The number of rows."""


class Records:
    """A group's `(key, value)` pairs, in order. They stream, so they can be read only once."""

    __slots__ = ("_pairs",)

    def __init__(self, pairs: Iterable[Pair]) -> None:
        self._pairs = iter(pairs)

    def __iter__(self) -> Iterator[Pair]:
        return self._pairs

    def __next__(self) -> Pair:
        return next(self._pairs)

    def values(self) -> Iterator[Any]:
        return map(itemgetter(1), self._pairs)


class Fold(NamedTuple):
    """A combiner that the kernel can run by itself."""

    name: str
    function: Callable[[Iterable[Any]], Any]

    def __call__(self, key: Any, values: Iterable[Any]) -> Iterator[Any]:
        yield self.function(map(self._present, values))

    def _present(self, value: Any) -> Any:
        if value is None:
            raise Error(
                f"{self.name} was given the value None", remedy="leave out missing values in map"
            )
        return value


def _exact_sum(values: Iterable[Any]) -> Any:
    """Python rounds a sum of Decimals to 28 digits, which would make it depend on the splits."""
    with localcontext(prec=MAX_SUM_DIGITS) as context:
        context.traps[Inexact] = True
        try:
            return sum(values)
        except Inexact:
            raise Error(
                f"a SUM has over {MAX_SUM_DIGITS:,} digits", remedy="round its values"
            ) from None


SUM, MIN, MAX = Fold("SUM", _exact_sum), Fold("MIN", min), Fold("MAX", max)


class Job:
    """Define `map` or `map_batch`, and whichever other members the job needs."""

    #: Names and types of the cells to parse, or a method that gives them for a file's header.
    columns: Any = None
    #: Each row is a line of text, and not CSV.
    lines: bool = False
    #: A job for each named input, whose `columns`, `lines` and `map` read it.
    inputs: Any = None
    #: How many leading fields of the key make a group. By default, all.
    group_by: int | None = None
    #: The names that `ctx.write` may write to.
    outputs: Sequence[str] = ()
    #: Names for the fields of a record's key, and then for those of its value.
    output_columns: Sequence[str] = ()
    #: `SUM`, `MIN`, `MAX`, or a method that takes one key and its values, and yields values.
    combine: Any = None
    #: The same as `ctx.params`, for the methods that have no `ctx`.
    params: Mapping[str, Any] = {}

    def setup(self, ctx: Context) -> None:
        """Runs before each task."""

    def map(self, row: Any, ctx: Context) -> Iterable[Pair] | None:
        """Yields `(key, value)` pairs for one row."""
        raise NotImplementedError

    def map_batch(self, batch: Batch, ctx: Context) -> Iterable[Pair] | None:
        """The fast form of `map`, which calls `ctx.emit`."""
        raise NotImplementedError

    def partition(self, key: Any, n: int) -> int:
        """Which of `n` reducers gets a key. Its results may be cached."""
        raise NotImplementedError

    def compare(self, a: Any, b: Any) -> int:
        """Below 0, 0 or above 0, as the key `a` sorts before, with or after `b`."""
        raise NotImplementedError

    def compare_groups(self, a: Any, b: Any) -> int:
        """0 if two neighbouring keys are of one group."""
        raise NotImplementedError

    def reduce(self, group: Any, records: Records, ctx: Context) -> Iterable[Pair] | None:
        """Yields `(key, value)` pairs for one group."""
        raise NotImplementedError

    def cleanup(self, ctx: Context) -> Iterable[Pair] | None:
        """Runs after each task, and may yield pairs."""
        return None


class Pipeline:
    """Jobs that run one after another. Each maps the `(key, value)` pairs of the one before."""

    #: The jobs, or a method that gives them.
    steps: Any = ()
    #: The `-D NAME=VALUE` parameters, which each step has too.
    params: Mapping[str, Any] = {}


def defines(job: Job, method: str) -> bool:
    member = getattr(job, method)
    return member is not None and getattr(member, "__func__", member) is not getattr(Job, method)
