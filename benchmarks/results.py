"""Writes what was measured: a table in Markdown, and a chart in SVG."""

import re
import textwrap
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from benchmarks.cases import Case
from benchmarks.measure import Timing

HEADS = {
    "peers": "| Work | mrsort | Memory | Against | Times as fast | Goal |\n"
    "|---|--:|--:|---|--:|---|",
    "itself": "| Work | mrsort | Memory | Against | Ratio | Goal |\n|---|--:|--:|---|---|---|",
    "dialects": "| Dialect | mrsort | Memory | Against | Times the time | Goal |\n"
    "|---|--:|--:|---|--:|---|",
    "formats": "| Format | mrsort | Memory | Against | Times as fast | Goal |\n"
    "|---|--:|--:|---|--:|---|",
    "tables": "| Operation | mrsort | Memory | Against | Times as fast | Goal |\n"
    "|---|--:|--:|---|--:|---|",
    "jobs": "| Run | mrsort | Memory | Against | Ratio | Goal |\n|---|--:|--:|---|---|---|",
    "stores": "| Sort | mrsort | Memory | Against | Times the time | Goal | Requests |\n"
    "|---|--:|--:|---|--:|---|--:|",
    "share": "| Work | Main process | All processes | Share | Goal |\n|---|--:|--:|--:|---|",
    "keys": "| Key | mrsort | Times an integer's time | Against | Times as fast |\n"
    "|---|--:|--:|---|--:|",
}


class Result(NamedTuple):
    case: Case
    timing: Timing
    others: dict[str, float]
    memory: int
    baseline: float = 0
    requests: int = 0

    @property
    def ours(self) -> float:
        return self.timing.elapsed

    @property
    def ratio(self) -> float:
        best = min(self.others.values())
        return best / self.ours if self.case.measure == "speed-up" else self.ours / best

    def row(self) -> str:
        cells = {"share": self._share_cells, "keys": self._key_cells}.get(self.case.table)
        return f"| {' | '.join([self.case.work, *(cells or self._cells)()])} |"

    def _cells(self) -> list[str]:
        case, is_faster = self.case, self.case.measure == "speed-up"
        ratio, goals = f"{self.ratio:.2f}", []
        if case.table in ("itself", "jobs"):
            ratio += " times as fast" if is_faster else " times the time"
        if case.goal:
            is_met = self.ratio >= case.goal if is_faster else self.ratio <= case.goal
            goals.append(f"{case.goal:g}{_verdict(is_met)}")
        for name, goal in case.rivals.items():
            reached = self.others[name] / self.ours
            goals.append(f"{goal:g} against {name}: {reached:.2f}{_verdict(reached >= goal)}")
        if limit := case.max_requests:
            goals.append(f"under {limit:,} requests{_verdict(self.requests < limit)}")
        memory = f"{self.memory / 2**20:.0f} MB" if self.memory else ""
        cells = [_time(self.ours), memory, self._against(), ratio, "; ".join(goals)]
        return [*cells, f"{self.requests:,}"] if self.requests else cells

    def _share_cells(self) -> list[str]:
        _, own, total = self.timing
        share, goal = 100 * own / total, self.case.goal or 100
        return [_time(own), _time(total), f"{share:.1f}%", f"{goal:g}%{_verdict(share < goal)}"]

    def _key_cells(self) -> list[str]:
        case, slowdown = self.case, self.ours / self.baseline
        ratio = f"{self.ratio:.2f}{_verdict(self.ratio >= (case.goal or 0))}" if self.others else ""
        is_met = not case.baseline_goal or slowdown <= case.baseline_goal
        return [_time(self.ours), f"{slowdown:.2f}{_verdict(is_met)}", self._against(), ratio]

    def _against(self) -> str:
        return ", ".join(f"{name} {_time(seconds)}" for name, seconds in self.others.items())


def _verdict(is_met: bool) -> str:
    return "" if is_met else ", **missed**"


def with_table(page: str, results: Sequence[Result]) -> str:
    """Replaces the results' table."""
    head = HEADS[results[0].case.table]
    before, _, rest = page.partition(head)
    table = "\n".join([head, *(result.row() for result in results)])
    return "\n\n".join([before + table, rest.partition("\n\n")[2]])


def with_machine(page: str, machine: str) -> str:
    """Replaces the paragraph that names the machine."""
    paragraph = textwrap.fill(machine, 100, break_on_hyphens=False)
    return re.sub(r"(?ms)^Measured on .*?(?=\n\n)", lambda _: paragraph, page, count=1)


def _time(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.2 else f"{seconds * 1000:.0f} ms"


def chart(results: Sequence[Result]) -> str:
    """A bar for each tool's time, to a scale of the case's own."""
    shapes, y = [], 8
    for result in results:
        y, scale = y + 22, 500 / max(result.ours, *result.others.values())
        title = escape(result.case.work.replace("`", ""))
        shapes.append(f'<text x="12" y="{y - 5}" font-weight="bold">{title}</text>')
        for name, seconds in {"mrsort": result.ours, **result.others}.items():
            width, colour = seconds * scale, "#1f6feb" if name == "mrsort" else "#afb8c1"
            shapes += [
                f'<text x="102" y="{y + 11}" text-anchor="end">{name}</text>',
                f'<rect x="110" y="{y}" width="{width:.1f}" height="13" fill="{colour}"/>',
                f'<text x="{116 + width:.1f}" y="{y + 11}">{_time(seconds)}</text>',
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
