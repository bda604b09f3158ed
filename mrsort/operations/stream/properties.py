"""Hadoop's job properties: their old and new names, and how their values are spelled."""

import os
import re
from collections.abc import Mapping

from mrsort.errors import Error, quote

MAX_LONG = 2**63 - 1
MAX_SUBSTITUTIONS = 20

OLD_NAMES = {
    "fs.defaultFS": "fs.default.name",
    "mapreduce.input.fileinputformat.input.dir.recursive": "mapred.input.dir.recursive",
    "mapreduce.input.fileinputformat.inputdir": "mapred.input.dir",
    "mapreduce.input.fileinputformat.split.maxsize": "mapred.max.split.size",
    "mapreduce.input.fileinputformat.split.minsize": "mapred.min.split.size",
    "mapreduce.input.lineinputformat.linespermap": "mapred.line.input.format.linespermap",
    "mapreduce.input.linerecordreader.line.maxlength": "mapred.linerecordreader.maxlength",
    "mapreduce.input.pathFilter.class": "mapred.input.pathFilter.class",
    "mapreduce.job.cache.archives": "mapred.cache.archives",
    "mapreduce.job.cache.files": "mapred.cache.files",
    "mapreduce.job.classpath.archives": "mapred.job.classpath.archives",
    "mapreduce.job.classpath.files": "mapred.job.classpath.files",
    "mapreduce.job.combine.class": "mapreduce.combine.class",
    "mapreduce.job.id": "mapred.job.id",
    "mapreduce.job.inputformat.class": "mapreduce.inputformat.class",
    "mapreduce.job.map.class": "mapreduce.map.class",
    "mapreduce.job.maps": "mapred.map.tasks",
    "mapreduce.job.name": "mapred.job.name",
    "mapreduce.job.output.group.comparator.class": "mapred.output.value.groupfn.class",
    "mapreduce.job.output.key.class": "mapred.output.key.class",
    "mapreduce.job.output.key.comparator.class": "mapred.output.key.comparator.class",
    "mapreduce.job.output.value.class": "mapred.output.value.class",
    "mapreduce.job.outputformat.class": "mapreduce.outputformat.class",
    "mapreduce.job.partitioner.class": "mapreduce.partitioner.class",
    "mapreduce.job.queuename": "mapred.job.queue.name",
    "mapreduce.job.reduce.class": "mapreduce.reduce.class",
    "mapreduce.job.reduces": "mapred.reduce.tasks",
    "mapreduce.job.skiprecords": "mapred.skip.on",
    "mapreduce.job.working.dir": "mapred.working.dir",
    "mapreduce.map.env": "mapred.map.child.env",
    "mapreduce.map.failures.maxpercent": "mapred.max.map.failures.percent",
    "mapreduce.map.input.file": "map.input.file",
    "mapreduce.map.input.length": "map.input.length",
    "mapreduce.map.input.start": "map.input.start",
    "mapreduce.map.output.key.class": "mapred.mapoutput.key.class",
    "mapreduce.map.output.key.field.separator": "map.output.key.field.separator",
    "mapreduce.map.output.value.class": "mapred.mapoutput.value.class",
    "mapreduce.map.skip.maxrecords": "mapred.skip.map.max.skip.records",
    "mapreduce.output.fileoutputformat.compress": "mapred.output.compress",
    "mapreduce.output.fileoutputformat.compress.codec": "mapred.output.compression.codec",
    "mapreduce.output.fileoutputformat.outputdir": "mapred.output.dir",
    "mapreduce.output.lazyoutputformat.outputformat": "mapred.lazy.output.format",
    "mapreduce.output.textoutputformat.separator": "mapred.textoutputformat.separator",
    "mapreduce.partition.keycomparator.options": "mapred.text.key.comparator.options",
    "mapreduce.partition.keypartitioner.options": "mapred.text.key.partitioner.options",
    "mapreduce.reduce.env": "mapred.reduce.child.env",
    "mapreduce.reduce.failures.maxpercent": "mapred.max.reduce.failures.percent",
    "mapreduce.reduce.skip.maxgroups": "mapred.skip.reduce.max.skip.groups",
    "mapreduce.task.attempt.id": "mapred.task.id",
    "mapreduce.task.id": "mapred.tip.id",
    "mapreduce.task.ismap": "mapred.task.is.map",
    "mapreduce.task.partition": "mapred.task.partition",
    "mapreduce.task.timeout": "mapred.task.timeout",
}
NEW_NAMES = {old: new for new, old in OLD_NAMES.items()}


class Properties:
    """A job's properties, by their new names. As in Hadoop, an empty one counts as not set."""

    def __init__(self, given: Mapping[str, object]) -> None:
        self._spellings = {NEW_NAMES.get(name, name): name for name in given}
        self.values = {name: str(given[spelled]) for name, spelled in self._spellings.items()}
        self.values = {name: self._substituted(text) for name, text in self.values.items()}

    def _substituted(self, text: str) -> str:
        """`${name}` stands for another property, if there is one of that name."""

        def value_of(match: re.Match[str]) -> str:
            return self.values.get(NEW_NAMES.get(match[1], match[1]), match[0])

        for _ in range(MAX_SUBSTITUTIONS):
            text = re.sub(r"\$\{([^${} ]+)\}", value_of, text)
        return text

    def spelling(self, name: str) -> str:
        """The name that the user gave it, for a message."""
        return self._spellings.get(name, name)

    def text(self, name: str, default: str = "") -> str:
        return self.values.get(name) or default

    def separator(self, name: str) -> bytes:
        return os.fsencode(self.text(name, "\t").replace("\\t", "\t"))

    def number(self, name: str, default: int, minimum: int = 0, maximum: int = MAX_LONG) -> int:
        text = self.text(name, str(default)).strip()
        if re.fullmatch("0[xX][0-9a-fA-F]{1,16}", text):
            text = str(int(text, 16))
        if not re.fullmatch("[-+]?[0-9]{1,19}", text) or not minimum <= int(text) <= maximum:
            limit = f" to {maximum:,}" if maximum < MAX_LONG else ""
            raise self._invalid(name, f"a whole number from {minimum}{limit}")
        return int(text)

    def boolean(self, name: str, *, default: bool) -> bool:
        text = self.text(name, str(default)).strip().lower()
        # Hadoop takes any other word for the default, which is right only if it meant that.
        if text in (("1", "yes", "on") if default else ("0", "no", "off")):
            return default
        if text not in ("true", "false"):
            raise self._invalid(name, "true or false")
        return text == "true"

    def _invalid(self, name: str, expected: str) -> Error:
        return Error(
            f"{self.spelling(name)} is {quote(self.values[name])}", remedy=f"give {expected}"
        )
