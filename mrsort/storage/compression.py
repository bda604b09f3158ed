"""Compressed files. Each may be several streams end to end, as mrsort's own outputs are."""

import io
import os
import sys
import zlib
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import IO, Any, Protocol, cast

COMPRESSIONS = ("gz", "bz2", "xz", "zst", "deflate")
OTHER_SUFFIXES = {"gzip": "gz", "bz": "bz2", "bzip2": "bz2", "zstd": "zst"}
UNSUPPORTED_SUFFIXES = ("lz4", "lz", "lzma", "lzo", "lzo_deflate", "snappy", "sz", "br", "z")
MAGIC = {
    "gz": (b"\x1f\x8b",),
    "bz2": tuple(b"BZh%d%s" % (n, start) for n in range(1, 10) for start in (b"1AY&", b"\x17rE8")),
    "xz": (b"\xfd7zXZ\0",),
    "zst": (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"),
}
ZLIB_HEADERS = (b"x\x01", b"x^", b"x\x9c", b"x\xda")
READ_SIZE = 64 << 10
BLOCK_LEVEL = 1  # the negative levels take an eighth less time, and leave half as much again
FAST_LEVEL = 2  # without threads, zlib's default would be slower than all of the sort


def compression_of(path: str) -> str:
    """The compression that a file's suffix names, or an empty string."""
    _, dot, suffix = os.path.basename(path).lower().rpartition(".")
    suffix = OTHER_SUFFIXES.get(suffix, suffix)
    return suffix if dot and suffix in COMPRESSIONS else ""


def format_suffix(path: str) -> str:
    """The suffix before any compression's: `csv` for `a.csv.gz`."""
    path = getattr(path, "own_name", path)  # an OpenFile has one
    stem = os.path.splitext(path)[0] if compression_of(path) else path
    return os.path.splitext(stem.rstrip("/"))[1][1:].lower()


def sniff_compression(start: bytes, path: str) -> str:
    """Detects a compression from a file's first eight bytes. Text can begin with a zlib header, so
    deflate needs the suffix too."""
    if start.startswith(ZLIB_HEADERS) and compression_of(path) == "deflate":
        return "deflate"
    return next((name for name, magic in MAGIC.items() if start.startswith(magic)), "")


class Compressor(Protocol):
    def compress(self, data: bytes, /) -> bytes: ...
    def flush(self) -> bytes:
        """Ends the stream."""


def compressor(compression: str) -> Compressor:
    """Begins a stream that has a checksum, which zstd would leave out by default."""
    if compression == "bz2":
        from bz2 import BZ2Compressor

        return BZ2Compressor()
    if compression == "xz":
        from lzma import LZMACompressor

        return LZMACompressor()
    if compression == "zst":
        zstd = _zstd()
        return cast(
            Compressor, zstd.ZstdCompressor(options={zstd.CompressionParameter.checksum_flag: 1})
        )
    return _GzipCompressor() if compression == "gz" else zlib.compressobj(FAST_LEVEL)


def _zstd() -> Any:
    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


def compress(data: bytes, compression: str) -> bytes:
    if not compression:
        return data
    stream = compressor(compression)
    return stream.compress(data) + stream.flush()


def block_compressor() -> Callable[[bytes], bytes]:
    """A fast compressor for temporary blocks, which have checksums of their own."""
    stream = _zstd().ZstdCompressor(BLOCK_LEVEL)
    return partial(stream.compress, mode=stream.FLUSH_FRAME)


def decompress_block(data: bytes) -> bytes:
    """Undoes `block_compressor`. Raises ValueError if the data is damaged."""
    zstd = _zstd()
    try:
        return cast(bytes, zstd.ZstdDecompressor().decompress(data))
    except zstd.ZstdError as cause:
        raise ValueError(cause) from None


class _GzipCompressor:
    """A gzip `Compressor` on top of xopen, which picks the fastest library that is installed but
    writes only to files."""

    def __init__(self) -> None:
        from xopen import xopen

        self._output = _DrainedBuffer()
        self._file = xopen(cast(Any, self._output), "wb", FAST_LEVEL, threads=0, format="gz")

    def compress(self, data: bytes) -> bytes:
        self._file.write(data)
        return self._output.drain()

    def flush(self) -> bytes:
        self._file.close()
        return self._output.drain()


class _DrainedBuffer(io.BytesIO):
    def drain(self) -> bytes:
        data = self.getvalue()
        self.seek(0)
        self.truncate()
        return data

    def close(self) -> None:
        """Stays open, since the last bytes are drained after the compressor has closed it."""


def decompressing(file: IO[bytes], compression: str) -> IO[bytes]:
    """Wraps a compressed file, to read all of its streams. Reads from a damaged one raise the
    exceptions of that compression's library."""
    if compression == "gz":
        from xopen import xopen

        return xopen(file, "rb", threads=0, format="gz")
    return io.BufferedReader(_ConcatenatedStreams(file, compression))


def _decompressor(compression: str) -> Any:
    if compression == "bz2":
        from bz2 import BZ2Decompressor

        return BZ2Decompressor()
    if compression == "xz":
        from lzma import FORMAT_XZ, LZMADecompressor

        return LZMADecompressor(FORMAT_XZ)
    if compression == "zst":
        window = _zstd().DecompressionParameter.window_log_max  # `zstd --long` needs a large one
        return _zstd().ZstdDecompressor(options={window: window.bounds()[1]})
    return zlib.decompressobj()


class _ConcatenatedStreams(io.RawIOBase):
    """Decompresses streams that lie end to end. `bz2.open` and `lzma.open` would silently stop at
    padding, or at a later stream that is damaged."""

    def __init__(self, file: IO[bytes], compression: str) -> None:
        self._file, self._compression = file, compression
        self._stream = _decompressor(compression)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._decompress(b"", len(buffer))
        while not data:
            if self._stream.eof:
                if not (more := self._skip_padding(self._stream.unused_data)):
                    break
                self._stream = _decompressor(self._compression)
            elif not (more := self._file.read(READ_SIZE)):
                raise EOFError("it ends in the middle of a stream")
            data = self._decompress(more, len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _decompress(self, more: bytes, size: int) -> bytes:
        if self._stream.eof:
            return b""
        unread = getattr(self._stream, "unconsumed_tail", b"")  # only zlib hands it back
        data: bytes = self._stream.decompress(unread + more, size)
        return data

    def _skip_padding(self, data: bytes) -> bytes:
        while not (data := data.lstrip(b"\0")) and (data := self._file.read(READ_SIZE)):
            pass
        return data
