"""Recognises files that are not text tables by their first bytes, and says what to do."""

import codecs

from mrsort.errors import Error
from mrsort.storage.compression import sniff_compression
from mrsort.storage.streams import PARQUET_MAGIC

NOT_CSV = {
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"%PDF-": "a PDF",
    b"SQLite format 3\0": "an SQLite database",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!\x1a": "a RAR archive",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"ARROW1\0": "an Arrow file",
}


def refuse_other_formats(name: str, head: bytes, *, any_bytes: bool) -> None:
    """Raises if `head` begins such a file. `any_bytes` allows NULs, as plain lines may have."""
    if head.startswith(tuple(NOT_CSV)):
        what = next(what for magic, what in NOT_CSV.items() if head.startswith(magic))
        raise Error(f"{name}: is {what}, not CSV", remedy="export it as CSV")
    if head.startswith(PARQUET_MAGIC):
        raise Error(
            f"{name}: is a Parquet file, not text", remedy="read it as a table of that format"
        )
    if sniff_compression(head, ""):
        raise Error(f"{name}: is compressed twice", remedy="decompress it once first")
    if head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]:
        raise Error(f"{name}: is a tar archive, not CSV", remedy="unpack it first")
    start = head[:200]
    marked = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
    halves = sorted((start[0::2].count(0), start[1::2].count(0)))
    if marked or (not any_bytes and len(start) >= 8 and halves[1] >= 0.45 * len(start)):
        bits = 32 if b"\0\0\0" in head[:8] else 16
        raise Error(f"{name}: looks like UTF-{bits} text", remedy=f"add --encoding utf-{bits}")
