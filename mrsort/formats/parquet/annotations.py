"""The logical types that pyarrow reads as plain ones. They are put back in an output's footer.

The numbers of fields and types are those of `parquet.thrift`.
"""

from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import NamedTuple

from mrsort.formats.parquet.thrift import Struct, get_integer, read_struct

SCHEMA = 2  # of FileMetaData
TYPE, NUM_CHILDREN, CONVERTED_TYPE, LOGICAL_TYPE = 1, 5, 6, 10  # of SchemaElement
CONVERTED_TYPES = {4: "ENUM", 7: "TIME", 8: "TIME", 20: "BSON", 21: "INTERVAL"}
LOGICAL_TYPES = {4: "ENUM", 7: "TIME", 13: "BSON", 16: "VARIANT", 17: "GEOMETRY", 18: "GEOGRAPHY"}
OPAQUE = ("INTERVAL", "VARIANT")  # whose bytes mean little as text, and have no order


class Annotation(NamedTuple):
    name: str
    position: int  # among its column's groups and leaves
    element: Struct


def read_annotations(footer: bytes) -> list[list[Annotation]]:
    """The annotations of each column in a file's footer."""
    elements = read_struct(BytesIO(footer), {SCHEMA: {LOGICAL_TYPE: {}}}, last=SCHEMA)[SCHEMA][1]
    return [
        [Annotation(name, at, each) for at, each in enumerate(column) if (name := _name(each))]
        for column in _columns(elements)
    ]


def annotate(elements: list[Struct], annotations: Sequence[Sequence[Annotation]]) -> None:
    """Puts annotations back on a schema's elements, wherever the physical type is unchanged."""
    for column, own in zip(_columns(elements), annotations, strict=True):
        for _, position, source in own:
            target = column[position] if position < len(column) else {}
            if all(target.get(each) == source.get(each) for each in (TYPE, NUM_CHILDREN)):
                for number in (CONVERTED_TYPE, LOGICAL_TYPE):
                    target.pop(number, None)
                    target |= {number: source[number]} if number in source else {}


def _name(element: Struct) -> str | None:
    _, logical = element.get(LOGICAL_TYPE, (0, {}))
    converted = CONVERTED_TYPES.get(get_integer(element, CONVERTED_TYPE))
    return next(filter(None, map(LOGICAL_TYPES.get, logical)), converted)


def _columns(elements: list[Struct]) -> Iterator[list[Struct]]:
    column, left = list[Struct](), 1
    for element in elements[1:]:
        column.append(element)
        if not (left := left - 1 + get_integer(element, NUM_CHILDREN)):
            yield column
            column, left = [], 1
