"""The properties that would change a job's result in a way that mrsort does not support."""

from collections.abc import Iterable
from typing import NamedTuple

from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error
from mrsort.operations.stream.java import simple_name
from mrsort.operations.stream.properties import Properties
from mrsort.operations.stream.settings import COMPARATOR_OPTIONS, PARTITIONER_OPTIONS, Settings


class Refusal(NamedTuple):
    remedy: str
    defaults: tuple[str, ...] = ()  # values that are accepted, ignoring case and a class's package


TEXT_ONLY = "commands read and write lines of text, so leave it out"
NO_JAVA = "there is no Java here, so leave it out"
NO_SKIPPING = "a task that keeps failing fails the run, so handle bad records in the command"
UNPACK = "unpack the archive, and give the folder to -files"
GROUPING = "let the command find its groups, and partition by them with KeyFieldBasedPartitioner"
KEY_TYPE = "keys and values are text, so sort by number with KeyFieldBasedComparator and -n"
FILTER = "filter the lines in the mapper"

REFUSALS = {
    # What is read
    "fs.defaultFS": Refusal("give local paths, or whole URLs", ("file:///", "file:/", "local")),
    "mapreduce.job.working.dir": Refusal("start mrsort in that folder"),
    "mapreduce.input.fileinputformat.inputdir": Refusal("give -input"),
    "mapreduce.input.pathFilter.class": Refusal("give -input a pattern"),
    "mapred.input.format.class": Refusal(TEXT_ONLY, ("TextInputFormat",)),
    "mapreduce.job.inputformat.class": Refusal(TEXT_ONLY, ("TextInputFormat",)),
    "stream.recordreader.class": Refusal(TEXT_ONLY),
    "textinputformat.record.delimiter": Refusal("put each record on a line first", ("\n",)),
    "mapreduce.input.linerecordreader.line.maxlength": Refusal(FILTER, ("2147483647",)),
    "stream.map.input.ignoreKey": Refusal("the mapper gets no offsets, so leave it out", ("true",)),
    # What runs
    "mapred.mapper.class": Refusal("give -mapper a command", ("IdentityMapper", "PipeMapper")),
    "mapreduce.job.map.class": Refusal("give -mapper a command", ("Mapper",)),
    "stream.map.streamprocessor": Refusal("give the command to -mapper"),
    "mapred.combiner.class": Refusal("give -combiner a command"),
    "mapreduce.job.combine.class": Refusal("give -combiner a command"),
    "stream.combine.streamprocessor": Refusal("give the command to -combiner"),
    "mapred.reducer.class": Refusal("give -reducer a command", ("IdentityReducer", "PipeReducer")),
    "mapreduce.job.reduce.class": Refusal("give -reducer a command", ("Reducer",)),
    "stream.reduce.streamprocessor": Refusal("give the command to -reducer"),
    "mapred.map.runner.class": Refusal(NO_JAVA, ("MapRunner", "PipeMapRunner")),
    "mapred.mapper.new-api": Refusal(NO_JAVA, ("false",)),
    "mapred.reducer.new-api": Refusal(NO_JAVA, ("false",)),
    "aggregator.descriptor.num": Refusal(NO_JAVA, ("0",)),
    "tmpjars": Refusal(NO_JAVA),
    "mapreduce.job.classpath.files": Refusal(NO_JAVA),
    "mapreduce.job.classpath.archives": Refusal(NO_JAVA),
    "tmparchives": Refusal(UNPACK),
    "mapreduce.job.cache.archives": Refusal(UNPACK),
    # What goes through the commands' pipes
    "stream.map.input": Refusal(TEXT_ONLY, ("text",)),
    "stream.map.output": Refusal(TEXT_ONLY, ("text",)),
    "stream.reduce.input": Refusal(TEXT_ONLY, ("text",)),
    "stream.reduce.output": Refusal(TEXT_ONLY, ("text",)),
    "stream.map.input.writer.class": Refusal(TEXT_ONLY, ("TextInputWriter",)),
    "stream.map.output.reader.class": Refusal(TEXT_ONLY, ("TextOutputReader",)),
    "stream.reduce.input.writer.class": Refusal(TEXT_ONLY, ("TextInputWriter",)),
    "stream.reduce.output.reader.class": Refusal(TEXT_ONLY, ("TextOutputReader",)),
    "stream.io.identifier.resolver.class": Refusal(TEXT_ONLY, ("IdentifierResolver",)),
    # The shuffle
    "mapreduce.job.partitioner.class": Refusal("give -partitioner", ("HashPartitioner",)),
    "mapreduce.job.output.group.comparator.class": Refusal(GROUPING),
    "mapreduce.job.combiner.group.comparator.class": Refusal(GROUPING),
    "mapreduce.map.output.key.class": Refusal(KEY_TYPE, ("Text",)),
    "mapreduce.map.output.value.class": Refusal(KEY_TYPE, ("Text",)),
    "mapreduce.job.output.key.class": Refusal(KEY_TYPE, ("Text", "LongWritable")),
    "mapreduce.job.output.value.class": Refusal(KEY_TYPE, ("Text",)),
    # Failures
    "mapreduce.job.skiprecords": Refusal(NO_SKIPPING, ("false",)),
    "mapreduce.map.skip.maxrecords": Refusal(NO_SKIPPING, ("0",)),
    "mapreduce.reduce.skip.maxgroups": Refusal(NO_SKIPPING, ("0",)),
    "mapreduce.map.failures.maxpercent": Refusal(NO_SKIPPING, ("0",)),
    "mapreduce.reduce.failures.maxpercent": Refusal(NO_SKIPPING, ("0",)),
    # What is written
    "mapred.output.format.class": Refusal("use text, or -lazyOutput", ("TextOutputFormat",)),
    "mapreduce.job.outputformat.class": Refusal("use text, or -lazyOutput", ("TextOutputFormat",)),
    "mapreduce.output.lazyoutputformat.outputformat": Refusal("give -lazyOutput in its place"),
    "mapred.output.committer.class": Refusal(NO_JAVA, ("FileOutputCommitter",)),
    "mapreduce.fileoutputcommitter.marksuccessfuljobs": Refusal(
        "remove _SUCCESS after the run", ("true",)
    ),
}

