"""Digests of a job's code and state, by which a run that resumes sees that they have changed."""

import copyreg
import gc
import os
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

from xxhash import xxh3_128

from mrsort.operations.run.loading import FILE_MODULE, class_of
from mrsort.operations.run.maker import LoadedJob, modules_beside
from mrsort.runtime.resume.fingerprint import digests_of_files


def digests_of(job: LoadedJob) -> dict[str, str]:
    jobs = [
        job.original,
        *(each for maker in job.steps for each in (maker.sample, *maker.readers.values())),
    ]
    homes = {base.__module__ for each in jobs for base in class_of(each).__mro__[:-2]}
    modules = homes.union(modules_beside(jobs))
    files = {name: getattr(sys.modules.get(name), "__file__", "") for name in sorted(modules)}
    found = digests_of_files({_file_name(name): path for name, path in files.items() if path})
    found["a parameter"] = _digest(
        sorted(job.steps[0].params.items(), key=lambda each: str(each[0])), modules
    )
    if not job.is_named:
        found["the job"] = _digest(jobs, modules)
    return found


def _file_name(module: str) -> str:
    return module.removeprefix(FILE_MODULE).replace(".", "/") + ".py"


def _digest(root: object, own_modules: Collection[str]) -> str:
    """A digest that is the same in every process, which a pickle is not. It looks into only the
    user's own code."""
    digest, pending, seen = xxh3_128(), [root], dict[int, tuple[int, object]]()
    while pending:
        value = pending.pop()
        if value is None or type(value) in (bool, float, complex, str):
            digest.update(b"%a " % value)
        elif type(value) is int:
            digest.update(b"%x " % value)
        elif isinstance(value, bytes | bytearray):
            digest.update(b"%d:" % len(value) + value)
        elif isinstance(value, set | frozenset):
            pending.append(sorted(_digest(each, ()) for each in value))
        elif id(value) in seen:
            digest.update(b"#%d " % seen[id(value)][0])
        else:
            seen[id(value)] = len(seen), value  # kept alive, so that its id is not reused
            parts = list(_parts_of(value, own_modules))
            pending += [*parts, len(parts), type(value).__name__]
    return digest.hexdigest()


def _parts_of(value: Any, own_modules: Collection[str]) -> Iterable[object]:
    if type(value) in (list, tuple):
        return list(value)
    if type(value) is dict:
        return [*value, *value.values()]
    if isinstance(value, ModuleType):
        return [value.__name__]
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names
    if isinstance(value, type | FunctionType) and not _is_own(value, own_modules):
        return value.__module__, value.__qualname__
    if isinstance(value, type):
        return value.__bases__, {
            name: each for name, each in vars(value).items() if name != "__slotnames__"
        }
    if isinstance(value, FunctionType):
        return _parts_of_function(value)
    if isinstance(value, staticmethod | classmethod | property):
        return [value.fget if isinstance(value, property) else value.__func__]
    try:
        reduce = copyreg.dispatch_table.get(type(value))
        reduced = reduce(value) if reduce else value.__reduce_ex__(4)
    except Exception:  # it cannot be pickled, as a view of a dict cannot
        return gc.get_referents(value)
    if isinstance(reduced, str):
        return reduced, getattr(value, "__wrapped__", None)
    return [*reduced[:3], *(list(each or ()) for each in reduced[3:5])]


def _is_own(value: type | FunctionType, own_modules: Collection[str]) -> bool:
    members = vars(value).values() if isinstance(value, type) else [value]
    functions = (each for each in members if isinstance(each, FunctionType))
    return value.__module__ in own_modules or any(map(_has_no_file, functions))


def _has_no_file(function: FunctionType) -> bool:
    """Whether it was defined in a notebook or the like. A named tuple's constructor has no file
    either, but is not the user's code."""
    names = function.__globals__
    return not os.path.isfile(names.get("__file__") or "") and "_tuple_new" not in names


def _parts_of_function(function: FunctionType) -> Iterator[object]:
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it is still empty
            yield cell.cell_contents
    if _has_no_file(function):  # so no file's digest covers its globals
        yield [function.__globals__.get(name) for name in _names_in(function.__code__)]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)
