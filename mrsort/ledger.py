"""Proves that a run lost nothing. Figures that must agree are counted by different steps."""

from typing import Self

from mrsort.errors import Error

REMEDY = "check the disks and run again, and report it if it happens again"


class Ledger:
    """The bytes, rows and records that each step of a task, or of a run, has handled."""

    bytes_read = 0  # from the splits
    bytes_scanned = 0  # as rows and blank lines
    rows_read = 0
    rows_mapped = 0  # encoded as records, or given to a job or a command
    rows_skipped = 0  # as bad, into --rejects if there is one
    records_emitted = 0
    records_combined = 0  # what went into combiners, less what came out
    records_spilled = 0  # or given straight to a merge

    def merge(self, other: Self) -> None:
        for name, count in vars(other).items():
            setattr(self, name, getattr(self, name) + count)

    def check_maps(self, input_size: int | None) -> None:
        """Raises if the map phase lost anything. A pipe has no `input_size` to check."""
        if input_size is not None:
            _check(input_size, "bytes are in the inputs", self.bytes_read, "read")
        _check(self.bytes_read, "bytes were read", self.bytes_scanned, "in rows")
        used = self.rows_mapped + self.rows_skipped
        _check(self.rows_read, "rows were read", used, "mapped or skipped")
        self.check_spills()

    def check_spills(self) -> None:
        kept = self.records_spilled + self.records_combined
        _check(self.records_emitted, "records were emitted", kept, "spilled or combined")

    def check_reduces(self, records_merged: int) -> None:
        _check(self.records_spilled, "records were spilled", records_merged, "read back")


def _check(expected: int, what: str, found: int, outcome: str) -> None:
    if expected != found:
        raise Error(f"{expected:,} {what}, but {found:,} were {outcome}", remedy=REMEDY)
