"""Infers how each typed column is read, so that the order of the rows plays no part.

The right column format is the one that a profile of all the cells gives, but taking that first
would cost a pass over the input. So the first rows give a guess, and more are read ahead only while
it is in doubt. The map tasks then take the full profile as they go. If that changes the action for
any cell that they met, the run starts again.

A job's code is not run twice, and a pipe cannot be read again beyond what is held of it. There the
guess stands, and a cell that contradicts it is a bad row.
"""

from collections.abc import Generator, Hashable, Iterable, Mapping
from contextlib import closing
from functools import partial

from mrsort.diagnostics import Diagnostics
from mrsort.errors import Error
from mrsort.formats.base import SAMPLE_ROWS, Sample
from mrsort.keys.cells import Field
from mrsort.keys.column_format import (
    ColumnFormat,
    fits,
)
from mrsort.keys.grammar import Key
from mrsort.keys.inference import (
    Doubt,
    Origin,
    Verdict,
    infer,
    is_doubtful,
    is_inferred,
    stated_field,
)
from mrsort.keys.profile import ColumnProfile
from mrsort.sizes import show_size
from mrsort.tables.decimal_mark import TableMark
from mrsort.tables.holding import MAX_HELD
from mrsort.tables.inferred_column import InferredColumn
from mrsort.tables.lookahead import Lookahead, profile_column
from mrsort.tables.sources import Inputs, Source

MAX_SAMPLED_FILES = 1000  # for a guess that the map tasks will check


class RereadError(Exception):
    """The column formats have been corrected, and the run must start again."""


