"""What a job can reach from its own code and state. That is what its workers must be given."""

import builtins
import dis
import gc
import logging
import os
import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from types import CodeType, FunctionType, ModuleType
from typing import Any

# Past these limits there are tables of data, of which the rest is taken to be like the start.
MAX_OBJECTS, MAX_ITEMS = 100_000, 1000
CODE = (FunctionType, type, ModuleType)
PLAIN_DATA = frozenset({str, bytes, int, float, bool, type(None), tuple, dict})
# Every descriptor that these use belongs to some object that the job can reach.
TRANSPARENT = (sys.stdlib_module_names | {"numpy", "mrsort"}) - {
    *("sqlite3", "_sqlite3", "dbm", "_dbm", "_gdbm", "ctypes", "_ctypes", "syslog"),
    *("contextvars", "_contextvars", "importlib"),
}
BY_COMPUTED_NAME = frozenset({"globals", "eval", "exec", "__import__", "modules"})
LIBRARIES = tuple(os.path.join(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix))


def all_loggers() -> list[logging.Logger]:
    """Every logger. A job that logs can reach any of them by its name."""
    named = list(logging.root.manager.loggerDict.values())  # another thread may be adding one
    return [logging.root, *(each for each in named if isinstance(each, logging.Logger))]


class Reach:
    """The objects and packages that can be reached from `roots`. The user's own code is followed
    through the names that it uses, and a library's is not."""

    def __init__(self, roots: Iterable[object]) -> None:
        self.packages: set[str] = set()
        self.own_modules: dict[str, ModuleType] = {}
        self.imports_own_modules = False  # when its functions are called
        self._objects: dict[int, object] = {}
        self._is_complete = True
        self._is_own = cache(self._note_module)
        self._walk(deque(roots))

    @property
    def may_hide_descriptors(self) -> bool:
        return not self._is_complete or not self.packages <= TRANSPARENT

    def instances(self, kinds: Any = object) -> list[Any]:
        """The reached objects of these types. `isinstance` would run the code of a lazy proxy."""
        return [each for each in self._objects.values() if issubclass(type(each), kinds)]

    def _walk(self, queue: deque[object]) -> None:
        """Visits code and what it names first, so that no amount of data can hide those."""
        while queue and len(self._objects) < MAX_OBJECTS:
            if id(value := queue.popleft()) in self._objects:
                continue
            self._objects[id(value)] = value
            is_code = issubclass(type(value), CODE)
            for each in self._referents(value):
                if is_code or issubclass(type(each), CODE):
                    queue.appendleft(each)
                elif len(queue) < MAX_OBJECTS:
                    queue.append(each)
        self._is_complete &= not queue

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
        found = gc.get_referents(value)
        if len(found) > MAX_ITEMS:
            kept = (each for each in found if type(each) not in PLAIN_DATA or gc.is_tracked(each))
            found = list(islice(kept, MAX_ITEMS))
            self._is_complete &= len(found) < MAX_ITEMS
        return [kind, *found]

    def _used_by(self, function: FunctionType) -> Iterator[object]:
        for cell in function.__closure__ or ():
            yield from gc.get_referents(cell)
        yield from (function.__defaults__, function.__kwdefaults__, vars(function))
        namespace = function.__globals__
        if not self._is_own(str(namespace.get("__name__"))):
            return
        for code in _with_inner(function.__code__):
            self._is_complete &= BY_COMPUTED_NAME.isdisjoint(code.co_names)
            yield from (namespace.get(name) for name in code.co_names)
            for name in _imports(code, str(namespace.get("__package__") or "")):
                if name in sys.modules:
                    self.imports_own_modules |= self._is_own(name)
                    yield sys.modules.get(name)

    def _note_module(self, name: str) -> bool:
        """Records a module that was reached, and returns whether it is the user's own."""
        module, package = sys.modules.get(name), name.partition(".")[0]
        file = str(getattr(module, "__dict__", {}).get("__file__") or "")
        is_installed = file.startswith(LIBRARIES) or re.search("/(site|dist)-packages/", file)
        is_library = is_installed or package in TRANSPARENT or name in sys.builtin_module_names
        if is_library and name != "__main__":
            self.packages.add(package)
            return False
        if module and name != "__main__":
            self.own_modules[name] = module
        return True


def _is_named(kind: type) -> bool:
    """Whether a class is in its module under its name. One from `types.new_class` is not."""
    return getattr(sys.modules.get(kind.__module__), "__dict__", {}).get(kind.__name__) is kind


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def _imports(code: CodeType, package: str) -> Iterator[str]:
    """The modules that some code imports. A relative import counts as the whole top package."""
    for step in dis.get_instructions(code):
        if step.opname == "IMPORT_NAME":
            yield step.argval if step.argval in sys.modules else package.partition(".")[0]
