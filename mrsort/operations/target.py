"""Where the rows of a sort or a join go, and in which format."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from mrsort.errors import Error, quote
from mrsort.formats.claims import SUFFIXES
from mrsort.formats.output import TableFormat
from mrsort.formats.registry import NO_INPUT, output_format
from mrsort.outputs.base import Output
from mrsort.outputs.names import checked_compression, fitting_suffixes, refuse_other_format
from mrsort.runtime.options import RunOptions
from mrsort.storage.compression import compression_of, format_suffix
from mrsort.tables.row_table import RowTable
from mrsort.tables.sources import Inputs, Source

Format = Literal["csv", "tsv", "jsonl", "parquet"]
Compress = bool | Literal["gz", "bz2", "xz", "zst"]


class Target(NamedTuple):
    path: str
    inputs: Sequence[str]
    format: str  # if it was stated
    compression: str
    lines: bool

    @property
    def settings(self) -> tuple[object, ...]:
        """All but the paths."""
        return self.format, self.compression, self.lines

    @property
    def suffixes(self) -> set[str]:
        """Those that it may have, until the inputs have been opened."""
        fitting = fitting_suffixes(self.inputs, lines=self.lines)
        return fitting if self.lines else fitting | {*SUFFIXES, "json"}

    def choose_format(self, sources: Sequence[Source], inputs: Inputs) -> TableFormat:
        """For a table of those inputs. It has no columns yet."""
        first = sources[0] if sources else None
        formats = [source.format for source in sources] or [NO_INPUT]
        chosen = output_format(
            self._name(first, inputs), formats, first.encoding if first else "utf-8"
        )
        if format_suffix(self.path) == "json" and chosen.name != "jsonl" and first:
            fitting = fitting_suffixes(self.inputs, lines=self.lines)
            refuse_other_format(self.path, fitting, is_directory=self.path.endswith("/"))
        _warn_of_unused_options(inputs)
        if not chosen.has_footer:
            _warn_of_opaque_cells(inputs)
        return (chosen.compressed(self.compression) if self.compression else None) or chosen

    def _name(self, first: Source | None, inputs: Inputs) -> str:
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
    path: str, inputs: Sequence[str], format: str | None, compress: Compress, *, lines: bool = False
) -> Target:
    compression = checked_compression(compress)
    if format and format not in SUFFIXES.values():
        raise Error(f"--format is {quote(format)}", remedy="give csv, tsv, jsonl or parquet")
    if format and lines:
        raise Error("--lines never converts", remedy="leave out --format, or --lines")
    promised = SUFFIXES.get(format_suffix(path), format)
    if format and promised != format and {promised, format} != {"csv", "tsv"}:
        raise Error(f"{path}: its name says {promised}, and --format {format}", remedy="change one")
    return Target(path, inputs, format or "", compression, lines)


def complete_columns(
    tables: Sequence[RowTable],
    written: TableFormat,
    inputs: Inputs,
    running: RunOptions,
    *,
    rebuilds: bool,
) -> None:
    """Surveys the text whose rows need that to be written. They are all made from cells if the
    operation `rebuilds` them."""

    def to_survey(table: RowTable) -> list[Source]:
        sources = table.sources(inputs)
        keeps_lines = all(
            each.schema.is_open and table.keeps_rows(each, written) for each in sources
        )
        if keeps_lines and not rebuilds:
            return []
        texts = [each for each in sources if not each.format.is_columnar]
        return [each for each in texts if written.has_types or each.schema.is_open]

    wanted = list(map(to_survey, tables))
    if not any(wanted):
        return
    from mrsort.operations.survey import survey

    survey(wanted, inputs, running, typed=written.has_footer)
    for table, surveyed in zip(tables, wanted, strict=True):
        if table.first and surveyed:
            table.first = inputs.sources[table.first.number]
            for source in table.sources(inputs):
                table.match(source, inputs)


def _warn_of_unused_options(inputs: Inputs) -> None:
    options, sources = inputs.options.stated_for_text, inputs.sources
    if options and sources and all(each.format.dialect.is_json for each in sources):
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
