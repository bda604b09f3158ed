"""Checks an output's name and compression against what mrsort can write."""

from collections.abc import Collection, Iterable

from mrsort.errors import Error, quote
from mrsort.storage.compression import COMPRESSIONS, UNSUPPORTED_SUFFIXES, format_suffix
from mrsort.storage.open_files import OpenFile

TABLES = {"xlsx", "xlsm", "xlsb", "xls", "ods", "orc", "avro", "arrow", "feather"}
DATABASES = {"sqlite", "sqlite3", "duckdb", "mdb", "accdb", "dbf"}
OTHER_BINARIES = {"h5", "hdf5", "pkl", "pickle", "npy", "npz", "rds", "dta", "sav", "pdf", "docx"}
ARCHIVES = {"zip", "7z", "rar", "tar", "tgz", "tbz2", "txz", *UNSUPPORTED_SUFFIXES}
# Plain lines may well be one of these already, and stay so.
TEXT_SUFFIXES = frozenset({"json", "jsonl", "ndjson", "xml", "html", "yaml", "yml", "db"})


def has_no_path(output: str) -> bool:
    """Whether the output is `-` or an open file, and so cannot be a directory."""
    return output == "-" or isinstance(output, OpenFile)


def check_compression(compression: str) -> None:
    if compression not in ("", *COMPRESSIONS):
        raise Error(
            f"--compress is {quote(compression)}", remedy=f"give one of {', '.join(COMPRESSIONS)}"
        )


def checked_compression(compress: bool | str) -> str:
    """The compression that the argument `compress` asks for. True means gzip."""
    compression = "gz" if compress is True else compress or ""
    check_compression(compression)
    return compression


def fitting_suffixes(inputs: Iterable[str], *, lines: bool) -> set[str]:
    """The inputs' suffixes that the output may have too, as `.xls` when that file is really CSV."""
    kept = {format_suffix(path) for path in inputs} - ARCHIVES - {"parquet", "pq"}
    return kept | TEXT_SUFFIXES if lines else kept


def refuse_other_format(path: str, written: Collection[str], *, is_directory: bool) -> None:
    """Raises if the name's suffix promises another format. Those in `written` are allowed."""
    if (suffix := format_suffix(path)) in written or isinstance(path, OpenFile):
        return
    problem = f"{path}: .{suffix} files are not written"
    if suffix in ("parquet", "pq"):
        problem = f"{path}: Parquet is not written here"
        raise Error(problem, remedy="give another name, or for a table or a job --format parquet")
    if suffix in TABLES or (suffix in DATABASES | OTHER_BINARIES and not is_directory):
        raise Error(problem, remedy="give a name such as one in .csv, and convert that")
    if suffix in ARCHIVES and not is_directory:
        raise Error(problem, remedy="end the name in .csv, and then any of .gz, .bz2, .xz or .zst")
    if suffix in TEXT_SUFFIXES and not is_directory:
        raise Error(
            f"{path}: rows are not converted to .{suffix}",
            remedy="give a name such as one in .csv, or sort with --lines if they have that "
            "format already",
        )
