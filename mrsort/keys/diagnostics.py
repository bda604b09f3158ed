"""The warnings about a key's cells, once they have all been counted."""

import re
from collections.abc import Iterator, Sequence

from mrsort._kernel import native as kernel
from mrsort.errors import quote
from mrsort.keys.cells import Field
from mrsort.keys.column_format import family_of, is_short_date, kind_of
from mrsort.keys.grammar import Key
from mrsort.keys.lookalikes import (
    format_like,
    looks_like_address,
    looks_like_amount,
    looks_like_date,
    looks_like_size,
    sorts_as_text,
    year_first_cell,
)
from mrsort.keys.profile import ColumnProfile, Example

STATED_AS = {"number": "num", "date": "date", "time": "time"}

ColumnWarning = tuple[str, str]  # a location and a message


def unread_words(column: str, words: Sequence[str]) -> str:
    """A warning if most of these words look like dates, amounts or sizes. Otherwise empty."""
    words = [word for word in words if not sorts_as_text(word)]
    for looks_like, noun, remedy in (
        (looks_like_date, "dates or times", "date=FORMAT"),
        (looks_like_amount, "amounts", "plain numbers"),
    ):
        alike = list(filter(looks_like, words))
        if 2 * len(alike) > len(words):
            if re.search("[\udc80-\udcff]", alike[0]):
                remedy = "the file's --encoding"
            return (
                f"{quote(column)} sorts as text, since {noun} such as {quote(alike[0])} "
                f"cannot be read; give {remedy}, or give the key :text"
            )
    sizes = list(filter(looks_like_size, words))
    if len(sizes) > 1 and 2 * len(sizes) > len(words):  # one alone may be a seat, or a firm
        problem = f"{quote(column)} sorts as text, though it has sizes such as {quote(sizes[0])}"
        return f"{problem}; give the key :size or :text"
    return ""


def column_warnings(
    field: Field, profile: ColumnProfile, short_dates: Sequence[str]
) -> Iterator[ColumnWarning]:
    """All of a column's warnings. `short_dates` are some of its dates with two-digit years."""
    actions = field.actions
    values = [
        each for each in profile.counts if family_of(each) and actions[each] < kernel.ACTION_TEXT
    ]
    if not field.key.type:
        yield from _mixed_kinds(field, profile, values)
        yield from _values_left_as_text(field, profile)
    if cell := profile.first(each for each in values if kind_of(each) == kernel.KIND_YEARLESS):
        yield (
            cell.location,
            f"dates in {quote(cell.column)}, such as {quote(cell.text)}, have no year, and are "
            "read as in one leap year, with January first; to say that this is meant, give the "
            "key a date=FORMAT, or give --date-format",
        )
    dates = list(filter(is_short_date, values))
    if cell := profile.first(dates):
        order, texts = field.column_format.order, [profile.examples[each].text for each in dates]
        if text := year_first_cell([*texts, *short_dates], order):
            as_read = "mdy" if order == "mdy" and "." not in text[:6] else "dmy"
            yield (
                cell.location,
                f"dates in {quote(cell.column)}, such as {quote(text)}, are read with the year "
                f"last, though it may be first; give the key date={format_like(text, 'ymd')} or "
                f"date={format_like(text, as_read)}, or give that format to --date-format",
            )


def _mixed_kinds(
    field: Field, profile: ColumnProfile, values: list[int]
) -> Iterator[ColumnWarning]:
    families = [each for each in STATED_AS if each in map(family_of, values)]
    if not families:
        return
    main = field.column_format.kind if field.column_format.kind in families else families[0]
    remedy = f"give the key :{STATED_AS[main]} or :text to say which it is"
    holds = f"holds both {main}s and"
    if cell := profile.first(profile.classes("text")):
        message = f"{quote(cell.column)} {holds} text, such as {quote(cell.text)}"
        message += ", and the text sorts last"
        if field.column_format.kind == "plain" and (value := profile.first(values)):
            message += f", after {quote(value.text)}"
        yield cell.location, f"{message}; {remedy}"
    if cell := profile.first(each for each in values if family_of(each) != main):
        kinds = ", then ".join(f"{each}s" for each in families)
        message = f"{quote(cell.column)} {holds} cells such as {quote(cell.text)}"
        yield cell.location, f"{message}, and sorts {kinds}; {remedy}"


def _values_left_as_text(field: Field, profile: ColumnProfile) -> Iterator[ColumnWarning]:
    word = profile.first(profile.classes("text"))
    if word and not any(map(str.isalpha, word.text)) and field.column_format.kind == "plain":
        return  # a column of versions, addresses or telephone numbers
    left = [
        each
        for each in profile.counts
        if family_of(each) in STATED_AS
        and field.actions[each] == kernel.ACTION_TEXT
        and not looks_like_address(profile.examples[each].text)
    ]
    if left:
        first = min(left, key=profile.examples.__getitem__)
        cell, family = profile.examples[first], family_of(first)
        yield (
            cell.location,
            f"{quote(cell.text)} in {quote(cell.column)} may be a {family}, but sorts as "
            f"text; give the key :{STATED_AS[family]} or :text to say which it is",
        )


def shared_marker(key: Key, left: ColumnProfile, right: ColumnProfile) -> Example | None:
    """The left's first marker of a missing cell, such as NA, that the right has too."""
    ignored = kernel.WEAK if key.nocase else 0
    on_right = {each | ignored for each in right.counts}
    markers = [each for each in left.counts if kind_of(each) == kernel.KIND_MARKER]
    return left.first(each for each in markers if each | ignored in on_right)
