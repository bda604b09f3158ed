"""The page's two charts, as inline SVG."""

import math
from collections.abc import Callable, Iterator, Sequence
from html import escape

from mrsort.job_record import JobRecord, TaskAttempt

WIDTH, LEFT, LANE = 900, 76, 26
MAX_BARS = 400


def _svg(label: str, width: int, height: int, shapes: Sequence[str]) -> str:
    box = f'viewBox="0 0 {width} {height}" role="img" aria-label="{label}"'
    return f"<svg {box}>{''.join(shapes)}</svg>"


def _text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'


def _bar(style: str, box: tuple[float, float, float, float], tip: str) -> str:
    place = 'x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"'.format(*box)
    return f'<rect class="{escape(style)}" {place}><title>{escape(tip)}</title></rect>'


def _ticks(end: float) -> Iterator[float]:
    power = 10 ** math.floor(math.log10(end / 8))
    step = next(power * times for times in (1, 2, 5, 10) if end / (power * times) <= 8)
    return (step * at for at in range(int(end / step) + 1))


def timeline(job_record: JobRecord) -> str:
    """A lane for each worker, and a bar for each attempt."""
    tasks, origin = job_record["tasks"], job_record["start"]
    seconds = max(job_record["end"] - origin, 0.001)
    scale = (WIDTH - LEFT - 24) / seconds
    lanes = {worker: at for at, worker in enumerate(sorted({task["worker"] for task in tasks}))}
    bottom = LANE * len(lanes) + 4
    shapes = [
        _text(LEFT - 8, LANE * at + 17, "end", f"worker {each}") for each, at in lanes.items()
    ]
    for tick in _ticks(seconds):
        x = LEFT + tick * scale
        shapes.append(f'<line x1="{x:.1f}" x2="{x:.1f}" y1="0" y2="{bottom}"/>')
        shapes.append(_text(x, bottom + 15, "middle", f"{tick:g} s"))
    for number, step in enumerate(job_record.get("steps", ()), 1):
        if step["start"] >= origin:  # or else an earlier run did it
            x = LEFT + (step["start"] - origin) * scale
            shapes.append(
                f'<line class="mean" x1="{x:.1f}" x2="{x:.1f}" y1="0" y2="{bottom + 36}"/>'
            )
            shapes.append(_text(x + 3, bottom + 34, "start", str(number)))
    if "steps" in job_record:
        shapes.append(_text(LEFT - 8, bottom + 34, "end", "step"))
    for task in tasks:
        x, width = LEFT + (task["start"] - origin) * scale, (task["end"] - task["start"]) * scale
        box = (x, LANE * lanes[task["worker"]] + 3, max(width - 0.6, 1), LANE - 6)
        style = f"{task['kind']} retry" if task["attempt"] > 1 else task["kind"]
        shapes.append(_bar("failed" if "error" in task else style, box, _describe(task)))
    return _svg(
        "Tasks of each worker over time",
        WIDTH,
        bottom + (40 if "steps" in job_record else 22),
        shapes,
    )


def _describe(task: TaskAttempt) -> str:
    words = f"step {task['step']}, " if "step" in task else ""
    words += f"{task['kind']} {task['number']}, attempt {task['attempt']}: "
    words += f"{task['end'] - task['start']:.2f} s"
    return "; ".join(filter(None, (words, task.get("error"), task.get("status"))))


def partition_bars(amounts: Sequence[int], show: Callable[[int], str], label: str) -> str:
    """Where they are too many to draw, a bar is the largest of its neighbours, so skew shows."""
    width, height, each = WIDTH // 2, 130, -(-len(amounts) // MAX_BARS)
    firsts = range(0, len(amounts), each)
    largest, mean, step = (
        max(amounts) or 1,
        sum(amounts) / len(amounts),
        (width - LEFT) / len(firsts),
    )
    shapes = [
        _text(LEFT - 8, 14, "end", show(max(amounts))),
        _text(LEFT - 8, height + 10, "end", "0"),
    ]
    for at, first in enumerate(firsts):
        number = max(range(first, min(first + each, len(amounts))), key=amounts.__getitem__)
        tall, x = height * amounts[number] / largest, LEFT + at * step
        box = (x + step * 0.1, 10 + height - tall, step * 0.8, tall)
        shapes.append(_bar("reduce", box, f"partition {number}: {show(amounts[number])}"))
        if at % -(-len(firsts) // 10) == 0:
            shapes.append(_text(x + step / 2, height + 25, "middle", str(first)))
    y = 10 + height * (1 - mean / largest)
    shapes.append(f'<line class="mean" x1="{LEFT}" x2="{width}" y1="{y:.1f}" y2="{y:.1f}"/>')
    return _svg(label, width, height + 32, shapes)
