"""A pass of its own over text that is to be converted, since any row may bear on the columns.

It finds all the members that JSON Lines have, and for each column a type that changes no cell.
"""

from collections.abc import Mapping, Sequence

from mrsort._kernel.convert import CellType
from mrsort.errors import Error, quote
from mrsort.formats.base import MAX_COLUMNS, Schema
from mrsort.formats.types import ColumnType, type_at
from mrsort.outputs.base import Output
from mrsort.runtime.engine import execute
from mrsort.runtime.options import RunOptions
from mrsort.runtime.plan import Plan, TaskContext
from mrsort.runtime.stats import Stats
from mrsort.shuffle.collector import Collector, Shuffle
from mrsort.tables.reader import SplitReader
from mrsort.tables.sources import Inputs, Source

Found = dict[int | str, ColumnType]  # as for `InputFormat.survey`


class _SurveyPlan(Plan[tuple[int, Found], None]):
    """Reads every cell of some sources. Sources with the same slot share one result."""

    name, shuffle = "survey", Shuffle(parts=0)

    def __init__(self, slots: Mapping[int, int], *, typed: bool) -> None:
        self.found: dict[int, Found] = {slot: {} for slot in slots.values()}
        self._slots, self._typed = slots, typed

    def map(
        self, reader: SplitReader, collector: Collector, context: TaskContext
    ) -> tuple[int, Found]:
        """Bad rows are left for the run itself to report."""
        source, found = reader.source, Found()
        columns = () if source.schema.is_open else source.schema.columns
        for batch in reader.batches(columns, context.budget.chunk):
            reader.mapped(batch.count)
            if faults := batch.faults():
                batch.leave_out(faults)
            source.format.survey(batch, found, typed=self._typed)
            _refuse_too_many(source.name, found)
        return self._slots[source.number], found

    def mapped(self, summary: tuple[int, Found]) -> None:
        slot, more = summary
        found = self.found[slot]
        found |= {
            name: found[name] | each if name in found else each for name, each in more.items()
        }
        _refuse_too_many("the input", found)


def _refuse_too_many(name: str, found: Found) -> None:
    if len(found) > MAX_COLUMNS:
        problem = f"{name}: its lines have more than {MAX_COLUMNS:,} different members"
        raise Error(problem, remedy="nest them in one, or only sort it as JSON Lines")


def survey(
    tables: Sequence[Sequence[Source]], inputs: Inputs, running: RunOptions, *, typed: bool
) -> None:
    """Gives each source a schema with the members and types that were found. The JSON Lines sources
    of one table all get the same members."""
    slots: dict[int, int] = {}
    for sources in tables:
        first_open = next((each.number for each in sources if each.schema.is_open), 0)
        slots |= {
            each.number: first_open if each.schema.is_open else each.number for each in sources
        }
    plan = _SurveyPlan(slots, typed=typed)
    sources = [inputs.sources[number] for number in sorted(slots)]
    some = inputs.only(list(sources), inputs.options._replace(rejects=""))
    stats = Stats(plan.name, running._replace(stats="", keep_temp=False), (), "-")
    execute(plan, some, Output(), stats)
    some.rewind()
    for source in sources:
        found = plan.found[slots[source.number]]
        if source.schema.is_open:
            inputs.change_schema(source, _with_members(source, found))
        else:
            inputs.change_schema(source, _with_types(source.schema, found, inputs.options.decimal))


def _with_members(source: Source, found: Found) -> Schema:
    schema, members = source.schema, {str(name): each for name, each in found.items()}
    for name in map(schema.names.__getitem__, schema.constants):
        if name in found:
            problem = f"{source.name}: only some lines have {quote(name)}, which its folder has too"
            raise Error(problem, remedy="name the files themselves")
    numbers = {name: at for at, name in enumerate(dict.fromkeys([*schema.names, *members]))}
    return schema._replace(
        names=tuple(numbers),
        order=(*map(numbers.__getitem__, members), *schema.constants),
        types={
            **schema.types,
            **{numbers[name]: each for name, each in members.items()},
            **{numbers[path]: type_at(path, members) for path in schema.paths if path in numbers},
        },
    )


def _with_types(schema: Schema, found: Found, decimal: str) -> Schema:
    """The schema with the types that were found. A column of cells like 1.234 stays text if the
    point may be a thousands separator."""

    def checked(each: ColumnType) -> ColumnType:
        is_in_doubt = not decimal and schema.separator == b";" and CellType.FLOAT not in each.cells
        if CellType.THOUSANDS in each.cells and (decimal == "," or is_in_doubt):
            return each._replace(cells=each.cells | CellType.TEXT)
        return each

    own = {column: checked(found.get(column, ColumnType())) for column in schema.columns}
    return schema._replace(
        types=own | {column: schema.types[column] for column in schema.constants}
    )
