"""Lays the report out. Every word that comes from the record is escaped here or in a chart."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files
from itertools import starmap

from mrsort import counters
from mrsort.errors import plural, printable
from mrsort.job_record import JobRecord, PartitionSize, StepRecord
from mrsort.sizes import show_size
from mrsort.viewers.report.advice import advice, show_key
from mrsort.viewers.report.charts import partition_bars, timeline

MAX_FILES, MAX_KEYS = 100, 30
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{name}: mrsort report</title>
<style>{style}</style>
<h1>{name}</h1>
<p class="summary">{summary}</p>
{failure}
{sections}
</html>
"""
LEGEND = (
    '<p class="legend"><i class="map"></i>map <i class="reduce"></i>reduce '
    '<i class="failed"></i>failed attempt <i class="retry"></i>retry</p>'
)
HEAVY_NOTE = (
    '<p class="note">Records are estimated from a sample, and after any combining, so they may be '
    "fewer than the input's rows. A key may be shown as it sorts and not as it was written: 7 for "
    "007, and a date in ISO form and UTC.</p>"
)


def render_page(job_record: JobRecord) -> str:
    first = steps[0] if (steps := job_record.get("steps")) else job_record
    rows = first["counters"][counters.FRAMEWORK][counters.MAP_INPUT_RECORDS]
    names = job_record["files"]
    more = [f"and {len(names) - MAX_FILES:,} more"] if len(names) > MAX_FILES else []
    sections = {
        "Worth a look": _list([*advice(job_record), *job_record["warnings"]], "advice"),
        "Inputs": _inputs(job_record),
        "Options": _options(job_record.get("options", {})),
        "Resumed work": _resumed(job_record),
        "Steps": _steps(job_record),
        "Tasks": timeline(job_record) + LEGEND if job_record["tasks"] else "",
        "Partitions": "".join(
            _partitions(step["partitions"], f" of step {number}")
            for number, step in enumerate(job_record.get("steps", ()), 1)
        )
        or _partitions(job_record["partitions"]),
        "Spills and merge passes": _table("", _shuffle_figures(job_record)),
        "Counters": "".join(
            _table(group, {name: f"{count:,}" for name, count in counts.items()})
            for group, counts in job_record["counters"].items()
        ),
        "Output files": _list(names[:MAX_FILES] + more, "files"),
    }
    return PAGE.format(
        name=escape(job_record["name"]),
        style=files(__package__).joinpath("style.css").read_text(),
        summary=f"{plural(rows, 'row')} in {job_record['end'] - job_record['start']:.2f} s, "
        f"with {plural(job_record['workers'], 'worker')} "
        f"and {show_size(job_record['memory'])} of memory",
        failure=_failure(job_record),
        sections="\n".join(
            f"<section><h2>{title}</h2>{body}</section>" for title, body in sections.items() if body
        ),
    )


def _failure(job_record: JobRecord) -> str:
    if "error" not in job_record:
        return ""
    error = escape(printable(job_record["error"], keep_lines=True))
    return (
        f'<div class="failure"><b>The run failed:</b><pre>{error}</pre>'
        "The figures below count only the tasks that finished.</div>"
    )


def _inputs(job_record: JobRecord) -> str:
    names = ["standard input" if name == "-" else name for name in job_record.get("inputs", ())]
    amounts = [plural(job_record["input_files"], "file")] if "input_files" in job_record else []
    if "input_bytes" in job_record:
        amounts.append(show_size(job_record["input_bytes"]))
    return _list(names, "inputs") + (f'<p class="note">{", ".join(amounts)}</p>' if amounts else "")


def _options(options: Mapping[str, str]) -> str:
    body = "".join(
        f"<dt>{_text(name)}</dt><dd>{_text(text)}</dd>" for name, text in options.items()
    )
    return body and f"<dl>{body}</dl>"


