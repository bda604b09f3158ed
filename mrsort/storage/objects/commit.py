"""Makes a directory's uploads appear. A store cannot swap two folders, so that has steps:

1. Claim the job record, by a write that fails if another run has changed it.
2. Delete the old `_SUCCESS`, and then the old files that no new one replaces.
3. Put the new job record, then the other files, and then `_SUCCESS`.

At each of them the job record lists all that is there. A slow commit looks like one that was
killed, so another run may take the directory over. Hence every write is conditional on what it
replaces, a run checks on both sides of `_SUCCESS` that the directory is still its own, and one that
has lost it deletes its own files and no others.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import compress

from mrsort.errors import StoreError
from mrsort.storage.base import JOB_RECORD, SUCCESS
from mrsort.storage.errors import write_conflict
from mrsort.storage.objects.client import Client, ObjectInfo, warn_of_leftovers
from mrsort.storage.objects.retry import cleanup_retries
from mrsort.storage.objects.upload import Upload
from mrsort.storage.parallel import for_each, in_parallel, uninterrupted


class Commit:
    """One commit of `uploads` to `folder`. `old` is what was there when the run began."""

    def __init__(
        self,
        client: Client,
        folder: str,
        old: Mapping[str, ObjectInfo],
        uploads: Mapping[str, Upload],
    ) -> None:
        self._client, self._folder, self._old, self._uploads = client, folder, old, uploads
        self._versions = {name: info.version for name, info in old.items() if name != SUCCESS}
        self._tried: set[str] = set()

    def run(self, temp_dir: str) -> None:
        try:
            found = self._client.objects_below(self._folder)
            if found != self._old or (found and JOB_RECORD not in found):
                raise FileExistsError
            if self._old:
                self._claim(temp_dir)
                notice = f"{self._folder}: is being replaced, so the run ends once that is done"
                uninterrupted(self._replace, notice)
            else:
                self._create()
        except FileExistsError:
            raise write_conflict(self._folder) from None

    def _create(self) -> None:
        try:
            self._put_all()
        except BaseException:
            uninterrupted(self._roll_back)
            raise

    def _claim(self, temp_dir: str) -> None:
        """Rewrites the old job record with one more blank line, which changes its version."""
        claim = self._client.upload(self._folder + JOB_RECORD, temp_dir)
        try:
            claim.write(self._read_record() + b"\n")
            claim.prepare(send_all=False)
            claim.commit(replacing=self._versions[JOB_RECORD])
            self._versions[JOB_RECORD] = claim.version
        finally:
            claim.abandon()

    def _read_record(self) -> bytes:
        with suppress(FileNotFoundError):
            if info := self._client.head(url := self._folder + JOB_RECORD):
                return self._client.get(url, 0, max(1, info.size), info.size)[0]
        return b""

    def _replace(self) -> None:
        try:
            self._delete([SUCCESS])
            self._delete(self._old.keys() - self._uploads)
            self._put_all()
        except FileExistsError:
            self._roll_back()
            raise
        except StoreError as error:
            error.add_note(
                f"{self._folder} was being replaced; if it has no {SUCCESS}, it is incomplete, so "
                "run again with --overwrite"
            )
            raise

    def _put_all(self) -> None:
        for names in ([JOB_RECORD], self._uploads.keys() - {JOB_RECORD, SUCCESS}):
            for_each(self._put, names)
        self._check_own()
        for_each(self._put, [SUCCESS])
        self._check_own()

    def _put(self, name: str) -> None:
        self._tried.add(name)
        self._uploads[name].commit(replacing=self._versions.get(name, ""))

    def _check_own(self) -> None:
        found = self._client.objects_below(self._folder)
        sizes = {name: info.size for name, info in found.items()}
        is_whole = all(sizes.get(name) == self._uploads[name].size for name in self._tried)
        if not (is_whole and self._uploads[JOB_RECORD].is_there()):
            raise FileExistsError

    def _delete(self, names: Iterable[str]) -> None:
        self._client.delete([self._folder + name for name in names])

    def _roll_back(self) -> None:
        """Deletes this run's files in reverse order, so what is left always looks incomplete."""
        try:
            with cleanup_retries():
                for names in ({SUCCESS}, self._tried - {JOB_RECORD, SUCCESS}, {JOB_RECORD}):
                    tried = list(names & self._tried)
                    are_own = in_parallel(lambda name: self._uploads[name].is_there(), tried)
                    self._delete(compress(tried, are_own))
                self._unmark_if_damaged()
        except StoreError as error:
            warn_of_leftovers(self._folder, "some files", error)

    def _unmark_if_damaged(self) -> None:
        """Removes `_SUCCESS` if a listed file is missing, since a delayed deletion may have hit a
        file of the run that took over."""
        if SUCCESS in (found := self._client.objects_below(self._folder)):
            with suppress(ValueError, LookupError, TypeError):
                if not found.keys() >= set(json.loads(self._read_record())["files"]):
                    self._delete([SUCCESS])
