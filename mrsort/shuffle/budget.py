from typing import NamedTuple

from mrsort.sizes import GB, KB, MB


class Budget(NamedTuple):
    """How one worker spends its share of `--memory`. It maps or merges, never both at once."""

    share: int
    max_block: int = 128 * KB
    max_run: int = GB  # of the buffer, before it is sorted and spilled

    @property
    def buffer(self) -> int:
        """For records waiting to be sorted, or for the blocks of a merge. Offsets are 32-bit."""
        return min(self.share * 5 // 8, GB)

    @property
    def chunk(self) -> int:
        """Of input, read and encoded at a time. It is meant to stay in the processor's cache."""
        return max(64, min(self.share // 32, 512 * KB))

    @property
    def batch(self) -> int:
        """Of input, for one call of `map_batch`, which must outweigh NumPy's cost for each call."""
        return max(64, min(self.share // 32, 2 * MB))

    @property
    def block(self) -> int:
        return max(128, min(self.share // 256, self.max_block))

    @property
    def samples(self) -> int:
        """For the sampled keys of a map task, or of all of them in the main process."""
        return max(4 * MB, self.share // 8)
