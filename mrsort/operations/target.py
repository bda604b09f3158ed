"""The output of a table operation: where its rows go, and in which format."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from mrsort.errors import Error, quote
from mrsort.formats.claims import SUFFIXES
from mrsort.formats.options import File, as_path
from mrsort.formats.output import TableFormat
from mrsort.formats.registry import NO_INPUT, output_format
from mrsort.outputs.base import Output
from mrsort.outputs.names import (
    checked_compression,
    fitting_suffixes,
    has_no_path,
    refuse_other_format,
)
from mrsort.outputs.single import open_single
from mrsort.runtime.options import RunOptions, checked_parts
from mrsort.storage.compression import compression_of, format_suffix
from mrsort.tables.sources import Inputs, Source

if TYPE_CHECKING:
    from mrsort.outputs.directory import DirectoryOutput

Format = Literal["csv", "tsv", "jsonl", "parquet"]
Compress = bool | Literal["gz", "bz2", "xz", "zst"]


class Target(NamedTuple):
    """The caller's arguments about the output, checked."""

    path: str
    reducers: int | None  # None unless it was stated, which asks for a directory
    format: str  # empty unless it was stated
    compression: str
    lines: bool
    input_suffixes: set[str]  # that fit rows which keep their bytes

    @property
    def parts(self) -> int:
        return self.reducers or 1

    @property
    def is_directory(self) -> bool:
        return self.path.endswith("/") or self.reducers is not None

    @property
    def settings(self) -> tuple[object, ...]:
        """What must be the same for a run to resume."""
        return self.reducers, self.format, self.compression, self.lines

    @property
    def suffixes(self) -> set[str]:
        """The suffixes that its name may have, as far as is known before the inputs are opened."""
        return self.input_suffixes if self.lines else self.input_suffixes | {*SUFFIXES, "json"}

    def open(self, running: RunOptions) -> Output:
        if not self.is_directory:
            return open_single(self.path, self.suffixes, running.temp_dir)
        from mrsort.outputs.directory import DirectoryOutput

        return self.open_directory(DirectoryOutput, "--reducers", running)

    def open_directory(
        self, kind: "type[DirectoryOutput]", option: str, running: RunOptions
    ) -> Output:
        """`option` is the one that asked for a directory, for the error if there is no path."""
        if has_no_path(self.path):
            raise Error(f"{option} writes a directory", remedy="name it with -o")
        return kind(
            self.path,
            overwrite=running.overwrite,
            suffixes=self.suffixes,
            temp_dir=running.temp_dir,
        )

    def choose_format(self, sources: Sequence[Source], inputs: Inputs) -> TableFormat:
        """The output's format for a table of those sources. It has no columns yet."""
        first = sources[0] if sources else None
        formats = [source.format for source in sources] or [NO_INPUT]
        chosen = output_format(
            self._format_name(first, inputs), formats, first.encoding if first else "utf-8"
        )
        if format_suffix(self.path) == "json" and chosen.name != "jsonl" and first:
            refuse_other_format(
                self.path, self.input_suffixes, is_directory=self.path.endswith("/")
            )
        _warn_of_unused_options(inputs)
        if not chosen.has_footer:
            _warn_of_opaque_cells(inputs)
        return (chosen.compressed(self.compression) if self.compression else None) or chosen

    def _format_name(self, first: Source | None, inputs: Inputs) -> str:
        """The format that `--format` or the output's name asks for. Empty for the input's own."""
        suffix = format_suffix(self.path)
        if self.format or self.lines or not (promised := SUFFIXES.get(suffix, "")):
            return self.format
        if not first or first.format.name != "csv":
            return promised
        if promised == "tsv" and first.schema.separator != b"\t" and len(first.schema.names) > 1:
            problem = (
                f"its cells are separated by {quote(first.schema.separator)}, as the input's are"
            )
            inputs.diagnostics.add_once(self.path, f"{problem}; for tabs, give --format tsv")
        is_like_input = promised != "parquet" and suffix == format_suffix(first.name)
        return "" if promised in ("csv", "tsv") or is_like_input else promised

    def set_compression(self, output: Output, written: TableFormat) -> None:
        """Has `output` compress what it is given, unless the format does that itself."""
        named = "" if output.is_directory else compression_of(self.path)
        if written.has_footer and named:
            problem = f"{self.path}: {written.name} compresses itself"
            raise Error(problem, remedy=f"leave .{named} out of the name, and give --codec")
        if written.has_footer or not self.compression:
            return
        if not (
            output.is_directory or (output.is_stream and not named) or named == self.compression
        ):
            problem = f"{self.path}: its name would not say how it is compressed"
            raise Error(
                problem, remedy="end it in .gz, .bz2, .xz or .zst, which is enough for a file"
            )
        output.compression = self.compression


def checked_target(
    output: File | None,
    inputs: Iterable[str],
    reducers: int | None,
    format: str | None,
    compress: Compress,
    *,
    lines: bool = False,
) -> Target:
    path, compression = as_path(output), checked_compression(compress)
    checked_parts(reducers)
    if format and format not in (known := get_args(Format)):
        raise Error(f"--format is {quote(str(format))}", remedy=f"give one of {', '.join(known)}")
    if format and lines:
        raise Error("--lines never converts", remedy="leave out --format, or --lines")
    promised = SUFFIXES.get(format_suffix(path), format)
    if format and promised != format and {promised, format} != {"csv", "tsv"}:
        raise Error(f"{path}: its name says {promised}, and --format {format}", remedy="change one")
    input_suffixes = fitting_suffixes(inputs, lines=lines)
    return Target(path, reducers, format or "", compression, lines, input_suffixes)


def are_all_json(sources: Iterable[Source]) -> bool:
    """Whether their cells are all spelled as in JSON, as those of Parquet are too."""
    return all(source.format.dialect.is_json for source in sources)


def _warn_of_unused_options(inputs: Inputs) -> None:
    options, sources = inputs.options.stated_for_text, inputs.sources
    if options and sources and are_all_json(sources):
        problem = f"is read as {sources[0].format.name}, so {options[0]} has no effect"
        inputs.diagnostics.add_once(
            sources[0].name, f"{problem}; for text, give --input-format csv"
        )


def _warn_of_opaque_cells(inputs: Inputs) -> None:
    for source in inputs.sources:
        for column, each in source.schema.types.items():
            if (stored := each.stored) and stored.opaque:
                name = quote(source.schema.names[column])
                problem = f"{name} has the type {stored.opaque}, so its raw bytes are written"
                inputs.diagnostics.add("columns of such types", source.name, problem)
