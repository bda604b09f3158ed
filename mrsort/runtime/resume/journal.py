"""An append-only file of entries, which is read as far as they are whole.

An entry is its size, its checksum and msgpack. It may hold the types that its journal was given,
which are rebuilt from their members alone: nothing is imported or called because an entry names it.
docs/formats.md has the layout.
"""

import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgpack
from xxhash import xxh3_64_intdigest

from mrsort.storage.descriptors import write_all

VERSION = 1
HEADER = msgpack.packb({"mrsort": "journal", "format": VERSION})
HEAD = struct.Struct(">IQ")
TUPLE, INTEGER, OBJECT = range(3)


class Codec:
    """msgpack, extended to tuples, integers of any size and instances of `types`."""

    def __init__(self, types: Iterable[type]) -> None:
        self._types = {kind.__name__: kind for kind in types}

    def pack(self, value: object) -> bytes:
        packed: bytes = msgpack.packb(
            value, default=self._to_extension, strict_types=True, unicode_errors="surrogatepass"
        )
        return packed

    def _to_extension(self, value: Any) -> msgpack.ExtType:
        kind = type(value)
        if kind is int:
            return msgpack.ExtType(INTEGER, hex(value).encode())
        if kind is tuple:
            return msgpack.ExtType(TUPLE, self.pack(list(value)))
        if self._types.get(kind.__name__) is not kind:
            raise TypeError(f"{kind.__name__} is not one of the journal's types")
        members = list(value) if isinstance(value, tuple) else vars(value)
        return msgpack.ExtType(OBJECT, self.pack([kind.__name__, members]))

    def unpack(self, data: bytes) -> Any:
        return msgpack.unpackb(
            data,
            ext_hook=self._from_extension,
            strict_map_key=False,
            unicode_errors="surrogatepass",
        )

    def _from_extension(self, code: int, data: bytes) -> Any:
        if code == INTEGER:
            return int(data, 16)
        if code == TUPLE:
            return tuple(self.unpack(data))
        name, members = self.unpack(data)
        if issubclass(kind := self._types[name], tuple):
            return kind(*members)
        vars(made := object.__new__(kind)).update(members)
        return made


class Journal:
    """A journal file. It is never synced: what a power cut loses fails its checksum, and is done
    again."""

    def __init__(self, path: str, types: Iterable[type]) -> None:
        self._path, self.codec, self._end = path, Codec(types), 0
        self.is_of_other_version = False

    def read(self) -> Iterator[Any]:
        """Yields the whole entries. `add` then goes on after the last one that was yielded."""
        with suppress(FileNotFoundError), open(self._path, "rb") as file:
            size, start = os.fstat(file.fileno()).st_size, file.read(len(HEADER))
            self.is_of_other_version = start != HEADER and start.startswith(HEADER[:-1])
            if start != HEADER:
                return
            while len(head := file.read(HEAD.size)) == HEAD.size:
                length, checksum = HEAD.unpack(head)
                data = file.read(min(length, size))
                if checksum != xxh3_64_intdigest(data, self._end or len(HEADER)):
                    return
                try:
                    entry = self.codec.unpack(data)
                except (ValueError, TypeError, LookupError):
                    return
                self._end = file.tell()
                yield entry

    def clear(self) -> None:
        self._end = 0
        with suppress(FileNotFoundError):
            os.unlink(self._path)

    def add(self, entry: object) -> None:
        """An entry's checksum is seeded with its offset, so it is valid only where it was put."""
        data, start = self.codec.pack(entry), b"" if self._end else HEADER
        head = HEAD.pack(len(data), xxh3_64_intdigest(data, self._end + len(start)))
        descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        try:
            os.ftruncate(descriptor, self._end)
            write_all(descriptor, start + head + data)
        finally:
            os.close(descriptor)
        self._end += len(start) + len(head) + len(data)
