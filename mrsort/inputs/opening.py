"""From a path to a stream of UTF-8 bytes, through any compression and any stated encoding."""

import codecs
import io
import os
import re
import stat
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from typing import IO, NamedTuple, Self

from mrsort.errors import DataError, Error
from mrsort.sizes import KB
from mrsort.storage import widen_pipe

STANDARD_INPUT = "<stdin>"
COMPRESSIONS = {
    "gz": (b"\x1f\x8b",),
    "bz2": tuple(b"BZh%d%s" % (n, start) for n in range(1, 10) for start in (b"1AY&", b"\x17rE8")),
    "xz": (b"\xfd7zXZ\0",),
    "zst": (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"),
    "zip": (b"PK\3\4",),
}
NOT_CSV = {
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"PAR1\x15": "a Parquet file",
    b"%PDF-": "a PDF",
    b"SQLite format 3\0": "an SQLite database",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!\x1a": "a RAR archive",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"ARROW1\0": "an Arrow file",
}


class Stamp(NamedTuple):
    """Changes when a file does."""

    size: int
    modified: int
    inode: int

    @classmethod
    def of(cls, status: os.stat_result) -> Self:
        return cls(status.st_size, status.st_mtime_ns, status.st_ino)


def list_files(paths: Iterable[str]) -> list[str]:
    """A directory stands for its files in name order, without those that begin with _ or a dot."""
    files = []
    for path in paths:
        if path == "-" or not os.path.isdir(path):
            files.append(path)
            continue
        try:
            names = sorted(name for name in os.listdir(path) if name[0] not in "_.")
        except OSError as cause:
            raise Error(f"{path}: cannot read: {cause.strerror}") from None
        files += [os.path.join(path, name) for name in names]
    return files


class InputStream:
    """One input, from its first byte. `stamp` is None for a pipe, which cannot be opened twice."""

    def __init__(self, path: str, encoding: str, name: str = "") -> None:
        self.name = name or (STANDARD_INPUT if path == "-" else path)
        self.encoding = encoding
        self._ahead = io.BytesIO()
        self._decoder: codecs.IncrementalDecoder | None = None
        self._lines = 1
        with ExitStack() as stack:
            file = stack.enter_context(self._open(path))
            widen_pipe(file.fileno())
            status = os.fstat(file.fileno())
            # Files under /proc claim to be empty, so those are read like pipes.
            reopens = stat.S_ISREG(status.st_mode) and status.st_size and not _is_descriptor(path)
            self.stamp = Stamp.of(status) if reopens else None
            self.compression = self._tell_compression(file.peek(8))
            self._file = self._decompress(file, stack) if self.compression else file
            self._stack = stack.pop_all()

    def _open(self, path: str) -> io.BufferedReader:
        try:
            if path != "-":
                return open(path, "rb")
            if sys.stdin is None:
                raise Error("standard input is closed; name an input")
            return open(sys.stdin.fileno(), "rb", closefd=False)
        except IsADirectoryError:
            raise Error(f"{path}: is a folder in an input folder; name it as an input") from None
        except OSError as cause:
            raise Error(f"{self.name}: cannot read: {cause.strerror}") from None

    def _tell_compression(self, start: bytes) -> str:
        found = next((name for name, magic in COMPRESSIONS.items() if start.startswith(magic)), "")
        if not found and len(start) < 8 and self.name.rpartition(".")[2] in COMPRESSIONS:
            raise Error(f"{self.name}: the compressed file is cut short; get it again")
        return found

    def _decompress(self, file: io.BufferedReader, stack: ExitStack) -> IO[bytes]:
        if self.compression == "zip":
            return _open_zip_member(file, self.name, stack)
        from xopen import xopen

        return stack.enter_context(xopen(file, "rb", threads=0, format=self.compression))

    def read(self, size: int) -> bytes:
        """About `size` bytes, and nothing only at the end."""
        return self._ahead.read(size) or self._read_on(size)

    def peek(self, size: int) -> bytes:
        """At least `size` bytes, unless the input ends first. They stay to be read."""
        pieces = [self._ahead.read()]
        held = len(pieces[0])
        while held < size and (more := self._read_on(max(size - held, 4 * KB))):
            pieces.append(more)
            held += len(more)
        self._ahead = io.BytesIO(b"".join(pieces))
        return self._ahead.getvalue()

    def skip(self, size: int) -> None:
        self.peek(size)
        self._ahead.seek(size)

    def _read_on(self, size: int) -> bytes:
        while True:
            try:
                data = self._file.read(size)
            except Exception as cause:  # each decompressor has exceptions of its own
                if not self.compression:
                    raise Error(f"{self.name}: cannot read: {cause}") from None
                raise Error(
                    f"{self.name}: the compressed file is damaged or truncated ({cause}); "
                    "get it again"
                ) from None
            if self.encoding == "utf-8":
                return data
            if (text := self._transcode(data)) or not data:
                return text

    def _transcode(self, data: bytes) -> bytes:
        if not self._decoder:
            if self.encoding in ("utf-16", "utf-32"):
                # With the byte order named, the mark passes through, and output can have it too.
                big = data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
                big = big or (data[:1] == b"\0" and not data.startswith(codecs.BOM_UTF16_LE))
                self.encoding += "-be" if big else "-le"
            self._decoder = codecs.getincrementaldecoder(self.encoding)()
        try:
            text = self._decoder.decode(data, final=not data)
        except UnicodeDecodeError as cause:
            before = cause.object[: cause.start].decode(self.encoding, "replace")
            raise DataError(
                self.name,
                self._lines + before.count("\n"),
                f"this is not {self.encoding} text; give the file's own --encoding",
            ) from None
        self._lines += text.count("\n")
        return text.encode()

    def close(self) -> None:
        self._stack.close()


def _is_descriptor(path: str) -> bool:
    """Such a path means something else in another process."""
    return path in ("-", "/dev/stdin") or path.startswith(("/dev/fd/", "/proc/self/"))


def _open_zip_member(file: io.BufferedReader, name: str, stack: ExitStack) -> IO[bytes]:
    import zipfile

    if not file.seekable():
        raise Error(f"{name}: a zip file or a workbook cannot be read from a pipe; name the file")
    try:
        archive = stack.enter_context(zipfile.ZipFile(file))
        everything = archive.namelist()
        if "[Content_Types].xml" in everything or "mimetype" in everything:
            raise Error(f"{name}: is a workbook, not CSV; save the sheet as CSV")
        members = [member for member in everything if not re.search(r"(^|/)\.|/$", member)]
        tables = [member for member in members if member.lower().endswith((".csv", ".tsv"))]
        if len(tables or members) != 1:
            raise Error(f"{name}: the zip file does not hold exactly one CSV file; unzip it first")
        return stack.enter_context(archive.open((tables or members)[0]))
    except (zipfile.BadZipFile, RuntimeError) as cause:
        raise Error(f"{name}: cannot read the zip file ({cause}); unzip it first") from None


def refuse_other_formats(name: str, head: bytes, *, any_bytes: bool) -> None:
    """`any_bytes` is for plain lines, which may well be full of NULs."""
    for magic, what in NOT_CSV.items():
        if head.startswith(magic):
            raise Error(f"{name}: is {what}, not CSV; export it as CSV")
    if head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]:
        raise Error(f"{name}: is a tar archive, not CSV; unpack it first")
    start = head[:200]
    marked = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
    halves = sorted((start[0::2].count(0), start[1::2].count(0)))
    if marked or (not any_bytes and len(start) >= 8 and halves[1] >= 0.45 * len(start)):
        bits = 32 if b"\0\0\0" in head[:8] else 16
        raise Error(f"{name}: looks like UTF-{bits} text; add --encoding utf-{bits}")