def _resumed(job_record: JobRecord) -> str:
    if not (resumed := job_record.get("resumed")):
        return ""
    counts = {
        "step": resumed["steps"],
        "map task": resumed["maps"],
        "reduce task": resumed["reduces"],
    }
    done = ", ".join(plural(count, noun) for noun, count in counts.items() if count)
    done = " and ".join(done.rsplit(", ", 1))
    return (
        f"<p>Earlier runs had finished {done or 'no task'}. "
        "The counters include that work, and the tasks below do not.</p>"
    )


def _text(words: str) -> str:
    """A control character would otherwise be invisible, as a separator of `\\x01` is."""
    return escape(printable(words))


def _grid(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The first cell of each row names it."""
    top = "".join(f"<th>{head}</th>" for head in heads)
    body = "".join(
        f"<tr><th>{_text(name)}</th>{''.join(f'<td>{_text(cell)}</td>' for cell in cells)}</tr>"
        for name, *cells in rows
    )
    return body and f'<table class="grid"><thead><tr>{top}</tr></thead>{body}</table>'


def _list(items: Iterable[str], style: str) -> str:
    body = "".join(f"<li>{_text(item)}</li>" for item in items)
    return body and f'<ul class="{style}">{body}</ul>'


def _table(title: str, figures: Mapping[str, str]) -> str:
    rows = (
        f"<tr><th>{escape(name)}</th><td>{escape(text)}</td></tr>" for name, text in figures.items()
    )
    return f"<table><caption>{escape(title)}</caption>{''.join(rows)}</table>"


def _steps(job_record: JobRecord) -> str:
    steps = job_record.get("steps", [])

    def row(number: int, step: StepRecord) -> list[str]:
        counts = step["counters"][counters.FRAMEWORK]
        written = (
            counters.REDUCE_OUTPUT_RECORDS if step["partitions"] else counters.MAP_OUTPUT_RECORDS
        )
        state = "done in an earlier run" if step["start"] < job_record["start"] else "done"
        return [
            f"Step {number}: {step['name']}",
            "did not finish" if step.get("failed") else state,
            f"{step['end'] - step['start']:.2f} s",
            f"{counts[counters.MAP_INPUT_RECORDS]:,}",
            f"{counts[counters.REDUCE_INPUT_RECORDS]:,}",
            f"{counts[written]:,}",
        ]

    heads = ["", "State", "Time", "Records read", "Records shuffled", "Records written"]
    return _grid(heads, starmap(row, enumerate(steps, 1)))


def _partitions(partitions: Sequence[PartitionSize], of_step: str = "") -> str:
    if not any(each["rows"] for each in partitions):
        return ""
    keys = [
        (key["rows"], key["key"], number)
        for number, each in enumerate(partitions)
        for key in each.get("heavy_keys", ())
    ]
    heavy = [
        [show_key(key), str(number), f"{rows:,}", f"{rows / partitions[number]['rows']:.0%}"]
        for rows, key, number in heapq.nlargest(MAX_KEYS, keys)
    ]
    heads = [f"Heavy keys{of_step}", "Partition", "Records", "Share of the partition"]
    charts = {
        "Records": partition_bars([each["rows"] for each in partitions], "{:,}".format, "Records"),
        "Bytes": partition_bars([each["bytes"] for each in partitions], show_size, "Bytes"),
    }
    return "".join(
        f"<figure><figcaption>{title} by partition{of_step}; "
        f"the dashes are the mean</figcaption>{chart}</figure>"
        for title, chart in charts.items()
    ) + (_grid(heads, heavy) + HEAVY_NOTE if heavy else "")


def _shuffle_figures(job_record: JobRecord) -> dict[str, str]:
    done = [task for task in job_record["tasks"] if "error" not in task]
    spilled = job_record["counters"][counters.FRAMEWORK][counters.MAP_OUTPUT_MATERIALIZED_BYTES]
    return {
        "Map tasks": f"{sum(task['kind'] == 'map' for task in done):,}",
        "Spills": f"{sum(task.get('spills', 0) for task in done):,}",
        "Size of the spills": show_size(spilled),
        "Reduce tasks": f"{sum(task['kind'] == 'reduce' for task in done):,}",
        "Merge passes, at most": str(
            max((task.get("merge_passes", 0) for task in done), default=0)
        ),
    }
