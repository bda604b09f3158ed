"""What pandas, Spark and GeoParquet say of a file's columns, which must stay true of an output."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

Metadata = Mapping[bytes, bytes]
PANDAS, SPARK, GEO = b"pandas", b"org.apache.spark.sql.parquet.row.metadata", b"geo"
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class Geometry(NamedTuple):
    """GeoParquet's metadata for one column."""

    entry: dict[str, Any]  # the whole file's `geo` entry
    column: dict[str, Any]

    def joined(self, other: "Geometry | None") -> "Geometry":
        """The metadata for both columns, without the bounds and types that hold only for one."""
        if other is None or other.column == self.column:
            return self
        column = {name: value for name, value in self.column.items() if name != "bbox"}
        return self._replace(column=column | {"geometry_types": []})


def with_index_as_columns(
    metadata: Metadata, names: Collection[str], rows: int
) -> tuple[Metadata, dict[str, range]]:
    """Turns pandas' range indexes into columns, and returns the new metadata and the ranges. pandas
    stores only a range's ends, but one that is named, or is one of several levels, is data."""
    found = {}

    def take_ranges(pandas: Any) -> Any:
        levels = pandas["index_columns"]
        for at, level in enumerate(levels):
            if isinstance(level, str) or (level["name"] is None and len(levels) == 1):
                continue
            name, values = level["name"], range(level["start"], level["stop"], level["step"])
            if len(values) == rows:
                is_free = isinstance(name, str) and name not in names
                field = levels[at] = name if is_free else f"__index_level_{at}__"
                column = {"name": name, "field_name": field, "metadata": None}
                pandas["columns"].append(column | {"pandas_type": "int64", "numpy_type": "int64"})
                found[field] = values
        return pandas

    return _edited(metadata, PANDAS, take_ranges), found


def geometries(metadata: Metadata) -> dict[str, Geometry]:
    """The geometry columns, by name."""
    try:
        entry = json.loads(metadata[GEO])
        return {name: Geometry(entry, {**column}) for name, column in entry["columns"].items()}
    except MALFORMED:
        return {}


def with_geometries(metadata: Metadata, columns: Mapping[str, Geometry]) -> Metadata:
    """Adds a `geo` entry. Some readers know a geometry only by it, so even a join keeps it."""
    if not columns:
        return metadata
    entry = next(iter(columns.values())).entry
    entry = entry | {"columns": {name: each.column for name, each in columns.items()}}
    if entry.get("primary_column") not in list(columns):
        entry["primary_column"] = next(iter(columns))
    return _edited({GEO: b"{}", **metadata}, GEO, lambda _: entry)


def for_columns(metadata: Metadata, names: Sequence[str]) -> Metadata:
    """Fits the metadata to the output's columns, which Hive's folders can add or take away."""
    metadata = _edited(metadata, PANDAS, partial(_pandas_with_only, set(names)))
    return _edited(metadata, SPARK, partial(_spark_if_of, list(names)))


def _pandas_with_only(names: set[str], pandas: Any) -> Any:
    columns = [each for each in pandas["columns"] if each.get("field_name", each["name"]) in names]
    index = [each for each in pandas["index_columns"] if isinstance(each, dict) or each in names]
    return pandas | {"columns": columns, "index_columns": index}


def _spark_if_of(names: list[str], schema: Any) -> Any:
    """Drops Spark's schema unless it lists exactly these columns, since Spark reads no others."""
    return schema if [field["name"] for field in schema["fields"]] == names else None


def _edited(metadata: Metadata, key: bytes, edit: Callable[[Any], Any]) -> Metadata:
    """Applies `edit` to a JSON entry, and removes the entry if that returns None. An absent or
    malformed entry stays as it is."""
    try:
        before, after = json.loads(metadata[key]), edit(json.loads(metadata[key]))
    except MALFORMED:
        return metadata
    if after is None:
        return {name: value for name, value in metadata.items() if name != key}
    return metadata if after == before else {**metadata, key: json.dumps(after).encode()}
