"""What has been seen of one column whose format is inferred, and the warnings that follow."""

from collections.abc import Container, Iterator
from itertools import islice

from mrsort.formats.base import SAMPLE_ROWS, RowBatch
from mrsort.keys.cells import Field
from mrsort.keys.column_format import SPACES, WORD_WITH_DIGITS, is_short_date
from mrsort.keys.diagnostics import ColumnWarning, column_warnings, unread_words
from mrsort.keys.profile import ColumnProfile
from mrsort.tables.lookahead import profile_column
from mrsort.tables.sources import Source

MAX_SAMPLED_WORDS = 20
MAX_SHORT_DATES = 10 * SAMPLE_ROWS


class InferredColumn:
    """One column's profiles. `stated` has only what the user said of its format."""

    def __init__(self, stated: Field) -> None:
        self.stated = stated
        # Each of these three is keyed by the number of the source.
        self.positions: dict[int, int] = {}
        self.ahead: dict[int, ColumnProfile] = {}  # of the first rows, and those read ahead
        self.mapped: dict[int, ColumnProfile] = {}  # of the rows that map tasks have read
        self.unread_warning: ColumnWarning | None = None  # of words that look like values
        self.verdict_warning: ColumnWarning | None = None
        self.shows_mark = False  # output is written with its decimal mark
        self._short_dates: list[str] = []

    def add_first_rows(self, source: Source, batch: RowBatch) -> ColumnProfile:
        """Profiles a source's first rows, and keeps the cells that a warning may need."""
        position, profile = self.positions[source.number], ColumnProfile()
        self.ahead[source.number] = profile
        classes = profile_column(profile, source, batch, position, self.stated.reader())

        def distinct_cells(of_classes: Container[int]) -> Iterator[str]:
            cells = zip(batch.cells(position), classes, strict=True)
            found = dict.fromkeys(cell for cell, each in cells if each in of_classes)
            return (cell.decode(errors="surrogateescape").strip(SPACES) for cell in found)

        is_text = self._is_untyped_text(profile)
        if is_text and WORD_WITH_DIGITS in profile.counts and not self.unread_warning:
            words = list(islice(distinct_cells(profile.classes("text")), MAX_SAMPLED_WORDS))
            if message := unread_words(source.schema.name_of(position), words):
                self.unread_warning = (source.name, message)
        short = list(filter(is_short_date, profile.counts))
        if short and len(self._short_dates) < MAX_SHORT_DATES:
            self._short_dates += distinct_cells(short)
        return profile

    def warnings(self, field: Field, total: ColumnProfile) -> list[ColumnWarning]:
        """The column's warnings, given its final format and the profile of all its cells."""
        found = [self.verdict_warning, self._late_unread_warning(total)]
        return [*filter(None, found), *column_warnings(field, total, self._short_dates)]

    def _is_untyped_text(self, profile: ColumnProfile) -> bool:
        return not self.stated.key.type and profile.commonest_family() == "text"

    def _late_unread_warning(self, total: ColumnProfile) -> ColumnWarning | None:
        """Checks the first word with a digit, if the first rows had no such word to check."""
        word = total.examples.get(WORD_WITH_DIGITS)
        if not word or not self._is_untyped_text(total):
            return None
        if WORD_WITH_DIGITS in self.ahead.get(word.source, ColumnProfile()).counts:
            return None
        message = unread_words(word.column, [word.text])
        return (word.location, message) if message else None
