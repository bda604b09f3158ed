"""How much of this machine the process may use: processors, memory and file descriptors."""

import os
import resource
from collections.abc import Iterator
from contextlib import suppress

PROC = "/proc"
USUAL_MOUNT = "/sys/fs/cgroup"
# For the main process's inputs, outputs and imports, and the other end of a new worker's socket.
SPARE_DESCRIPTORS = 12


def usable_cpus() -> int:
    has_affinity = hasattr(os, "sched_getaffinity")
    counts = [len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1]
    for group in _control_groups("cpu"):
        words = _words(group, "cpu.max") or (
            _words(group, "cpu.cfs_quota_us") + _words(group, "cpu.cfs_period_us")
        )
        if len(words) == 2 and all(map(str.isdigit, words)):  # no limit is `max`, or -1
            counts.append(-(-int(words[0]) // int(words[1])))
    return max(1, min(counts))


def available_memory() -> int:
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    sizes += [1024 * size for size in _number_after("MemAvailable:", _words(PROC, "meminfo"))]
    for group in _control_groups("memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            sizes += [int(word) for word in _words(group, name) if word.isdigit()]
        # Version 1 gives the limit of the groups above, which a container may not see.
        sizes += _number_after("hierarchical_memory_limit", _words(group, "memory.stat"))
    return min(sizes)


def affordable_workers(requested: int) -> int:
    """The requested workers, or as many as the main process has a file descriptor for."""
    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limit == resource.RLIM_INFINITY:
        return requested
    with suppress(OSError):
        limit -= len(os.listdir("/dev/fd"))
    return max(1, min(requested, limit - SPARE_DESCRIPTORS))


def _control_groups(controller: str) -> Iterator[str]:
    """The folders of this process's groups and of all above them, since any may set a limit."""
    mount_lines = _text(PROC, "self/mountinfo").splitlines()
    for line in _text(PROC, "self/cgroup").splitlines() or ["0::/"]:
        _, controllers, path = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        for root, mount in _mounts(mount_lines, controller if controllers else ""):
            names = [name for name in os.path.relpath(path, root).split("/") if name != "."]
            if ".." in names:  # the group is outside what this mount shows
                names = []
            for depth in range(len(names) + 1):
                yield os.path.join(mount, *names[:depth])


def _mounts(lines: list[str], controller: str) -> set[tuple[str, str]]:
    """A controller's mounts, each as the group at its root and its mount point. `lines` are those
    of `mountinfo`. No controller means version 2."""
    mounts = {("/", os.path.join(USUAL_MOUNT, controller).rstrip("/"))}
    for line in lines:
        mount, _, system = (half.split() for half in line.partition(" - cgroup"))
        if not system:
            continue
        version, options = system[0], system[-1].split(",")
        if (controller in options) if controller else (version == "2"):
            mounts.add((mount[3], mount[4]))
    return mounts


def _text(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), errors="surrogateescape") as file:
            return file.read()
    except OSError:
        return ""


def _words(folder: str, name: str) -> list[str]:
    return _text(folder, name).split()


def _number_after(label: str, words: list[str]) -> list[int]:
    return [int(words[words.index(label) + 1])] if label in words else []
