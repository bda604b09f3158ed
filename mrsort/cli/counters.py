"""The table of counters that a job ends with."""

from contextlib import suppress

import click

from mrsort.counters import FRAMEWORK, MAP_INPUT_RECORDS
from mrsort.job_record import JobRecord


def show_counters(job_record: JobRecord) -> None:
    """The job's own come last, where the eye falls. click drops the styles off a terminal."""
    groups = {
        _as_shown(group): {_as_shown(name): f"{count:,}" for name, count in counts.items()}
        for group, counts in job_record["counters"].items()
    }
    if steps := job_record.get("steps"):
        groups["Steps, and the records that each read"] = {
            _as_shown(
                f"{number:>{len(str(len(steps)))}} {step['name']}"
            ): f"{step['counters'][FRAMEWORK][MAP_INPUT_RECORDS]:,}"
            for number, step in enumerate(steps, 1)
        }
    rows = [row for counts in groups.values() for row in counts.items()]
    left, right = (max(map(len, column)) for column in zip(*rows, strict=True))
    with suppress(OSError):  # the output is in place, so the run has not failed
        for group, counts in groups.items():
            click.secho(group, bold=True, err=True)
            for name in counts if group == FRAMEWORK else sorted(counts):
                line = f"  {name:<{left}}  {counts[name]:>{right}}"
                click.secho(line, dim=counts[name] == "0", err=True)


def _as_shown(text: str) -> str:
    return text if text.isprintable() else ascii(text)
