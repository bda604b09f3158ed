"""How large a Streaming job's splits are.

Each split starts the mapper anew, so one that skips a header loses a row for each split. Hence
no file is cut more finely than Hadoop would cut it, unless --split-size asks for that.
"""

from mrsort.operations.stream.properties import Properties
from mrsort.runtime.options import RunOptions
from mrsort.sizes import MB

LOCAL_BLOCK = 32 * MB


def min_split_size(properties: Properties, total: int | None, options: RunOptions) -> int:
    """`total` is the size of the inputs, if that is known."""
    minimum = properties.number("mapreduce.input.fileinputformat.split.minsize", 0)
    if options.split_size:
        return _with_slop(minimum)
    block = properties.number("fs.local.block.size", LOCAL_BLOCK)
    maps = max(1, properties.number("mapreduce.job.maps", 1, minimum=-1))
    return _with_slop(max(minimum, block if total is None else min(block, total // maps)))


def _with_slop(size: int) -> int:
    """Hadoop lets a file's last split be a tenth larger, and the engine has one size for all."""
    return size + size // 10