# These look as if they would change the result, but Streaming's classes never read them.
IGNORED_BY_HADOOP = {
    "mapreduce.output.basename": "part",
    "mapreduce.input.lineinputformat.linespermap": "1",
    "aggregate.max.num.unique.values": "9223372036854775807",
}


def refuse_unsupported(properties: Properties) -> None:
    for name, (remedy, defaults) in REFUSALS.items():
        if value := properties.text(name):
            plain = simple_name(value.strip(" ")).lower()
            if plain not in map(str.lower, defaults):
                spelled = properties.spelling(name)
                raise Error(f"{spelled} is {value!r}, which mrsort does not support", remedy=remedy)


def warn_of_ignored(
    settings: Settings, commands: Iterable[str | None], diagnostics: Diagnostics
) -> None:
    """`commands` are the combiner and the reducer, as they were given."""
    properties = settings.properties
    if not settings.reducers and any(commands):
        diagnostics.add_once(
            "the job", "is map-only, so no combiner or reducer runs; leave them out"
        )
    for name, role, is_used in (
        (COMPARATOR_OPTIONS, "comparator", settings.order),
        (PARTITIONER_OPTIONS, "partitioner", settings.partitioning),
    ):
        if properties.text(name) and not is_used:
            remedy = f"name KeyFieldBased{role.title()} as the {role}"
            diagnostics.add_once(
                properties.spelling(name), f"has no effect, as in Hadoop; {remedy}"
            )
    for name, default in IGNORED_BY_HADOOP.items():
        if properties.text(name, default) != default:
            message = "has no effect, as in Hadoop Streaming; leave it out"
            diagnostics.add(name, properties.spelling(name), message)
