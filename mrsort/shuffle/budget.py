"""How a worker's memory is divided among buffers, chunks, blocks and samples."""

from typing import NamedTuple

from mrsort.sizes import GB, KB, MB

MAX_BORROWED = 32 * MB  # a resumed run may hold this much, even if its buffer is smaller


class Budget(NamedTuple):
    """How one worker spends its share of `--memory`. It maps or merges, never both at once."""

    share: int
    max_block: int = 128 * KB
    max_run: int = GB  # of the buffer, before it is sorted and spilled
    first_share: int = 0  # of the run that this one resumes

    @property
    def grain(self) -> int:
        """The share that chunks, batches and blocks are sized by. An output may show those sizes,
        so a run that resumes goes by the first run's share."""
        return self.first_share or self.share

    def resuming(self, first: "Budget") -> "Budget":
        """This share, cut up as `first` was, so that tasks write what they did before."""
        return first._replace(share=self.share, first_share=first.grain)

    def halved(self) -> "Budget":
        return self._replace(share=self.share // 2, first_share=self.first_share // 2)

    @property
    def buffer(self) -> int:
        """Bytes for unsorted records, or for a merge's blocks. Offsets in it have 32 bits."""
        return min(self.share * 5 // 8, GB)

    @property
    def run(self) -> int:
        """Bytes of records that are sorted and spilled together. Ranges are cut by the spills'
        keys, so a run that resumes makes the same spills, if that takes little extra memory."""
        first = Budget(self.grain).buffer
        return min(first, self.max_run, max(self.buffer, MAX_BORROWED))

    @property
    def chunk(self) -> int:
        """Bytes of input that are read and encoded at a time, to stay in the processor's cache."""
        return max(64, min(self.grain // 32, 512 * KB))

    @property
    def batch(self) -> int:
        """Bytes of input for one call of `map_batch`: enough to outweigh NumPy's cost per call."""
        return max(64, min(self.grain // 32, 2 * MB))

    @property
    def block(self) -> int:
        """Bytes of records in one block of a spill."""
        return max(128, min(self.grain // 256, self.max_block))

    @property
    def samples(self) -> int:
        """Bytes for the sampled keys of one map task, or of all tasks in the main process."""
        return max(4 * MB, self.grain // 8)
