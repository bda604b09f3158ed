"""Sentences about what would make a job faster or surer, where the record shows something."""

from collections.abc import Iterator

from mrsort import counters
from mrsort.errors import plural
from mrsort.job_record import JobRecord, StepRecord, TaskAttempt
from mrsort.sizes import MB, show_size

MANY_RECORDS = 100_000


def advice(job_record: JobRecord) -> Iterator[str]:
    if resumed := job_record.get("resumed"):
        steps, maps = plural(resumed["steps"], "step"), plural(resumed["maps"], "map task")
        reduces = plural(resumed["reduces"], "reduce task")
        yield (
            f"Earlier runs had finished {steps}, {maps} and {reduces}. "
            "The counters include that work, and the tasks do not."
        )
    if "error" in job_record:
        yield f"The run failed: {job_record['error']}."
    elif "steps" not in job_record:
        yield from _on_step(job_record, job_record, job_record["tasks"])
    else:
        for number, step in enumerate(job_record["steps"], 1):
            tasks = [task for task in job_record["tasks"] if task.get("step") == number]
            yield from (f"Step {number}: {each}" for each in _on_step(job_record, step, tasks))


def _on_step(job_record: JobRecord, step: StepRecord, tasks: list[TaskAttempt]) -> Iterator[str]:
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
    sizes = [partition["bytes"] for partition in step["partitions"]]
    if len(sizes) > 1 and max(sizes) > max(1.5 * sum(sizes) / len(sizes), MB / 16):
        yield (
            f"Partition {sizes.index(max(sizes))} has {max(sizes) / sum(sizes):.0%} of the data, "
            f"though it is one of {len(sizes):,}. A group is never divided, so this skew goes only "
            "with smaller groups or another partitioner."
        )
    reduces = [task["end"] - task["start"] for task in tasks if task["kind"] == "reduce"]
    seconds = step["end"] - step["start"]
    if len(reduces) == 1 and job_record["workers"] > 1 and reduces[0] > max(1, seconds / 3):
        yield (
            f"One reducer ran for {reduces[0]:.1f} s while the other workers waited. "
            f"--reducers {job_record['workers']} would share that out."
        )
