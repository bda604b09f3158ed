"""How large a Streaming job's splits are.

Each split starts the mapper anew, so one that skips a header loses a row for each split. Hence
no file is cut more finely than Hadoop would cut it, unless --split-size asks for that.
"""

import os

from mrsort.operations.stream.properties import Properties
from mrsort.runtime import sizing
from mrsort.runtime.options import RunOptions
from mrsort.runtime.plan import Plan
from mrsort.shuffle.budget import Budget
from mrsort.sizes import MB
from mrsort.tables.sources import Inputs

LOCAL_BLOCK = 32 * MB


def split_size(properties: Properties, plan: Plan, inputs: Inputs, options: RunOptions) -> int:
    minimum = _with_slop(properties.number("mapreduce.input.fileinputformat.split.minsize", 0))
    if options.split_size:
        return max(options.split_size, minimum)
    total, block = inputs.total_size(), properties.number("fs.local.block.size", LOCAL_BLOCK)
    maps = max(1, properties.number("mapreduce.job.maps", 1, minimum=-1))
    hadoops = _with_slop(block if total is None else min(block, total // maps))
    budget = Budget(options.memory // options.workers)
    return max(minimum, hadoops, sizing.split_size(plan, total, budget, options.workers, scale=1))


def keep_empty_files(inputs: Inputs) -> None:
    """Hadoop runs a mapper for each. They were opened as pipes, and an empty pipe has no split."""
    for source in inputs.sources:
        if source.size == 0 and not source.stamp and os.path.isfile(source.name):
            inputs.release(source)
            path = os.path.abspath(source.name)
            inputs.sources[source.number] = source._replace(path=path, direct=True)


def _with_slop(size: int) -> int:
    """Hadoop lets a file's last split be a tenth larger, and the engine has one size for all."""
    return size + size // 10
