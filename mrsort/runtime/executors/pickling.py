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


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if type(value) is CodeType:  # cloudpickle would drop its file's name, which tracebacks need
            return marshal.loads, (marshal.dumps(value),)
        if type(value) is CACHED_FUNCTION:  # which would go by name, and import its module anew
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Callable[..., object], parameters: dict[str, Any]) -> object:
    return lru_cache(**parameters)(function)


def pickle_with_code(value: object, modules: Iterable[ModuleType] = ()) -> bytes:
    """What it needs of `modules`, and of `__main__`, goes along as it is now."""
    with _registry_lock, ExitStack() as stack:
        for module in modules:
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        _Pickler(file := io.BytesIO()).dump(value)
    return file.getvalue()
