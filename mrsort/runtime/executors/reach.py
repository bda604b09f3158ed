"""What a job can reach from its own code and state. That is what its workers must be given."""

import builtins
import gc
import logging
import os
import re
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice
from types import CodeType, FunctionType, ModuleType
from typing import Any

MAX_OBJECTS = 100_000  # the nearest. A job with more has tables of data
# These keep pools of threads, and wait for ever in a forked process, which lacks them.
THREAD_POOLS = frozenset(
    {"polars", "torch", "sklearn", "xgboost", "lightgbm", "numba", "faiss", "jax", "tensorflow"}
    | {"onnxruntime", "grpc"}
)
# Every descriptor that these use belongs to some object that the job can reach.
TRANSPARENT = (sys.stdlib_module_names | {"numpy", "mrsort"}) - {
    *("sqlite3", "_sqlite3", "dbm", "_dbm", "_gdbm", "ctypes", "_ctypes", "syslog"),
}
LIBRARIES = tuple(os.path.join(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix))


class Reach:
    """The user's own code is followed through the names that it uses. A library's is not."""

    def __init__(self, roots: Iterable[object]) -> None:
        self.packages: set[str] = set()
        self.own_modules: dict[str, ModuleType] = {}
        self.imports: set[str] = set()  # that its functions may make when they are called
        self.objects: list[object] = []
        self._is_own = cache(self._note_module)
        queue, seen = deque(roots), set()
        while queue and len(self.objects) < MAX_OBJECTS:
            if id(each := queue.popleft()) not in seen:
                seen.add(id(each))
                self.objects.append(each)
                if len(queue) < MAX_OBJECTS:
                    queue += islice(self._referents(each), MAX_OBJECTS)
        self._is_complete = not queue

    @property
    def needs_threads(self) -> bool:
        return bool(self.packages & THREAD_POOLS) or any(
            thread.is_alive() for thread in self.instances(threading.Thread)
        )

    @property
    def may_hide_descriptors(self) -> bool:
        return not self._is_complete or not self.packages <= TRANSPARENT

    def instances(self, kinds: Any) -> list[Any]:
        """`isinstance` would run the code of a lazy proxy."""
        return [each for each in self.objects if issubclass(type(each), kinds)]

    def _referents(self, value: Any) -> Iterable[object]:
        kind = type(value)
        if kind is FunctionType:
            return self._used_by(value)
        if issubclass(kind, ModuleType) and not self._is_own(str(vars(value).get("__name__"))):
            return ()
        if issubclass(kind, type) and not self._is_own(str(value.__module__)) and _is_named(value):
            return ()
        if issubclass(kind, logging.Logger) or value is vars(builtins):
            return ()
        return chain([kind], gc.get_referents(value))

    def _used_by(self, function: FunctionType) -> Iterator[object]:
        yield from (function.__closure__, function.__defaults__, function.__kwdefaults__)
        yield vars(function)
        if self._is_own(str(function.__globals__.get("__name__"))):
            for name in _names(function.__code__):
                if name in function.__globals__:
                    yield function.__globals__[name]
                elif name in sys.modules:
                    self.imports.add(name)
                    yield sys.modules.get(name)

    def _note_module(self, name: str) -> bool:
        """Returns whether it is the user's own."""
        module, package = sys.modules.get(name), name.partition(".")[0]
        file = str(getattr(module, "__dict__", {}).get("__file__") or "")
        is_library = file.startswith(LIBRARIES) or re.search("/(site|dist)-packages/", file)
        is_given = package in TRANSPARENT | THREAD_POOLS or name in sys.builtin_module_names
        if name != "__main__" and (is_library or is_given):
            self.packages.add(package)
            return False
        if module and name != "__main__":
            self.own_modules[name] = module
        return True


def _is_named(kind: type) -> bool:
    """One that a library has made for the user, as `types.new_class` does, is not."""
    return getattr(sys.modules.get(kind.__module__), "__dict__", {}).get(kind.__name__) is kind


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
