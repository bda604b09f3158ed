"""What kind of sort is wanted, and what that means for the keys and the shuffle."""

from collections.abc import Sequence
from typing import NamedTuple

from mrsort.errors import Error, quote
from mrsort.formats.base import Schema
from mrsort.keys.cells import Field
from mrsort.keys.codec import KeyCodec
from mrsort.shuffle.collector import Shuffle


class Request(NamedTuple):
    group_fields: int
    partial: bool
    top: int | None
    keep: str  # first or last, for one row a key
    counts: bool
    split: bool
    hive: bool
    merge: bool
    check: bool
    parts: int
    to_directory: bool
    keeps_bad_rows: bool
    has_asides: bool  # comment lines or a footer

    @property
    def one_row_a_key(self) -> bool:
        return bool(self.keep or self.counts)

    def refuse_conflicts(self, output: str) -> None:
        if self.top is not None and self.top < 1:
            raise Error(f"--top is {self.top}", remedy="give a number above 0")
        if self.keep not in ("", "first", "last"):
            raise Error(f"--keep is {quote(self.keep)}", remedy="give first or last")
        if self.keep and self.counts:
            raise Error(
                "--count already gives one row for each key", remedy="leave out -u and --keep"
            )
        if self.split and self.partial:
            raise Error(
                "--split and --partial are two ways to make files", remedy="give one of them"
            )
        if self.hive and (self.merge or not self.split):
            raise Error(
                "--hive is a way to name the files of --split",
                remedy="give it with --split, and without -m",
            )
        writes = output != "-" or self.to_directory or self.top or self.counts or self.merge
        if self.check and writes:
            raise Error(
                "-c only checks the order and writes nothing", remedy="give it just the keys and -u"
            )

    def codec(self, fields: Sequence[Field], schema: Schema) -> KeyCodec:
        """With no group of the user's, equal keys are the group wherever they must meet."""
        group_fields = self.group_fields
        if not group_fields and not self.top and (self.partial or self.one_row_a_key):
            group_fields = len(fields)
        return KeyCodec(
            fields,
            group_fields,
            spelled_fields=len(fields) if self.one_row_a_key else self.group_fields,
            bare_last=not (schema.is_lines or self.counts or self.split),
            bad_distinct=self.one_row_a_key,
        )

    def shuffle(self) -> Shuffle:
        # In one file, a group that is only written may be shared out among the workers.
        grouped = bool((self.group_fields and self.to_directory) or self.top or self.one_row_a_key)
        return Shuffle(self.parts, ranged=not self.partial, grouped=grouped)
