"""Pickles a job for a process that does not have its code."""

import threading
from collections.abc import Iterable
from contextlib import ExitStack
from types import ModuleType

import cloudpickle

_registry_lock = threading.Lock()  # cloudpickle has one registry for all threads


def pickle_with_code(value: object, modules: Iterable[ModuleType] = ()) -> bytes:
    """What it needs of `modules`, and of `__main__`, goes along as it is now."""
    with _registry_lock, ExitStack() as stack:
        for module in modules:
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return bytes(cloudpickle.dumps(value))
