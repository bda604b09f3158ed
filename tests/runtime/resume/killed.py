"""The mrsort command, which logs its tasks, and kills its process group in one phase.

python killed.py PHASE TASKS SECONDS ARGUMENT... dies so many seconds after that many tasks of the
phase, or of later ones, have finished, and at the latest before the commit. A phase is such as
`1:map`: a step, and a kind of task. Or it is `never`.
"""

import os
import signal
import sys

from mrsort.cli.main import main
from mrsort.runtime import engine, reclaim, reshuffle, sizing, tasks
from mrsort.runtime.resume.delivery import MovingDelivery
from mrsort.runtime.resume.tasks import TaskJournal

PHASES = ["1:map", "1:rekey", "1:reduce", "2:map", "2:reduce", "never"]
phase, due, seconds = sys.argv[1], int(sys.argv[2]), float(sys.argv[3])
del sys.argv[1:4]


def log(event, store, task):
    own = f"{store.path.rpartition('-')[2]}:{task.kind}"
    with open("log", "a") as file:
        file.write(f"{event} {own} {task.number}\n")
    return own


def die(*_):
    os.killpg(0, signal.SIGKILL)


def wrap(owner, name, before=None, after=None):
    original = getattr(owner, name)

    def wrapped(*arguments):
        if before:
            before(*arguments)
        result = original(*arguments)
        if after:
            after(*arguments)
        return result

    setattr(owner, name, wrapped)


def recorded(journal, task, outcome):
    global due
    due -= log("finished", journal.store, task) in PHASES[PHASES.index(phase) :]
    if due == 0 and not signal.getitimer(signal.ITIMER_REAL)[0]:
        signal.setitimer(signal.ITIMER_REAL, seconds)


def at_the_end(*_):
    if phase != "never":
        die()


os.setpgid(0, 0)
sizing.RANGE, sizing.MIN_READ, reclaim.MAX_CALLS_PER_SPILL = 40_000, 1, 1000  # as on large input
signal.signal(signal.SIGALRM, die)
for kind in (tasks.MapTask, reshuffle.RekeyTask, tasks.ReduceTask):
    wrap(
        kind,
        "run",
        lambda task, config, _: config.scratch.is_kept and log("began", config.scratch, task),
    )
wrap(TaskJournal, "record", after=recorded)
wrap(MovingDelivery, "finish", lambda own: own._output.name and at_the_end())
wrap(engine, "_commit", lambda *arguments: arguments[-1].kept and at_the_end())
main()
