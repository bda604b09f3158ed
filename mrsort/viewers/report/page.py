"""Lays the report out. Every word that comes from the record is escaped here or in a chart."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files

from mrsort import counters
from mrsort.errors import plural
from mrsort.job_record import JobRecord, PartitionSize, StepRecord
from mrsort.sizes import show_size
from mrsort.viewers.report.advice import advice
from mrsort.viewers.report.charts import partition_bars, timeline

MAX_FILES = 100
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{name}: mrsort report</title>
<style>{style}</style>
<h1>{name}</h1>
<p class="summary">{summary}</p>
{sections}
</html>
"""
LEGEND = (
    '<p class="legend"><i class="map"></i>map <i class="reduce"></i>reduce '
    '<i class="failed"></i>failed attempt <i class="retry"></i>retry</p>'
)


def render_page(job_record: JobRecord) -> str:
    first = (job_record.get("steps") or [job_record])[0]
    rows = first["counters"][counters.FRAMEWORK][counters.MAP_INPUT_RECORDS]
    names = job_record["files"]
    more = [f"and {len(names) - MAX_FILES:,} more"] if len(names) > MAX_FILES else []
    sections = {
        "Worth a look": _list([*advice(job_record), *job_record["warnings"]], "advice"),
        "Steps": _steps(job_record.get("steps", [])),
        "Tasks": timeline(job_record) + LEGEND,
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
        "Files": _list(names[:MAX_FILES] + more, "files"),
    }
    return PAGE.format(
        name=escape(job_record["name"]),
        style=files(__package__).joinpath("style.css").read_text(),
        summary=f"{plural(rows, 'row')} in {job_record['end'] - job_record['start']:.2f} s, "
        f"with {plural(job_record['workers'], 'worker')} "
        f"and {show_size(job_record['memory'])} of memory",
        sections="\n".join(
            f"<section><h2>{title}</h2>{body}</section>" for title, body in sections.items() if body
        ),
    )


def _list(items: Iterable[str], style: str) -> str:
    body = "".join(f"<li>{escape(item)}</li>" for item in items)
    return body and f'<ul class="{style}">{body}</ul>'


def _table(title: str, figures: Mapping[str, str]) -> str:
    rows = (
        f"<tr><th>{escape(name)}</th><td>{escape(text)}</td></tr>" for name, text in figures.items()
    )
    return f"<table><caption>{escape(title)}</caption>{''.join(rows)}</table>"


def _steps(steps: Sequence[StepRecord]) -> str:
    def figures(step: StepRecord) -> dict[str, str]:
        counts = step["counters"][counters.FRAMEWORK]
        written = (
            counters.REDUCE_OUTPUT_RECORDS if step["partitions"] else counters.MAP_OUTPUT_RECORDS
        )
        return {
            "Time": f"{step['end'] - step['start']:.2f} s",
            "Records read": f"{counts[counters.MAP_INPUT_RECORDS]:,}",
            "Records shuffled": f"{counts[counters.REDUCE_INPUT_RECORDS]:,}",
            "Records written": f"{counts[written]:,}",
        }

    return "".join(
        _table(f"Step {number}: {step['name']}", figures(step))
        for number, step in enumerate(steps, 1)
    )


def _partitions(partitions: Sequence[PartitionSize], of_step: str = "") -> str:
    if not partitions:
        return ""
    charts = {
        "Rows": partition_bars([each["rows"] for each in partitions], "{:,}".format, "Rows"),
        "Bytes": partition_bars([each["bytes"] for each in partitions], show_size, "Bytes"),
    }
    return "".join(
        f"<figure><figcaption>{title} by partition{of_step}; "
        f"the dashes are the mean</figcaption>{chart}</figure>"
        for title, chart in charts.items()
    )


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
