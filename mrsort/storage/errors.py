"""The errors that every store reports in the same words."""

import errno
import os

from mrsort.errors import Error, TaskFailedError

SCRATCH_REMEDY = "free some space, or choose another place with --temp-dir"
OUTPUT_REMEDY = "free some space, or write the output somewhere else"


def write_error(name: str, cause: OSError, remedy: str) -> Error:
    """The error for a failed write. `remedy` is used if the disk is full."""
    if cause.errno == errno.EFBIG:
        remedy = "raise the file size limit (ulimit -f)"
    elif cause.errno not in (errno.ENOSPC, errno.EDQUOT):
        remedy = "check that the place exists and that you may write there"
    return Error(f"{name}: cannot write: {cause.strerror or cause}", remedy=remedy)


def changed(name: str) -> Error:
    problem = f"{name}: changed while it was being read"
    return Error(problem, remedy="run again once nothing is writing to it")


def not_found(name: str) -> FileNotFoundError:
    return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)


def not_a_file(name: str) -> Error:
    return Error(f"{name}: is a directory", remedy="name a file, or end a new name in / for parts")


def write_conflict(name: str) -> Error:
    return Error(f"{name}: something else wrote there during this run", remedy="choose a new name")


def damaged_temp_file(name: str) -> Error:
    return TaskFailedError(f"the temporary file {name} was damaged", remedy="run again")
