"""Pickles a job for a process that does not have its code."""

import io
import marshal
import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import lru_cache
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

_registry_lock = threading.Lock()  # cloudpickle has one registry for all threads
CACHED_FUNCTION = type(lru_cache(abs))
NAMING_ATTRIBUTES = ("__name__", "__package__", "__path__", "__file__")


class _Call:
    """Is unpickled as what the call returns."""

    def __init__(self, function: Callable[..., object], *arguments: object) -> None:
        self._reduced = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reduced


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Keeps each of `modules` together with its functions, to which cloudpickle would give
    globals of their own. The module is first made empty, and its `vars` are then their globals."""

    def __init__(self, file: io.BytesIO, modules: list[ModuleType], *, own_classes: bool) -> None:
        super().__init__(file)
        self._own_classes, self._empty = own_classes, dict[ModuleType, _Call]()
        for module in modules:
            names = {name: vars(module)[name] for name in NAMING_ATTRIBUTES if name in vars(module)}
            self._empty[module] = _Call(_new_module, names)
            self.globals_ref[id(vars(module))] = _Call(vars, self._empty[module])

    def reducer_override(self, value: Any) -> Any:
        if type(value) is CodeType:  # cloudpickle would drop its file's name, which tracebacks need
            return marshal.loads, (marshal.dumps(value),)
        if type(value) is CACHED_FUNCTION:  # which would go by name, and import its module anew
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, ModuleType) and value in self._empty:
            names = {name: each for name, each in vars(value).items() if name != "__builtins__"}
            return _identity, (self._empty[value],), names, None, None, _fill
        reduced = super().reducer_override(value)
        is_defined = isinstance(value, type) and isinstance(reduced, tuple) and len(reduced) > 2
        if self._own_classes and is_defined:
            make, (*definition, _tracking_id, extra), *rest = reduced
            return make, (*definition, None, extra), *rest
        return reduced


def _new_module(names: dict[str, Any]) -> ModuleType:
    _fill(module := ModuleType(""), names)
    return module


def _identity(module: ModuleType) -> ModuleType:
    return module


def _fill(module: ModuleType, names: dict[str, Any]) -> None:
    vars(module).update(names)


def _cached(function: Callable[..., object], parameters: dict[str, Any]) -> object:
    return lru_cache(**parameters)(function)


def pickle_with_code(
    value: object, modules: Iterable[ModuleType] = (), *, own_classes: bool = False
) -> bytes:
    """Pickles `value` with what it needs of `modules` and of `__main__`, as those are now. With
    `own_classes`, each load makes new classes, and does not reuse those of an earlier load."""
    modules = list(modules)
    with _registry_lock, ExitStack() as stack:
        for module in modules:
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        _Pickler(file := io.BytesIO(), modules, own_classes=own_classes).dump(value)
    return file.getvalue()
