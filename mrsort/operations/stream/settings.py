"""What Hadoop's properties and Java class names mean for a Streaming job."""

import os
import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from mrsort.errors import Error, quote
from mrsort.operations.stream.keyspecs import KeyFields, KeySpec, parse_specs

REDUCES = "mapreduce.job.reduces"
COMPARATOR = "mapreduce.job.output.key.comparator.class"
COMPARATOR_OPTIONS = "mapreduce.partition.keycomparator.options"
PARTITIONER = "mapred.partitioner.class"
PARTITIONER_OPTIONS = "mapreduce.partition.keypartitioner.options"
FIELD_SEPARATOR = "mapreduce.map.output.key.field.separator"
OUTPUT_SEPARATOR = "mapreduce.output.textoutputformat.separator"
NEW_NAMES = {
    "mapred.reduce.tasks": REDUCES,
    "mapred.output.key.comparator.class": COMPARATOR,
    "mapred.text.key.comparator.options": COMPARATOR_OPTIONS,
    "mapred.text.key.partitioner.options": PARTITIONER_OPTIONS,
    "map.output.key.field.separator": FIELD_SEPARATOR,
    "mapred.textoutputformat.separator": OUTPUT_SEPARATOR,
}


def java_class(name: str | None, role: str, *known: str) -> str:
    """The simple name of a Hadoop class that is among `known`, or nothing for no name."""
    package, _, simple = (name or "").rpartition(".")
    if name and (simple not in known or (package and not package.startswith("org.apache.hadoop"))):
        raise Error(
            f"the {role} {quote(name)} is a Java class that mrsort does not know; "
            f"use {' or '.join(known)}"
        )
    return simple


def command_of(given: str | None, role: str, files: Mapping[str, str]) -> str:
    """Nothing, for one that passes its lines through."""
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
    if given == "aggregate" or re.fullmatch(r"([a-z]\w*\.){2,}[A-Z][\w$]*", given):
        java_class(given, role, "IdentityMapper" if role == "mapper" else "IdentityReducer")
        return ""
    return given


def local_path(given: str) -> str:
    """Hadoop's command lines name files by URI too."""
    if os.path.lexists(given):
        return given
    if re.match(r"(?!file:///)[a-z][a-z0-9]*://", given):
        raise Error(f"{given}: mrsort reads and writes only mounted files; give a path")
    return re.sub(r"^file:(//)?", "", given)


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
        self, properties: Mapping[str, object], partitioner: str | None, reducers: int | None
    ) -> None:
        given = {name: str(value) for name, value in properties.items()}
        self.properties = given | {NEW_NAMES.get(name, name): text for name, text in given.items()}
        self.reducers = self._number(REDUCES, 1, least=0) if reducers is None else reducers
        self.map_lines, self.reduce_lines = (
            LineFormat(
                self._separator(f"stream.{phase}.output.field.separator"),
                self._number(f"stream.num.{phase}.output.key.fields", 1),
            )
            for phase in ("map", "reduce")
        )
        self.reduce_joint = self._separator("stream.reduce.input.field.separator")
        self.output_joint = self._separator(OUTPUT_SEPARATOR)
        self.order: KeyFields | None = None
        self.partitioning: KeyFields | None = None
        if java_class(self.properties.get(COMPARATOR), "comparator", "KeyFieldBasedComparator"):
            order = self._key_fields(COMPARATOR_OPTIONS)
            self.order = order if order.specs else None
        chosen = partitioner or self.properties.get(PARTITIONER)
        known = ("KeyFieldBasedPartitioner", "HashPartitioner")
        if java_class(chosen, "partitioner", *known) == known[0]:
            self.partitioning = self._key_fields(PARTITIONER_OPTIONS)
            if leading := self._number("num.key.fields.for.partition", 0, least=0):
                self.partitioning = self.partitioning._replace(specs=[KeySpec(last_field=leading)])

    def _number(self, name: str, default: int, least: int = 1) -> int:
        text = self.properties.get(name, str(default)).strip()
        if not re.fullmatch("[0-9]{1,9}", text) or int(text) < least:
            raise Error(f"{name} is {quote(text)}; give a whole number from {least}")
        return int(text)

    def _separator(self, name: str) -> bytes:
        return os.fsencode(self.properties.get(name, "").replace("\\t", "\t") or "\t")

    def _key_fields(self, name: str) -> KeyFields:
        specs = parse_specs(self.properties.get(name, ""), name)
        return KeyFields(specs, self._separator(FIELD_SEPARATOR))

    def environment(self) -> dict[str, str]:
        properties = self.properties | {REDUCES: str(self.reducers)}
        return {re.sub("[^A-Za-z0-9]", "_", name): text for name, text in properties.items()}
