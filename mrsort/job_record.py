"""The job record: what a run wrote, counted and did. docs/formats.md describes each member."""

import io
import os
from typing import NotRequired, TypedDict

from mrsort.errors import Error, unreadable
from mrsort.storage.base import JOB_RECORD
from mrsort.storage.compression import decompressing, sniff_compression
from mrsort.storage.paths import store_of

VERSION = 1
UNQUOTED_LINES = "streaming"  # the output format of commands' lines, sorted since or not


class TaskDetails(TypedDict, total=False):
    status: str
    spills: int
    merge_passes: int


class TaskAttempt(TaskDetails):
    kind: str
    number: int
    worker: int
    attempt: int
    start: float
    end: float
    step: NotRequired[int]
    error: NotRequired[str]


class HeavyKey(TypedDict):
    key: list[str]
    rows: int  # an estimate


class PartitionSize(TypedDict):
    rows: int
    bytes: int
    heavy_keys: NotRequired[list[HeavyKey]]


class StepRecord(TypedDict):
    name: str
    counters: dict[str, dict[str, int]]
    partitions: list[PartitionSize]
    start: float
    end: float
    failed: NotRequired[bool]


class Resumed(TypedDict):
    """What earlier runs had finished. The tasks are those of the other steps."""

    steps: int
    maps: int
    reduces: int


class JobRecord(TypedDict):
    format: int
    name: str
    files: list[str]
    counters: dict[str, dict[str, int]]
    tasks: list[TaskAttempt]
    partitions: list[PartitionSize]
    warnings: list[str]
    start: float
    end: float
    workers: int
    memory: int
    inputs: NotRequired[list[str]]
    input_files: NotRequired[int]
    input_bytes: NotRequired[int]
    options: NotRequired[dict[str, str]]
    output_format: NotRequired[str]
    steps: NotRequired[list[StepRecord]]
    resumed: NotRequired[Resumed]
    headed_files: NotRequired[list[str]]
    hive_separator: NotRequired[str]
    error: NotRequired[str]


def dump_job_record(job_record: JobRecord) -> bytes:
    import json

    return json.dumps(job_record, indent=1).encode() + b"\n"


def _content(file: io.BufferedReader, path: str) -> bytes:
    if not (compression := sniff_compression(file.peek(8), path)):
        return file.read()
    try:
        return decompressing(file, compression).read()
    except Error:
        raise
    except Exception:  # each decompressor has exceptions of its own
        raise ValueError from None


def load_job_record(path: str) -> JobRecord:
    """From a file, or from an output directory."""
    import json

    store = store_of(path)
    if store.kind(path) == "folder":
        path = os.path.join(path, JOB_RECORD)
    try:
        file: io.BufferedReader = io.BufferedReader(store.open_input(path, path).file)
        with file:
            job_record: JobRecord = json.loads(_content(file, path))
        version = job_record["format"]
        if version == VERSION and not all(isinstance(name, str) for name in job_record["files"]):
            raise ValueError
    except OSError as cause:
        raise unreadable(path, cause) from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise Error(
            f"{path}: is not a job record",
            remedy="give an output directory, or a file from --stats",
        ) from None
    if version != VERSION:
        raise Error(
            f"{path}: has format {version!r}, which is newer than this mrsort", remedy="upgrade it"
        )
    return job_record
