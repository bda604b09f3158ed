"""What an operation gives the engine, and what the engine gives it back within a task."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic, Literal, NamedTuple, Self, TypeVar

from mrsort._kernel.block import Block, Blocks
from mrsort.counters import Counters
from mrsort.diagnostics import Diagnostics
from mrsort.formats.output import OutputFormat
from mrsort.job_record import TaskDetails
from mrsort.keys.codec import KeyCodec
from mrsort.outputs.task_files import TaskFiles
from mrsort.shuffle.budget import Budget
from mrsort.shuffle.collector import Collector, Shuffle
from mrsort.shuffle.merge import ReduceInput
from mrsort.storage.base import Store
from mrsort.tables.reader import SplitReader

M = TypeVar("M")
R = TypeVar("R")


class TaskContext(NamedTuple):
    """What a plan works with during one attempt at one task."""

    number: int  # of the split, or of the part
    prefix: str  # for names in `scratch`
    budget: Budget
    scratch: Store
    files: TaskFiles
    counters: Counters
    diagnostics: Diagnostics
    details: TaskDetails  # for the task's entry in the job record
    heartbeat: Callable[[], None]  # raises if the task has been called off
    is_remote: bool  # the process is not mrsort's own, so nothing ends what the task starts
    begins_part: bool = True  # a part may be written by several tasks, one range each


class Plan(Generic[M, R]):
    """An operation as the engine sees it: a map, a shuffle and a reduce. It is built in the main
    process, and workers get it by fork, or pickled.

    `M` and `R` are the small summaries that its maps and its reduces send back.
    """

    name = ""
    shuffle = Shuffle()
    output_format = OutputFormat()
    # If a part is this many bytes and then the records' rows, every range knows its offset.
    preamble_size: int | None = None
    whole_files = False  # no file is written by more than one task
    min_split_size = 0
    combines_early = False  # a map task holds one record of each key, so a larger one spills less
    cuts_compressed_files = True  # or else each is one split, as in Hadoop
    checks_order = False  # a row that is out of order is an error
    merges_inputs = False  # each is in order, so the one part can be merged straight from them
    reshuffles = False  # what the shuffle brings together gets other keys, and is shuffled again
    # Users' code can crash, so a job forks even for small input, and commands even for one worker.
    runs: Literal["kernel", "python", "commands"] = "kernel"
    summary_types: Sequence[type] = ()  # in its summaries, which a journal may hold
    own_modules: Sequence[str] = ()  # of the user's, which a cluster's workers cannot import

    def prepare(self, scratch: Store) -> None:
        """Runs in the main process before any task, unless the run is too small for a folder."""

    def map(self, reader: SplitReader, collector: Collector, context: TaskContext) -> M:
        """Runs in a worker, for each split of a task."""
        raise NotImplementedError

    def sorted_run(self, reader: SplitReader, size: int) -> Iterator[Block]:
        """Under `merges_inputs`, in place of `map`: one input's records, in blocks of about `size`.
        It enters them in the reader's ledger. Several may run at once, in threads."""
        raise NotImplementedError

    def mapped(self, summary: M) -> None:
        """Runs in the main process for each split, in input order."""

    def all_mapped(self, diagnostics: Diagnostics) -> None:
        """Runs in the main process before the warnings are given."""

    def rekey(self, merged: ReduceInput) -> Blocks:
        """Under `reshuffles`, runs in a worker for each range of whole groups."""
        raise NotImplementedError

    def reduce(self, merged: ReduceInput, context: TaskContext) -> R:
        """Runs in a worker, for each range."""
        raise NotImplementedError

    def reduced(self, summary: R) -> None:
        """Runs in the main process after each reduce task, in key order."""

    def all_reduced(self, diagnostics: Diagnostics) -> None:
        """Runs in the main process before the last warnings are given."""

    def key_codec(self) -> KeyCodec:
        """How its groups are encoded, so that heavy ones can be named. Called after the maps."""
        return KeyCodec(())

    def user_objects(self) -> list[object]:
        """The user's code and state, from which all that its tasks may use can be reached."""
        return []

    def by_name(self, modules: Iterable[str]) -> Self | None:
        """A copy that loads the user's code, which is in `modules`, where it is unpickled. None
        if that might not give what this process has."""
        return None


AnyPlan = Plan[Any, Any]
