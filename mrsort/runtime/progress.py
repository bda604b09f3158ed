"""What a run shows on standard error unless it is quiet: progress bars and notes."""

import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from mrsort.errors import printable
from mrsort.sizes import show_size

if TYPE_CHECKING:
    from rich.progress import Progress as Bars

QUIET_SECONDS = 1.0
FRAME_SECONDS = 0.1


def print_note(note: str) -> None:
    with suppress(OSError, AttributeError):  # standard error may be closed, or None
        sys.stderr.write(f"mrsort: {printable(note)}\n")


class _Phase:
    def __init__(self, name: str, total: int | None) -> None:
        self.name, self.total = name, total
        self.start, self.end = time.monotonic(), 0.0
        self.done: dict[int, int] = {}  # bytes, by task

    def describe(self) -> tuple[int, str]:
        """The bytes done, and the figures that go beside the bar."""
        done = sum(self.done.values())
        rate = done / max((self.end or time.monotonic()) - self.start, 1e-3)
        left = "done" if self.end else ""
        if self.total and rate and not self.end:
            minutes, seconds = divmod(round(max(0, self.total - done) / rate), 60)
            left = f"{minutes}:{seconds:02} left"
        return done, f"{show_size(done):>10} {show_size(rate):>10}/s  {left}"


class Progress:
    """A bar for each phase, on a terminal only, once the run has lasted a second."""

    def __init__(self, label: str = "", *, enabled: bool) -> None:
        self._label = label
        self._is_shown = enabled and sys.stderr is not None and sys.stderr.isatty()
        self._next_frame = time.monotonic() + QUIET_SECONDS
        self._phases: dict[str, _Phase] = {}
        self._bars: Bars | None = None

    def begin(self, name: str, total: int | None) -> None:
        for phase in self._phases.values():
            phase.end = phase.end or time.monotonic()
        self._phases[name] = _Phase(f"{self._label} {name}".lstrip(), total)

    def update(self, name: str, task: int, done: int) -> None:
        if self._is_shown and name in self._phases:
            so_far = self._phases[name].done
            so_far[task] = max(done, so_far.get(task, 0))

    def draw(self) -> None:
        """Draws a frame if one is due. No thread does, since workers may be forked at any time."""
        if not self._is_shown or time.monotonic() < self._next_frame:
            return
        self._next_frame = time.monotonic() + FRAME_SECONDS
        bars = self._bars = self._bars or _start_bars()
        for at, phase in enumerate(self._phases.values()):
            if at == len(bars.task_ids):
                bars.add_task(phase.name, total=phase.total, figures="")
            done, figures = phase.describe()
            total = done if phase.end else phase.total
            bars.update(bars.task_ids[at], completed=done, total=total, figures=figures)
        bars.refresh()

    def clear(self) -> None:
        """Makes way for a message. The bars come back at the next draw."""
        if self._bars:
            self._bars.stop()
            self._bars = None

    def stop(self) -> None:
        self.clear()
        self._is_shown = False


def _start_bars() -> "Bars":
    from rich.console import Console
    from rich.progress import BarColumn, TaskProgressColumn, TextColumn
    from rich.progress import Progress as Bars

    bars = Bars(
        TextColumn("{task.description:<6}"),
        BarColumn(bar_width=28),
        TaskProgressColumn(),
        TextColumn("{task.fields[figures]}"),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bars.start()
    bars.console.show_cursor()  # a run that is killed must not leave it hidden
    return bars
