"""What all outputs have in common. An output is whole, or what was there before is untouched."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

from mrsort.diagnostics import Diagnostics
from mrsort.formats.output import OutputFormat
from mrsort.job_record import JobRecord
from mrsort.outputs.fragments import Fragment
from mrsort.storage.base import SharedFile, Stamp, Store
from mrsort.storage.errors import OUTPUT_REMEDY, write_error
from mrsort.storage.paths import store_of

if TYPE_CHECKING:
    from mrsort.outputs.index import Sorting


class Output:
    """Takes fragments in order, and is then prepared and committed. This one discards them."""

    name = ""
    compression = ""
    is_directory = False
    is_stream = False  # what it has taken cannot be taken back
    is_terminal = False
    staging: Store | None = None  # a fragment that is written here can be adopted, and not copied
    shared_file: SharedFile | None = None  # the one file of the output, if tasks may write it

    def append(self, fragment: Fragment, chunks: Iterable[bytes]) -> None:
        pass

    def can_copy_from(self, store: Store) -> bool:
        """Whether its own store can, so that no byte need pass through this process."""
        return False

    def copy(self, fragment: Fragment, source: str) -> None:
        """Appends the fragment at that URL, which must stay until `await_copies`."""

    def await_copies(self) -> None:
        pass

    def adopt(self, fragment: Fragment) -> None:
        """Takes a fragment from `staging`, as the start of its file."""
        self.adopt_as(fragment, self.admit(fragment))

    def admit(self, fragment: Fragment) -> str:
        """Counts a fragment into its file, and returns that file's name."""
        return ""

    def adopt_as(self, fragment: Fragment, name: str) -> None:
        """Takes one from `staging`, whose rows have been admitted."""

    def file_names(self) -> Collection[str]:
        """Of a directory, so far."""
        return ()

    def describe(self, sorting: "Sorting") -> None:
        """Is told how its rows are sorted, which an index records."""

    def accept(
        self, written: OutputFormat, inputs: Iterable[str], diagnostics: Diagnostics
    ) -> None:
        """Before any task. Refuses if committing would delete one of the inputs."""

    def begin_attempt(self) -> None:
        """For a run that sends rows early, and may start again. Call it at each start."""

    def check_open(self) -> None:
        """Raises BrokenPipeError if nobody is left to read."""

    def guard(self, stamp: Stamp) -> None:
        """Is told that it replaces an input, which must still be as it was read."""

    def prepare(self, job_record: JobRecord, *, fsync: bool) -> None:
        """Does all that takes space or time, while what was there is still untouched."""

    def commit(self, *, fsync: bool) -> None:
        """Puts the output in its place. If this raises, it has not."""

    def close(self) -> None:
        """Drops whatever was not committed."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as cause:
            raise write_error(self.name, cause, OUTPUT_REMEDY) from None


class StagedOutput(Output):
    """Is built as a draft, which its store then commits."""

    def __init__(self, path: str, temp_dir: str = "") -> None:
        self.name, self.store = path, store_of(path)
        self.draft = self.store.draft(path, is_folder=self.is_directory, temp_dir=temp_dir)
        if not self.store.is_distant:
            self.staging, self.shared_file = self.draft.staging, self.draft.shared_file

    def can_copy_from(self, store: Store) -> bool:
        return self.draft.can_copy_from(store)

    def await_copies(self) -> None:
        self.draft.await_copies()

    def guard(self, stamp: Stamp) -> None:
        self.draft.guard(stamp)

    def commit(self, *, fsync: bool) -> None:
        with self.writing():
            self.draft.commit(fsync=fsync)

    def close(self) -> None:
        self.draft.close()
