from typing import NamedTuple

from mrsort.sizes import GB, KB, MB

MAX_BORROWED = 32 * MB


class Budget(NamedTuple):
    """How one worker spends its share of `--memory`. It maps or merges, never both at once."""

    share: int
    max_block: int = 128 * KB
    max_run: int = GB  # of the buffer, before it is sorted and spilled
    first_share: int = 0  # of the run that this one resumes

    @property
    def grain(self) -> int:
        """The share that the sizes of small things follow from, since an output may show them."""
        return self.first_share or self.share

    def resuming(self, first: "Budget") -> "Budget":
        return first._replace(share=self.share, first_share=first.grain)

    def halved(self) -> "Budget":
        return self._replace(share=self.share // 2, first_share=self.first_share // 2)

    @property
    def buffer(self) -> int:
        """For records waiting to be sorted, or for the blocks of a merge. Offsets are 32-bit."""
        return min(self.share * 5 // 8, GB)

    @property
    def run(self) -> int:
        """Of the records that are sorted and spilled together. Ranges are cut by the spills' keys,
        so a run that resumes makes the same spills if that takes little more than its buffer."""
        first = Budget(self.grain).buffer
        return min(first, self.max_run, max(self.buffer, MAX_BORROWED))

    @property
    def chunk(self) -> int:
        """Of input, read and encoded at a time. It is meant to stay in the processor's cache."""
        return max(64, min(self.grain // 32, 512 * KB))

    @property
    def batch(self) -> int:
        """Of input, for one call of `map_batch`, which must outweigh NumPy's cost for each call."""
        return max(64, min(self.grain // 32, 2 * MB))

    @property
    def block(self) -> int:
        return max(128, min(self.grain // 256, self.max_block))

    @property
    def samples(self) -> int:
        """For the sampled keys of a map task, or of all of them in the main process."""
        return max(4 * MB, self.grain // 8)
