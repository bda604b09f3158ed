"""Refuses an output's name if it promises a place or a format that mrsort does not write."""

import os
import re
from collections.abc import Collection, Iterable

from mrsort.errors import Error
from mrsort.storage.compression import UNSUPPORTED_SUFFIXES, compression_of

TABLES = {"xlsx", "xlsm", "xlsb", "xls", "ods", "parquet", "pq", "orc", "avro", "arrow", "feather"}
DATABASES = {"sqlite", "sqlite3", "duckdb", "mdb", "accdb", "dbf"}
OTHER_BINARIES = {"h5", "hdf5", "pkl", "pickle", "npy", "npz", "rds", "dta", "sav", "pdf", "docx"}
ARCHIVES = {"zip", "7z", "rar", "tar", "tgz", "tbz2", "txz", *UNSUPPORTED_SUFFIXES}
# Plain lines may well be one of these already, and stay so.
TEXT_FORMATS = frozenset({"json", "jsonl", "ndjson", "xml", "html", "yaml", "yml", "db"})


def format_suffix(path: str) -> str:
    """Below that of any compression."""
    stem = os.path.splitext(path)[0] if compression_of(path) else path
    return os.path.splitext(stem.rstrip("/"))[1][1:].lower()


def written_formats(inputs: Iterable[str], *, lines: bool) -> set[str]:
    """Rows keep their bytes, so a name that fits an input fits the output, as `export.xls` may."""
    kept = {format_suffix(path) for path in inputs} - ARCHIVES
    return kept | TEXT_FORMATS if lines else kept


def refuse_url(path: str) -> None:
    """pathlib makes one slash of the two."""
    match = re.match(r"([A-Za-z][A-Za-z0-9+.-]+:)/(/?)", path)
    if match and (match[2] or not os.path.isdir(match[1])):
        raise Error(
            f"{match[1]}// is a URL, and mrsort writes only mounted files", remedy="give a path"
        )


def refuse_other_format(path: str, written: Collection[str], *, is_directory: bool) -> None:
    """`written` has the suffixes that this output does live up to."""
    refuse_url(path)
    if (suffix := format_suffix(path)) in written:
        return
    problem = f"{path}: .{suffix} files are not written"
    if suffix in TABLES or (suffix in DATABASES | OTHER_BINARIES and not is_directory):
        raise Error(problem, remedy="give a name for text, such as one in .csv, and convert that")
    if suffix in ARCHIVES and not is_directory:
        raise Error(problem, remedy="end the name in .csv, and then any of .gz, .bz2, .xz or .zst")
    if suffix in TEXT_FORMATS and not is_directory:
        raise Error(
            f"{path}: rows are not converted to .{suffix}",
            remedy="give a name such as one in .csv, or sort with --lines if they have that "
            "format already",
        )
