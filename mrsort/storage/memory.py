"""The store of a run that is too small to be worth a temporary folder."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count

from mrsort.storage.base import FOLDER, Draft, SharedFile, Stamp, Store, Writer
from mrsort.storage.errors import not_found
from mrsort.storage.reader import Reader

_clock = count()


class _File:
    def __init__(self) -> None:
        self.content = bytearray()
        self.modified = self.identity = next(_clock)

    def add(self, data: bytes) -> None:
        self.content += data
        self.modified = next(_clock)


class MemoryStore(Store):
    """Files in a dict. A folder exists as long as some file's name begins with it."""

    name = "memory"
    is_in_memory = True

    def __init__(self) -> None:
        self.files: dict[str, _File] = {}

    def open(self, name: str) -> Reader:
        if name not in self.files:
            raise not_found(name)
        return _MemoryReader(self.files[name].content)

    def create(self, name: str) -> Writer:
        return _MemoryWriter(partial(self.files.__setitem__, name))

    def remove(self, name: str) -> None:
        self.files.pop(name, None)

    def list(self, name: str) -> list[str] | None:
        prefix = os.path.join(name, "")
        below = (each.removeprefix(prefix) for each in self.files if each.startswith(prefix))
        return list({each.partition("/")[0] for each in below}) or None

    def stamp(self, name: str) -> Stamp | None:
        if file := self.files.get(name):
            return Stamp("file", len(file.content), file.modified, file.identity, file.modified)
        return FOLDER if self.list(name) else None

    def draft(self, name: str, *, is_folder: bool, temp_dir: str = "") -> Draft:
        return _MemoryDraft(self, name)


class _MemoryReader(Reader):
    def __init__(self, content: bytearray) -> None:
        self._content = content

    def read(self, offset: int, size: int) -> bytes:
        return bytes(self._content[offset : offset + size])

    def size(self) -> int:
        return len(self._content)

    def close(self) -> None:
        pass


class _MemoryWriter:
    def __init__(self, publish: Callable[[_File], None]) -> None:
        self.size, self._file, self._publish = 0, _File(), publish

    def write(self, data: bytes) -> None:
        self._file.add(data)
        self.size += len(data)

    def release_descriptor(self) -> None:
        pass

    def finish(self) -> None:
        self._publish(self._file)

    def abandon(self) -> None:
        pass


class _MemoryDraft(Draft):
    shared_file: SharedFile | None = None

    def __init__(self, store: MemoryStore, name: str) -> None:
        self._store, self._name = store, name
        self._staged, self._output = MemoryStore(), MemoryStore()
        self.staging: Store = self._staged
        self.replaces = store.stamp(name)

    def begin(self) -> None:
        pass

    def adopt(self, staged: str, name: str) -> None:
        self._output.files[name] = self._staged.files.pop(staged)

    def append(self, name: str, chunks: Iterable[bytes]) -> None:
        self._output.files.setdefault(name, _File()).add(b"".join(chunks))

    def stamp(self, name: str) -> Stamp | None:
        return self._output.stamp(name)

    def prepare(self, *, fsync: bool) -> None:
        pass

    def commit(self, *, fsync: bool) -> None:
        for old in self._store.list(self._name) or ():
            self._store.remove(os.path.join(self._name, old))
        for name, file in self._output.files.items():
            self._store.files[os.path.join(self._name, name) if name else self._name] = file

    def close(self) -> None:
        pass