class TypeInference:
    """The column formats of a run's fields. Call `declare` for each column, `add` for each source,
    and `guess`. The engine then calls `observe` for each map task, and `confirm`."""

    def __init__(self, inputs: Inputs, *, may_reread: bool) -> None:
        self.fields: list[Field] = []
        self.numbers: dict[Hashable, int] = {}  # of the fields, by identity
        self.inputs, self._may_reread = inputs, may_reread
        self._columns: dict[int, InferredColumn] = {}
        self._lookahead = Lookahead(inputs)
        self._table_mark = TableMark(self._lookahead, inputs)
        self._has_read_all, self._sampled = False, 0

    def declare(self, identity: Hashable, key: Key, date_format: str) -> int:
        """Adds a field if it is new. Returns its number, under which tasks report its profile."""
        if identity not in self.numbers:
            number = self.numbers[identity] = len(self.fields)
            options = self.inputs.options
            self.fields.append(stated_field(key, options.decimal, date_format, options.nulls))
            if is_inferred(key):
                self._columns[number] = InferredColumn(self.fields[number])
        return self.numbers[identity]

    def show_mark(self, number: int) -> None:
        """Notes that output is written with this field's decimal mark, which must be right too."""
        if number in self._columns:
            self._columns[number].shows_mark = True

    def add(self, source: Source, sample: Sample, positions: Mapping[int, int]) -> None:
        """Profiles a source's first rows. `positions` maps field numbers to its columns."""
        inferred = {number: at for number, at in positions.items() if number in self._columns}
        if not inferred:
            return
        for number, position in inferred.items():
            self._columns[number].positions[source.number] = position
        self._sampled += 1
        if self._may_reread and self._sampled > MAX_SAMPLED_FILES and source.stamp:
            return
        # With very many keys, the first rows of each are fewer.
        rows = min(SAMPLE_ROWS, max(20, 100_000 // len(inferred)))
        batch = sample.scan(inferred.values(), rows)
        for number in inferred:
            profile = self._columns[number].add_first_rows(source, batch)
            marks = {len(fits(each)) for each in profile.classes("number")}
            if 1 not in marks and (2 in marks or source.schema.separator == b";"):
                self._table_mark.add(source, sample)

    def guess(self) -> None:
        """Fills in `fields`. Raises if a column is ambiguous, and no cell resolves that."""
        if self._may_reread and self._columns:
            self.inputs.streams.hold_pipes(self.inputs.sources)
        min_doubt = Doubt.OPEN if self._may_reread else Doubt.ASSUMED
        verdicts = self._verdicts()

        def is_in_doubt(bytes_read: int) -> bool:
            doubt = max((verdict.doubt for verdict in verdicts.values()), default=Doubt.NONE)
            return doubt == Doubt.BLOCKING or (doubt >= min_doubt and bytes_read < MAX_HELD)

        if is_in_doubt(0):
            with closing(self._read_ahead()) as progress:
                for bytes_read in progress:
                    verdicts = self._verdicts()
                    if not is_in_doubt(bytes_read):
                        break
        self._adopt(self._verdicts(final=True) if self._has_read_all else verdicts)
        for number, column in self._columns.items():
            if column.unread_warning and self.fields[number].column_format.kind == "plain":
                self.inputs.diagnostics.add(f"unread key {number}", *column.unread_warning)

    def _read_ahead(self) -> Generator[int, None, None]:
        """Profiles every row. It yields the bytes read so far, each time that they double."""
        done = due = 0
        for source in self.inputs.sources:
            columns = [each for each in self._columns.values() if source.number in each.positions]
            readers = [column.stated.reader() for column in columns]
            positions = [column.positions[source.number] for column in columns]
            profiles = [ColumnProfile() for _ in columns]
            for batch in self._lookahead.batches(source, positions) if columns else ():
                for column, profile, reader in zip(columns, profiles, readers, strict=True):
                    profile_column(profile, source, batch, column.positions[source.number], reader)
                    column.ahead[source.number] = profile
                if (done := done + batch.input_size) >= due:
                    due = min(2 * done, done + MAX_HELD // 4)
                    yield done
        self._has_read_all = True

    def _verdicts(self, *, mapped: bool = False, final: bool = False) -> dict[int, Verdict]:
        def origin(number: int) -> Origin:
            source = self.inputs.sources[number]
            return Origin(number, source.name, source.schema.separator)

        min_doubt = Doubt.ASSUMED if self._may_reread else Doubt.BLOCKING
        table_mark = partial(self._table_mark.find, read_on_from=min_doubt if final else None)
        verdicts = {}
        for number, column in self._columns.items():
            profiles = column.mapped if mapped else column.ahead
            by_origin = {origin(source): profile for source, profile in sorted(profiles.items())}
            verdicts[number] = infer(column.stated, by_origin, table_mark)
        return verdicts

    def _adopt(self, verdicts: Mapping[int, Verdict]) -> bool:
        """Takes the verdicts' column formats. Returns whether any has changed."""
        self._refuse(verdicts.values())
        before = list(self.fields)
        for number, verdict in verdicts.items():
            self.fields[number] = self.fields[number]._replace(column_format=verdict.column_format)
            self._columns[number].verdict_warning = verdict.warning
        return self.fields != before

    def _refuse(self, verdicts: Iterable[Verdict]) -> None:
        if fault := next((verdict.fault for verdict in verdicts if verdict.fault), None):
            if self._lookahead.error:
                raise self._lookahead.error  # which may have hidden the deciding cell
            problem = fault.problem
            if self._lookahead.was_cut_short:
                problem += f", in the {show_size(MAX_HELD)} held of a pipe"
            raise Error(problem, remedy=fault.remedy)

    def _is_open_to_change(self) -> bool:
        return self._may_reread and not self._has_read_all and self.inputs.streams.can_rewind()

    def revise(self) -> bool:
        """Profiles all the cells now, if the run can restart. True if a column format changes."""
        if not self._columns or not self._is_open_to_change():
            return False
        for _ in self._read_ahead():
            pass
        return self._adopt(self._verdicts(final=True))

    def has_met_doubtful_cells(self) -> bool:
        """Whether the rows that are mapped might have another order under another column format."""
        return any(
            is_doubtful(cell_class, column.stated.key)
            for column in self._columns.values()
            for profile in column.mapped.values()
            for cell_class in profile.counts
        )

    def restore(self, column_formats: Iterable[ColumnFormat]) -> None:
        """Takes the column formats that an earlier run found from all the cells."""
        for number, column_format in enumerate(column_formats):
            self.fields[number] = self.fields[number]._replace(column_format=column_format)
        self._has_read_all = True

    def start_again(self) -> None:
        self.inputs.rewind()
        for column in self._columns.values():
            column.mapped = {}

    def observe(self, source: Source, profiles: Mapping[int, ColumnProfile]) -> None:
        """Adds a map task's profiles. Raises RereadError as soon as cells prove the guess wrong."""
        for number, profile in profiles.items():
            if column := self._columns.get(number):
                if column.mapped.setdefault(source.number, profile) is not profile:
                    column.mapped[source.number].merge(profile)
                if self.fields[number].has_misfits(profile.counts) and self.revise():
                    raise RereadError

    def confirm(self, diagnostics: Diagnostics) -> None:
        """Checks the guess against all the rows. Raises RereadError, or adds the warnings."""
        totals = {
            n: ColumnProfile.total(column.mapped.values()) for n, column in self._columns.items()
        }
        if self._may_reread:
            verdicts = self._verdicts(mapped=True, final=True)
            self._refuse(verdicts.values())
            if self._is_open_to_change() and self._differ(verdicts, totals):
                self._has_read_all = True
                self._adopt(verdicts)
                raise RereadError
            for number, verdict in verdicts.items():
                self._columns[number].verdict_warning = verdict.warning
        for number, column in self._columns.items():
            for at, warning in enumerate(column.warnings(self.fields[number], totals[number])):
                diagnostics.add(f"warning {at} of key {number}", *warning)

    def _differ(self, verdicts: Mapping[int, Verdict], totals: Mapping[int, ColumnProfile]) -> bool:
        """Whether the verdicts would change how any cell is read, or the mark that is written."""

        def effect(number: int, column_format: ColumnFormat) -> tuple[list[int], bool]:
            actions = self.fields[number]._replace(column_format=column_format).actions
            shows_comma = self._columns[number].shows_mark and column_format.decimal == ","
            return [actions[each] for each in totals[number].counts], shows_comma

        return any(
            effect(number, self.fields[number].column_format)
            != effect(number, verdict.column_format)
            for number, verdict in verdicts.items()
        )
