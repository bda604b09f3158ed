"""The interface of outputs. An output appears whole, or what was there before is untouched."""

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
    """Takes fragments in order, and is then prepared and committed. The base discards them."""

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
        """Whether its store can copy from `store` without the bytes passing through here."""
        return False

    def copy(self, fragment: Fragment, source: str) -> None:
        """Appends the fragment at the URL `source`, which must exist until `await_copies`."""

    def await_copies(self) -> None:
        pass

    def adopt(self, fragment: Fragment) -> None:
        """Moves a fragment from `staging`, to be the start of its file."""
        self.adopt_as(fragment, self.admit(fragment))

    def admit(self, fragment: Fragment) -> str:
        """Records a fragment's size and index entries, and returns the name of its file."""
        return ""

    def adopt_as(self, fragment: Fragment, name: str) -> None:
        """Moves a fragment that has been admitted from `staging` into the file `name`."""

    def file_names(self) -> Collection[str]:
        """The names of a directory's files so far."""
        return ()

    def describe(self, sorting: "Sorting") -> None:
        """Says how the rows are sorted, for an output that has an index."""

    def accept(
        self, written: OutputFormat, inputs: Iterable[str], diagnostics: Diagnostics
    ) -> None:
        """Takes the format, before any task runs. Raises if a commit would delete an input."""

    def begin_attempt(self) -> None:
        """Is called at each start of a run that sends rows early and may start again."""

    def check_open(self) -> None:
        """Raises BrokenPipeError if nobody is left to read."""

    def guard(self, stamp: Stamp) -> None:
        """Makes the commit fail if the input that it replaces no longer matches `stamp`."""

    def prepare(self, job_record: JobRecord, *, fsync: bool) -> None:
        """Does the work that takes space or time, without touching the old output."""

    def commit(self, *, fsync: bool) -> None:
        """Puts the output in its place. If this raises, the output was not committed."""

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
    """An output that is built as a `Draft`, which its store then commits."""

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
