"""The errors that every store reports in the same words."""

import errno

from mrsort.errors import Error

SCRATCH_REMEDY = "free some space, or choose another place with --temp-dir"
OUTPUT_REMEDY = "free some space, or write the output somewhere else"


def write_error(name: str, cause: OSError, remedy: str) -> Error:
    if cause.errno == errno.EFBIG:
        remedy = "raise the file size limit (ulimit -f)"
    elif cause.errno not in (errno.ENOSPC, errno.EDQUOT):
        remedy = "check that the place exists and that you may write there"
    return Error(f"{name}: cannot write: {cause.strerror or cause}", remedy=remedy)


def changed(name: str) -> Error:
    return Error(f"{name}: changed while it was being read", remedy="run again once it is still")
