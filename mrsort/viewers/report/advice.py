"""Sentences about what would make a job faster or surer, where the record shows something."""

from collections.abc import Iterator, Sequence

from mrsort import counters
from mrsort.errors import plural, quote
from mrsort.job_record import JobRecord, PartitionSize, StepRecord, TaskAttempt
from mrsort.sizes import MB, show_size

MANY_RECORDS = 100_000


def advice(job_record: JobRecord) -> Iterator[str]:
    if "error" in job_record:  # its figures are partial
        return
    if "steps" not in job_record:
        yield from _on_step(job_record, job_record, job_record["tasks"])
    else:
        for number, step in enumerate(job_record["steps"], 1):
            tasks = [task for task in job_record["tasks"] if task.get("step") == number]
            yield from (f"Step {number}: {each}" for each in _on_step(job_record, step, tasks))


def _on_step(
    job_record: JobRecord, step: StepRecord | JobRecord, tasks: list[TaskAttempt]
) -> Iterator[str]:
    counts = step["counters"][counters.FRAMEWORK]
    if failed := [task for task in tasks if "error" in task]:
        yield (
            f"{plural(len(failed), 'attempt')} failed and had to run again. "
            f"The first: {failed[0].get('error')}."
        )
    if (passes := max((task.get("merge_passes", 0) for task in tasks), default=0)) > 1:
        yield (
            f"The merge took {passes} passes over the spills. "
            f"More memory than {show_size(job_record['memory'])} (--memory) would save some."
        )
    groups, records = counts[counters.REDUCE_INPUT_GROUPS], counts[counters.REDUCE_INPUT_RECORDS]
    if not counts[counters.COMBINE_INPUT_RECORDS] and 0 < 100 * groups < records > MANY_RECORDS:
        yield (
            f"{records:,} records were shuffled for {plural(groups, 'group')}. "
            "If the reducer adds them up, a combiner would shrink them before they are spilled."
        )
    yield from _on_skew(step["partitions"])
    reduces = [task["end"] - task["start"] for task in tasks if task["kind"] == "reduce"]
    seconds = step["end"] - step["start"]
    if len(reduces) == 1 and job_record["workers"] > 1 and reduces[0] > max(1, seconds / 3):
        yield (
            f"One reducer ran for {reduces[0]:.1f} s while the other workers waited. "
            f"--reducers {job_record['workers']} would spread that work."
        )


def _on_skew(partitions: Sequence[PartitionSize]) -> Iterator[str]:
    sizes = [partition["bytes"] for partition in partitions]
    if len(sizes) < 2 or max(sizes) <= max(1.5 * sum(sizes) / len(sizes), MB / 16):
        return
    number = sizes.index(max(sizes))
    skew = (
        f"Partition {number} has {max(sizes) / sum(sizes):.0%} of the bytes, "
        f"though it is one of {len(sizes):,}."
    )
    if not (heavy := partitions[number].get("heavy_keys")):
        yield f"{skew} The sampled keys show no single one that causes that."
        return
    if not heavy[0]["key"]:
        yield f"{skew} There is no key to group by, so all the rows are one group."
        return
    share = heavy[0]["rows"] / partitions[number]["rows"]
    remedy = (
        "One key's records all go to one partition, so more reducers will not help."
        if share > 0.5
        else "Another number of reducers may spread its keys better."
    )
    key = show_key(heavy[0]["key"])
    yield f"{skew} The key {key} has about {share:.0%} of its records. {remedy}"


def show_key(fields: Sequence[str]) -> str:
    return ", ".join(quote(field) if field else "(missing)" for field in fields) or "(no key)"
