"""The work that a run keeps: a journal of the run, and a folder for each of its steps."""

import os
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple, Self

from mrsort.errors import DataError, DataWarning, printable
from mrsort.job_record import JobRecord, Resumed
from mrsort.keys.cells import Field
from mrsort.keys.column_format import ColumnFormat
from mrsort.outputs.fragments import Fragment, is_intact
from mrsort.outputs.held import FinishedStep
from mrsort.runtime.options import RunOptions
from mrsort.runtime.progress import print_note
from mrsort.runtime.resume import Invocation, fingerprint
from mrsort.runtime.resume.journal import Journal
from mrsort.storage.base import Store
from mrsort.storage.errors import SCRATCH_REMEDY, write_error
from mrsort.storage.kept import KeptFolder
from mrsort.storage.local_draft import sync
from mrsort.storage.workspace import empty_folder
from mrsort.tables.sources import Inputs

JOURNAL = "journal"
WRITE_BACK_SECONDS = 60  # Linux and macOS write data out after about half of that


class Start(NamedTuple):
    """The first entry of a run's journal."""

    fingerprint: fingerprint.Fingerprint
    seed: int


class Reread(NamedTuple):
    """The first rows gave a wrong guess, and the run started again under these."""

    column_formats: list[ColumnFormat]


class KeptWork:
    """A run's kept folder, which is removed once the run succeeds. Nothing in it is thrown away
    until `begin`, so a mistyped command costs no work."""

    def __init__(self, invocation: Invocation, options: RunOptions, job_record: JobRecord) -> None:
        fingerprint.refuse_pipes(invocation.inputs)
        self._invocation, self._options, self._job_record = invocation, options, job_record
        identity = fingerprint.identity_of(job_record["name"], invocation)
        self._folder = KeptFolder(options.temp_dir, identity, is_scarce=options.compress_temp)
        self.seed = int.from_bytes(os.urandom(4))  # for a run that draws one
        self.column_formats: list[ColumnFormat] | None = None
        self.steps: list[FinishedStep] = []
        self._start: Start | None = None
        self._has_begun = self._has_work = False

    def __enter__(self) -> Self:
        with self.writing():
            self._folder.take()
            types = (Start, Reread, ColumnFormat, FinishedStep, Fragment)
            self._journal = Journal(self._folder.locate(JOURNAL), types)
            for entry in self._journal.read():
                if isinstance(entry, Start):
                    self._start, self.seed = entry, entry.seed
                elif isinstance(entry, Reread):
                    self.column_formats = entry.column_formats
                else:
                    self.steps.append(entry)
        if self._invocation.seed is not None:
            self.seed = self._invocation.seed
        return self

    def begin(self, inputs: Inputs, keys: Sequence[Field]) -> None:
        """Resumes or starts afresh. Call it once the inputs are open. Later calls do nothing."""
        if self._has_begun:
            return
        for source in inputs.sources:
            if not source.stamp and source.size != 0:
                raise fingerprint.not_a_file(source.name)
        found = fingerprint.fingerprint_of(self._invocation, keys)
        problem = self._why_afresh(found)
        if problem:
            message = f"{self._folder.path}: {problem}, so the run starts afresh"
            warnings.warn(printable(message), DataWarning, stacklevel=2)
        self._has_begun = True
        if self._start and not problem:
            self._has_work = True
            self._job_record["resumed"] = Resumed(steps=len(self.steps), maps=0, reduces=0)
            self._say(f"resuming from {self._folder.path}")
            return
        self.column_formats, self.steps = None, []
        self._journal.clear()
        empty_folder(self._folder.locate())
        self.add(self._journal, Start(found, self.seed))
        self._say(f"keeping finished work in {self._folder.path}")

    def _why_afresh(self, found: fingerprint.Fingerprint) -> str:
        """Why the kept work cannot be used, or nothing if it can."""
        if self._journal.is_of_other_version:
            return f"{fingerprint.VERSION} has changed since this work was kept"
        if self._start and (change := fingerprint.what_changed(self._start.fingerprint, found)):
            return f"{change} has changed since this work was kept"
        if self._start and self._start.seed != self.seed:
            return "the seed has changed since this work was kept"
        for number, step in enumerate(self.steps):
            needed = step.files + step.rejects + (step.onward if step is self.steps[-1] else [])
            if not all(is_intact(self.store(number), each) for each in needed):
                return f"what step {number + 1} wrote is damaged"
        return ""

    def _say(self, note: str) -> None:
        if self._options.progress:
            print_note(note)

    def store(self, step: int) -> Store:
        """The folder of a step. They are numbered from 0 here."""
        with self.writing():
            return self._folder.store(f"step-{step + 1}")

    def add(self, journal: Journal, entry: object) -> None:
        with self.writing():
            journal.add(entry)
        self._folder.touch()

    def add_work(self, journal: Journal, entry: object) -> None:
        """Adds an entry that makes the folder worth keeping if the run fails."""
        self.add(journal, entry)
        self._has_work = True

    def note_recalled(self, kind: str) -> None:
        """Counts a task that did not have to run again."""
        resumed = self._job_record.get("resumed")
        if resumed and kind == "map":
            resumed["maps"] += 1
        elif resumed and kind == "reduce":
            resumed["reduces"] += 1

    def note_reread(self, fields: Sequence[Field]) -> None:
        self.add(self._journal, Reread([field.column_format for field in fields]))

    def finish_step(self, step: FinishedStep) -> None:
        """Records a step, and removes all but its results from its folder. Its inputs go next, so
        the results are synced first, unless a power cut would lose little work."""
        self.add_work(self._journal, step)
        folder = self.store(len(self.steps)).local_path("") or ""
        needed = {each.stored for each in step.onward + step.files + step.rejects}
        age = time.time() - self._job_record["start"]
        if age > WRITE_BACK_SECONDS or "resumed" in self._job_record:
            with self.writing():
                for name in (*needed, ".", self._folder.locate(JOURNAL)):
                    sync(os.path.join(folder, name))
        empty_folder(folder, but=needed)
        self.steps.append(step)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Reports an OSError as a failure to write under `--temp-dir`."""
        try:
            yield
        except OSError as cause:
            raise write_error(self._options.temp_dir, cause, SCRATCH_REMEDY) from None

    def note_committed(self) -> None:
        """Forgets the work, so that no run resumes from what a kill may now leave behind."""
        self._has_work = False
        with suppress(OSError):
            self._journal.clear()

    def __exit__(self, _: object, failure: BaseException | None, __: object) -> None:
        is_worth_keeping = self._has_work if self._has_begun else self._start is not None
        if not (failure and is_worth_keeping):
            self._folder.remove(keeps_files=self._options.keep_temp)
            return
        self._folder.leave()
        note = f"the finished work is kept in {self._folder.path}"
        if self._has_begun and not isinstance(failure, DataError):
            note += "; to go on from there, give the same command again"
        failure.add_note(note)
