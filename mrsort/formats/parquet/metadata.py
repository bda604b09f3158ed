"""What pandas, Spark and GeoParquet say of a file's columns, which must stay true of an output."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any

Metadata = Mapping[bytes, bytes]
PANDAS, SPARK, GEO = b"pandas", b"org.apache.spark.sql.parquet.row.metadata", b"geo"


def with_index_as_column(
    metadata: Metadata, names: Collection[str], rows: int
) -> tuple[Metadata, dict[str, range]]:
    """pandas stores an index that counts up by its ends alone. One with a name belongs to the rows,
    so it is returned as a column."""
    found = {}

    def take_index(pandas: Any) -> Any:
        (index,) = pandas["index_columns"]
        name, values = index["name"], range(index["start"], index["stop"], index["step"])
        if not isinstance(name, str) or name in names or len(values) != rows:
            return pandas
        column = {"name": name, "field_name": name, "metadata": None}
        pandas["columns"].append(column | {"pandas_type": "int64", "numpy_type": "int64"})
        found[name] = values
        return pandas | {"index_columns": [name]}

    return _edited(metadata, PANDAS, take_index), found


def for_files(first: Metadata, others: Sequence[Metadata]) -> Metadata:
    """Without the bounds that hold only for the first."""

    def unbounded(geo: Any) -> Any:
        for column in geo["columns"].values():
            column.pop("bbox", None)
            column["geometry_types"] = []
        return geo

    is_shared = all(other.get(GEO) == first.get(GEO) for other in others)
    return first if is_shared else _edited(first, GEO, unbounded)


def for_columns(metadata: Metadata, names: Sequence[str]) -> Metadata:
    """Hive's folders add columns, or take them away."""
    metadata = _edited(metadata, PANDAS, partial(_pandas_with_only, set(names)))
    return _edited(metadata, SPARK, partial(_spark_if_of, list(names)))


def _pandas_with_only(names: set[str], pandas: Any) -> Any:
    columns = [each for each in pandas["columns"] if each.get("field_name", each["name"]) in names]
    index = [each for each in pandas["index_columns"] if isinstance(each, dict) or each in names]
    return pandas | {"columns": columns, "index_columns": index}


def _spark_if_of(names: list[str], schema: Any) -> Any:
    """Spark would see only the columns that it lists."""
    return schema if [field["name"] for field in schema["fields"]] == names else None


def _edited(metadata: Metadata, key: bytes, edit: Callable[[Any], Any]) -> Metadata:
    """An entry that is absent, or has another form, stays as it is. None removes it."""
    try:
        before, after = json.loads(metadata[key]), edit(json.loads(metadata[key]))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return metadata
    if after is None:
        return {name: value for name, value in metadata.items() if name != key}
    return metadata if after == before else {**metadata, key: json.dumps(after).encode()}
