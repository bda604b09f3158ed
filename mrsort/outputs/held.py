"""An output that waits in a temporary folder, for a later step or for the end of the run."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mrsort.job_record import StepRecord
from mrsort.outputs.base import Output
from mrsort.outputs.fragments import Fragment, read_fragment
from mrsort.storage.base import Store, write_whole
from mrsort.storage.compression import compressor


class FinishedStep(NamedTuple):
    record: StepRecord
    warnings: list[str]
    onward: list[Fragment]  # for the next step
    files: list[Fragment]  # for the run's output
    rejects: list[Fragment]


class HeldOutput(Output):
    is_directory = True

    def __init__(self, store: Store) -> None:
        self.staging = self._store = store
        self.fragments: list[Fragment] = []

    def admit(self, fragment: Fragment) -> str:
        return fragment.name

    def adopt_as(self, fragment: Fragment, name: str) -> None:
        self.fragments.append(fragment)

    def append(self, fragment: Fragment, chunks: Iterable[bytes]) -> None:
        self.adopt(hold(self._store, fragment, chunks)._replace(checksum=fragment.checksum))


def hold(store: Store, fragment: Fragment, chunks: Iterable[bytes]) -> Fragment:
    """Writes `chunks` to `store`, as a new fragment of the same output file."""
    stored = f"held-{fragment.stored}"
    return Fragment(fragment.name, stored, write_whole(store.create(stored), chunks), [])


def send_on(store: Store, fragment: Fragment, output: Output, compression: str = "") -> None:
    """Appends a held fragment to `output`, compressed if that is asked."""
    chunks = read_fragment(store, fragment)
    output.append(fragment, _compressed(chunks, compression) if compression else chunks)


def _compressed(chunks: Iterable[bytes], compression: str) -> Iterator[bytes]:
    stream = compressor(compression)
    yield from map(stream.compress, chunks)
    yield stream.flush()
