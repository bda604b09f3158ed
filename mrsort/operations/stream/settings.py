"""What Hadoop's properties and Java class names mean for a Streaming job."""

import os
import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from mrsort.operations.stream.java import java_class
from mrsort.operations.stream.keyspecs import KeyFields, KeySpec, parse_specs
from mrsort.operations.stream.properties import Properties
from mrsort.runtime.options import MAX_PARTS, checked_parts

REDUCES = "mapreduce.job.reduces"
COMPARATOR = "mapreduce.job.output.key.comparator.class"
COMPARATOR_OPTIONS = "mapreduce.partition.keycomparator.options"
PARTITIONER = "mapred.partitioner.class"
PARTITIONER_OPTIONS = "mapreduce.partition.keypartitioner.options"
FIELD_SEPARATOR = "mapreduce.map.output.key.field.separator"
OUTPUT_SEPARATOR = "mapreduce.output.textoutputformat.separator"
COMPRESS = "mapreduce.output.fileoutputformat.compress"
INPUT_FOLDERS = "mapreduce.input.fileinputformat.input.dir"
CODECS = {
    "DefaultCodec": "deflate",
    "DeflateCodec": "deflate",
    "GzipCodec": "gz",
    "BZip2Codec": "bz2",
    "ZStandardCodec": "zst",
}


def command_of(given: str | None, role: str, files: Mapping[str, str]) -> str:
    """The shell command for a mapper, combiner or reducer. Empty if it passes its lines through."""
    if not given:
        return ""
    # As in Hadoop, a program that is among the files is run from its link, however it was named.
    program = re.split(r"\s", given)[0]
    for alias, path in files.items():
        if program == alias or (
            "/" in program and os.path.abspath(program) == os.path.abspath(path)
        ):
            return shlex.quote(f"./{alias}") + given.removeprefix(program)
    if os.path.exists(given):
        return given
    if re.fullmatch(r"([a-z]\w*\.){2,}[A-Z][\w$]*", given):
        java_class(given, role, "IdentityMapper" if role == "mapper" else "IdentityReducer")
        return ""
    return given


class LineFormat(NamedTuple):
    """A line's key goes up to its `fields`th separator. With too few, it is the whole line."""

    separator: bytes = b"\t"
    fields: int = 1

    def split(self, text: bytes, joint: bytes) -> tuple[list[bytes], list[bytes]]:
        """The keys of whole lines, and the lines with `joint` between key and value."""
        lines, separator, fields = text.split(b"\n")[:-1], self.separator, self.fields
        keys, rejoined = [], []
        for line in lines:
            pieces = line.split(separator, fields)
            value = pieces.pop() if len(pieces) > fields else b""
            keys.append(key := separator.join(pieces))
            rejoined.append(b"%b%b%b\n" % (key, joint, value))
        return keys, rejoined


class Settings:
    def __init__(
        self, properties: Properties, partitioner: str | None, reducers: int | None
    ) -> None:
        self.properties = properties
        if reducers is None:
            reducers = properties.number(REDUCES, 1, maximum=MAX_PARTS)
        self.reducers = checked_parts(reducers, minimum=0)
        self.recursive = properties.boolean(f"{INPUT_FOLDERS}.recursive", default=False)
        self.skips_folders = properties.boolean(
            f"{INPUT_FOLDERS}.nonrecursive.ignore.subdirs", default=False
        )
        self.input_keeps_cr = properties.text("textinputformat.record.delimiter") == "\n"
        listed = (properties.text(name) for name in ("tmpfiles", "mapreduce.job.cache.files"))
        self.files = [file for files in listed if files for file in files.split(",")]
        self.map_lines, self.reduce_lines = (
            LineFormat(
                properties.separator(f"stream.{phase}.output.field.separator"),
                properties.number(f"stream.num.{phase}.output.key.fields", 1, minimum=1),
            )
            for phase in ("map", "reduce")
        )
        self.reduce_joint = properties.separator("stream.reduce.input.field.separator")
        self.output_joint = properties.separator(OUTPUT_SEPARATOR)
        self.order = self._order()
        self.partitioning = self._partitioning(partitioner or properties.text(PARTITIONER))
        self.compression = self._compression()
        self.forgives_exits = not properties.boolean(
            "stream.non.zero.exit.is.failure", default=True
        )
        self.reporter_prefix = properties.text("stream.stderr.reporter.prefix", "reporter:")

    def _order(self) -> KeyFields | None:
        known = ("KeyFieldBasedComparator", "Text$Comparator")
        if java_class(self.properties.text(COMPARATOR), "comparator", *known) != known[0]:
            return None
        order = self._key_fields(COMPARATOR_OPTIONS)
        return order if order.specs else None

    def _partitioning(self, partitioner: str) -> KeyFields | None:
        known = ("KeyFieldBasedPartitioner", "HashPartitioner")
        if java_class(partitioner, "partitioner", *known) != known[0]:
            return None
        fields = self._key_fields(PARTITIONER_OPTIONS)
        leading = self.properties.number("num.key.fields.for.partition", 0)
        return fields._replace(specs=[KeySpec(last_field=leading)]) if leading else fields

    def _key_fields(self, name: str) -> KeyFields:
        specs = parse_specs(self.properties.text(name), self.properties.spelling(name))
        return KeyFields(specs, self.properties.separator(FIELD_SEPARATOR))

    def _compression(self) -> str:
        if not self.properties.boolean(COMPRESS, default=False):
            return ""
        codec = self.properties.text(f"{COMPRESS}.codec")
        return CODECS[java_class(codec, "codec", *CODECS) or "DefaultCodec"]
