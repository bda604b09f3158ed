"""From a path to a stream of UTF-8 bytes, through any compression and any stated encoding."""

import codecs
import io
import os
import re
from contextlib import ExitStack
from typing import IO

from mrsort.errors import DataError, Error, unreadable
from mrsort.sizes import GB, KB
from mrsort.storage.base import Store
from mrsort.storage.compression import (
    UNSUPPORTED_SUFFIXES,
    compression_of,
    decompressing,
    format_suffix,
    sniff_compression,
)
from mrsort.storage.open_files import OpenFile

STANDARD_INPUT = "<stdin>"
PARQUET_MAGIC = b"PAR1\x15"
PAIRS_MAGIC = b"\x82\xa6mrsort\xa5pairs"
ZIP_MAGIC = b"PK\3\4"
UNSUPPORTED_MAGIC = {
    "lz4": (b"\x04\x22\x4d\x18", b"\x02\x21\x4c\x18"),
    "Snappy": (b"\xff\x06\0\0sNaPpY",),
    "LZMA": (b"]\0\0",),
    "lzip": (b"LZIP\x01",),
    "LZO": (b"\x89LZO\0",),
    "compress": (b"\x1f\x9d",),
}


class InputStream:
    """One input, from its first byte. `stamp` is None for a pipe, which cannot be opened twice."""

    def __init__(
        self, store: Store, path: str, encoding: str, name: str = "", *, again: bool = False
    ) -> None:
        self.name = name or (STANDARD_INPUT if path == "-" else str(path))
        self.suffix = format_suffix(name or path)
        self.encoding = encoding
        self._ahead = io.BytesIO()
        self._decoder: codecs.IncrementalDecoder | None = None
        self._lines = 1
        try:
            if isinstance(path, OpenFile):
                raw = path.open_input()
            else:
                raw = store.reopen_input(path) if again else store.open_input(path, self.name)
        except OSError as cause:
            raise unreadable(self.name, cause) from None
        with ExitStack() as stack:
            file: io.BufferedReader = stack.enter_context(io.BufferedReader(raw.file))
            self.stamp = raw.stamp if raw.can_reopen else None
            self.compression = self._sniff_compression(file)
            self._file = self._decompress(file, stack) if self.compression else file
            self._stack = stack.pop_all()
        # Allocating a large buffer would cost more than reading a small file.
        self._max_read = max(raw.stamp.size, 64 * KB) if raw.stamp and not self.compression else GB

    def _sniff_compression(self, file: io.BufferedReader) -> str:
        try:
            start = file.peek(8)
        except (OSError, EOFError) as cause:
            raise unreadable(self.name, cause) from None
        if start.startswith((PARQUET_MAGIC, PAIRS_MAGIC[:8])):
            self.encoding = "utf-8"  # --encoding applies only to text inputs
        if found := "zip" if start.startswith(ZIP_MAGIC) else sniff_compression(start, self.name):
            return found
        for name, magic in UNSUPPORTED_MAGIC.items():
            if start.startswith(magic) and self.encoding == "utf-8":
                raise Error(f"{self.name}: is compressed with {name}", remedy="decompress it first")
        # Hadoop's codecs, and Brotli, have no magic number.
        suffix = os.path.splitext(self.name)[1][1:].lower()
        if compression_of(self.name) or suffix in ("zip", *UNSUPPORTED_SUFFIXES):
            if len(start) < 8 and suffix not in UNSUPPORTED_SUFFIXES:
                raise Error(f"{self.name}: the compressed file is cut short", remedy="get it again")
            # A browser may have decompressed it and kept the name, and then it is text.
            if self.encoding == "utf-8" and re.search(rb"[\0-\x08]", start[:KB]):
                raise Error(
                    f"{self.name}: the compressed file is damaged, or of a kind that is not read",
                    remedy="get it again, or decompress it first",
                )
        return ""

    def _decompress(self, file: io.BufferedReader, stack: ExitStack) -> IO[bytes]:
        if self.compression == "zip":
            return _open_zip_member(file, self.name, stack)
        return stack.enter_context(decompressing(file, self.compression))

    def read(self, size: int) -> bytes:
        """Returns about `size` bytes. An empty result means the end."""
        return self._ahead.read(size) or self._read_more(size)

    def peek(self, size: int) -> bytes:
        """Returns at least `size` bytes without consuming them, or fewer at the end."""
        pieces = [self._ahead.read()]
        held = len(pieces[0])
        while held < size and (more := self._read_more(max(size - held, 4 * KB))):
            pieces.append(more)
            held += len(more)
        self._ahead = io.BytesIO(b"".join(pieces))
        return self._ahead.getvalue()

    @property
    def size_left(self) -> int | None:
        """The number of unread bytes, or None until a peek has reached the end."""
        return len(self.peek(0)) if self._file.closed else None

    def skip(self, size: int) -> None:
        self.peek(size)
        self._ahead.seek(size)

    def _read_more(self, size: int) -> bytes:
        while not self._file.closed:
            try:
                data = self._file.read(min(size, self._max_read))
            except (Error, MemoryError):
                raise
            except Exception as cause:  # each decompressor has exceptions of its own
                if not self.compression:
                    raise unreadable(self.name, cause) from None
                raise Error(
                    f"{self.name}: the compressed file is damaged or truncated ({cause})",
                    remedy="get it again",
                ) from None
            if not data:
                self.close()  # thousands of empty files may be waiting their turn
            if text := data if self.encoding == "utf-8" else self._transcode(data):
                return text
        return b""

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
                f"this is not {self.encoding} text",
                remedy="give the file's own --encoding",
            ) from None
        self._lines += text.count("\n")
        return text.encode()

    def close(self) -> None:
        self._stack.close()


def _open_zip_member(file: io.BufferedReader, name: str, stack: ExitStack) -> IO[bytes]:
    import zipfile

    if not file.seekable():
        raise Error(
            f"{name}: a zip file or a workbook cannot be read from a pipe", remedy="name the file"
        )
    try:
        archive = stack.enter_context(zipfile.ZipFile(file))
        everything = archive.namelist()
        if all(member.header_offset for member in archive.infolist()):  # only the last is listed
            raise Error(f"{name}: is several zip files end to end", remedy="give them one by one")
        if "[Content_Types].xml" in everything or "mimetype" in everything:
            raise Error(f"{name}: is a workbook, not CSV", remedy="save the sheet as CSV")
        members = [member for member in everything if not re.search(r"(^|/)\.|/$", member)]
        tables = [member for member in members if member.lower().endswith((".csv", ".tsv"))]
        if len(tables or members) != 1:
            raise Error(
                f"{name}: the zip file does not hold exactly one CSV file", remedy="unzip it first"
            )
        return stack.enter_context(archive.open((tables or members)[0]))
    except (zipfile.BadZipFile, RuntimeError) as cause:
        raise Error(
            f"{name}: cannot read the zip file ({cause})", remedy="unzip it first"
        ) from None
