"""Writes what was measured: a table in Markdown, and a chart in SVG."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from benchmarks.cases import Case


class Result(NamedTuple):
    case: Case
    ours: float
    others: dict[str, float]
    memory: int
    baseline: float = 0

    @property
    def ratio(self) -> float:
        best = min(self.others.values())
        return best / self.ours if self.case.measure == "speed-up" else self.ours / best

    def row(self) -> str:
        case, faster = self.case, self.case.measure == "speed-up"
        others = ", ".join(f"{name} {_time(seconds)}" for name, seconds in self.others.items())
        if case.baseline:
            return self._key_row(others)
        ratio = f"{self.ratio:.2f} times {'as fast' if faster else 'the time'}"
        goal = ""
        if case.goal:
            met = self.ratio >= case.goal if faster else self.ratio <= case.goal
            goal = f"{case.goal:g}" if met else f"{case.goal:g}, **missed**"
        memory = f"{self.memory / 2**20:.0f} MB" if self.memory else ""
        return f"| {case.work} | {_time(self.ours)} | {memory} | {others} | {ratio} | {goal} |"

    def _key_row(self, others: str) -> str:
        case, slowdown = self.case, self.ours / self.baseline
        missed = ", **missed**"
        cells = [case.work, _time(self.ours), f"{slowdown:.2f}", others, ""]
        if case.baseline_goal and slowdown > case.baseline_goal:
            cells[2] += missed
        if others:
            cells[4] = f"{self.ratio:.2f}" + (missed if self.ratio < (case.goal or 0) else "")
        return f"| {' | '.join(cells)} |"


KEY_HEAD = (
    "| Key | mrsort | Times an integer's time | Against | Times as fast |\n|---|--:|--:|---|--:|"
)
HEAD = "| Work | mrsort | Memory | Against | Ratio | Goal |\n|---|--:|--:|---|---|---|"


def _time(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.2 else f"{seconds * 1000:.0f} ms"


def chart(results: Sequence[Result]) -> str:
    """A bar for each tool's time, in the cases that have another tool in them."""
    tools = {"Polars", "DuckDB", "GNU sort", "mrjob"}
    shown = [result for result in results if tools >= result.others.keys()]
    shown = [result for result in shown if not result.case.baseline]
    scale = 520 / max((max(result.ours, *result.others.values()) for result in shown), default=1)
    shapes, y = [], 8
    for result in shown:
        y += 22
        title = escape(result.case.work.replace("`", ""))
        shapes.append(f'<text x="12" y="{y - 5}" font-weight="bold">{title}</text>')
        for name, seconds in {"mrsort": result.ours, **result.others}.items():
            width, colour = seconds * scale, "#1f6feb" if name == "mrsort" else "#afb8c1"
            shapes += [
                f'<text x="82" y="{y + 11}" text-anchor="end">{name}</text>',
                f'<rect x="90" y="{y}" width="{width:.1f}" height="13" fill="{colour}"/>',
                f'<text x="{96 + width:.1f}" y="{y + 11}">{_time(seconds)}</text>',
            ]
            y += 16
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{y + 12}" '
            'font-family="sans-serif" font-size="12" fill="#1f2328">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
