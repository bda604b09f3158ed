"""What a job record says of the files that its run wrote, so that the next need not guess."""

import os
from functools import cache
from typing import NamedTuple

from mrsort.errors import AccessRefusedError, Error, StoreError
from mrsort.formats.options import InputOptions
from mrsort.job_record import UNQUOTED_LINES, load_job_record
from mrsort.storage.base import JOB_RECORD
from mrsort.storage.paths import store_of


class WrittenFile(NamedTuple):
    format: str = ""
    hive_separator: bytes | None = None  # if `--hive` wrote it as delimited text
    has_header: bool = False  # though a job wrote it

    def input_options(self, given: InputOptions) -> InputOptions:
        """Adds what the record knows. Sniffing fails on one column, or on numbers for names."""
        if self.has_header and not given.skip:
            return given._replace(has_own_header=True, names=())
        if self.hive_separator is None or given.skip:
            return given
        separator = given.separator or self.hive_separator
        return given._replace(separator=separator, header=given.header is not False, names=())


class WrittenFiles:
    def __init__(self) -> None:
        self._listed = cache(_listed)

    def find(self, path: str) -> WrittenFile:
        """Looks a file up in the job record beside it, or above its Hive folders."""
        folder, name = os.path.split(path)
        while name not in self._listed(folder) and "=" in os.path.basename(folder):
            folder, name = os.path.dirname(folder), f"{os.path.basename(folder)}/{name}"
        return self._listed(folder).get(name, WrittenFile())


def _listed(folder: str) -> dict[str, WrittenFile]:
    path = os.path.join(folder, JOB_RECORD)
    try:
        if not store_of(path).file_stamp(path):
            return {}
        job_record = load_job_record(path)
        unstated = UNQUOTED_LINES if job_record["name"] == "stream" else ""  # as 0.1.0 left it
        separator = job_record.get("hive_separator")
        written = WrittenFile(
            str(job_record.get("output_format", unstated)),
            None if separator is None else os.fsencode(separator),
        )
        headed = dict.fromkeys(
            job_record.get("headed_files", ()), written._replace(has_header=True)
        )
        return dict.fromkeys(job_record["files"], written) | headed
    except (Error, LookupError, TypeError, UnicodeError) as error:
        if isinstance(error, StoreError) and not isinstance(error, AccessRefusedError):
            raise
        return {}
