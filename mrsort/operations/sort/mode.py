"""The kind of sort that the options ask for, and what it means for keys, shuffle and output."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mrsort.errors import Error, quote
from mrsort.formats.base import Schema
from mrsort.keys.cells import Field
from mrsort.keys.codec import KeyCodec
from mrsort.operations.target import Target
from mrsort.outputs.base import Output
from mrsort.runtime.options import RunOptions
from mrsort.shuffle.collector import Shuffle


class SortMode(NamedTuple):
    group_fields: int
    partial: bool
    top: int | None
    keep: str  # first or last, to keep one row for each key
    counts: bool
    duplicates: bool
    keeps_order: bool
    seed: int | None  # under --shuffle
    split: bool
    hive: bool
    merge: bool
    check: bool
    parts: int
    to_directory: bool
    keeps_bad_rows: bool
    has_asides: bool  # comment lines or a footer

    @property
    def one_row_per_key(self) -> bool:
        return bool(self.keep or self.counts)

    @property
    def groups_equal_keys(self) -> bool:
        """Whether it matters which rows share a key, and not only what their order is."""
        return self.one_row_per_key or self.duplicates

    @property
    def drops_rows(self) -> bool:
        return self.groups_equal_keys or bool(self.top)

    def refuse_conflicts(self, output: str, *, has_keys: bool) -> None:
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
        if self.check and (writes or self.duplicates):
            raise Error(
                "-c only checks the order and writes nothing", remedy="give it just the keys and -u"
            )
        if self.keeps_order:
            self._refuse_beside("--keep-order", {"--split": self.split, "--partial": self.partial})
        if self.keeps_order and not self.drops_rows:
            raise Error(
                "--keep-order alone would change nothing",
                remedy="give it with -u, --duplicates or --top",
            )
        if self.seed is not None:
            self._refuse_beside("--shuffle", {"-u": self.keep, "--duplicates": self.duplicates})
        if self.seed is not None and not has_keys and (self.group_fields or self.partial):
            raise Error("--shuffle has no key to group by", remedy="give one with --group-by")

    def _refuse_beside(self, option: str, others: Mapping[str, object]) -> None:
        given = {"--count": self.counts, "-m": self.merge, "-c": self.check, **others}
        if other := next((name for name, value in given.items() if value), ""):
            raise Error(f"{option} does not go with {other}", remedy="pipe one sort into another")

    def open_output(self, target: Target, running: RunOptions) -> Output:
        if self.check:
            return Output()
        if not self.to_directory:
            return target.open(running)
        from mrsort.outputs.group_files import GroupFilesOutput, HiveOutput
        from mrsort.outputs.index import IndexedOutput

        kind = HiveOutput if self.hive else GroupFilesOutput if self.split else IndexedOutput
        option = "--split" if self.split else "--partial" if self.partial else "--reducers"
        return target.open_directory(kind, option, running)

    def codec(self, fields: Sequence[Field], schema: Schema) -> KeyCodec:
        """The keys' encoding. Without `--group-by`, the whole key is the group if equal keys must
        reach the same reducer."""
        group_fields = self.group_fields
        if not group_fields and not self.top and (self.partial or self.groups_equal_keys):
            group_fields = len(fields)
        return KeyCodec(
            fields,
            group_fields,
            spelled_fields=len(fields) if self.groups_equal_keys else self.group_fields,
            bare_last=not (schema.is_lines or self.counts or self.split or self.seed is not None),
            bad_distinct=self.groups_equal_keys,
            seed=self.seed,
            numbered=self.keeps_order,
        )

    def shuffle(self) -> Shuffle:
        # If all rows go to one file, a group may be divided among reduce tasks.
        grouped = bool(self.group_fields and self.to_directory) or self.drops_rows
        return Shuffle(self.parts, ranged=not self.partial, grouped=grouped)
