"""Describes a spill or an index in lines of text. It checks every checksum on the way."""

import os
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import msgpack

from mrsort.errors import DamagedSpillError, Error, plural, quote, unreadable
from mrsort.keys.cells import Field
from mrsort.outputs import index
from mrsort.outputs.fragments import KeyCells
from mrsort.outputs.index_reader import IndexReader
from mrsort.shuffle import spill
from mrsort.sizes import show_size
from mrsort.storage.base import Store
from mrsort.storage.listing import refuse_incomplete
from mrsort.storage.paths import checked_path, store_of


def describe(path: str, records: int) -> Iterator[str]:
    store = store_of(path := checked_path(path))
    refuse_incomplete(path)
    if store.kind(path) == "folder":
        path = os.path.join(path, index.INDEX)
    try:
        with store.open(path) as file:
            start = file.read(0, 64)
    except OSError as cause:
        raise unreadable(path, cause) from None
    for kind, describer in (("spill", _describe_spill), ("index", _describe_index)):
        if start[1:].startswith(msgpack.packb("mrsort") + msgpack.packb(kind)):
            return describer(store, path, records)
    raise Error(
        f"{path}: is not a spill or an index", remedy=f"give a .spill file or an {index.INDEX}"
    )


def _describe_spill(store: Store, path: str, count_shown: int) -> Iterator[str]:
    with store.open(path) as file:
        size = file.size()
    whole = spill.Spill(path, size, records=0, largest_block=size)
    counts, sizes, first = Counter[int](), Counter[int](), list[str]()
    try:
        found = spill.read_index(store, path)
        for partition, (start, stop) in zip(
            found.partitions, pairwise(found.offsets), strict=False
        ):
            block = spill.read_block(store, whole, start)
            counts[partition] += block.measure().records
            sizes[partition] += stop - start
            limit = count_shown - len(first)
            keys, values = block.keys(limit=limit), block.values(limit=limit)
            first += [
                f"  key {k[:32].hex()}  value {quote(v)}" for k, v in zip(keys, values, strict=True)
            ]
    except (ValueError, TypeError, OverflowError):
        raise DamagedSpillError(path, "is malformed") from None
    version = msgpack.unpackb(spill.HEADER)["format"]
    blocks = plural(len(found.partitions), "block")
    records = plural(counts.total(), "record")
    yield f"spill, format {version}: {records} in {blocks}, {show_size(size)}"
    for partition, count in counts.items():
        yield f"partition {partition}: {plural(count, 'record')}, {show_size(sizes[partition])}"
    yield "first records:"
    yield from first


def _describe_index(store: Store, path: str, count_shown: int) -> Iterator[str]:
    found = IndexReader(store, path)
    found.check()
    sorting, files = found.sorting, found.files
    order = "partial" if sorting.partial else "total"
    yield f"index, format {found.version}: {order} order, {plural(len(files), 'file')}"
    yield f"header: {quote(sorting.format.header)}"
    for field in sorting.fields:
        yield f"key {quote(field.key.column)}: {_describe_field(field)}"
    for name, (size, _, blocks) in files.items():
        yield f"partition {quote(name)}: {plural(blocks, 'block')}, {show_size(size)}"
    yield "first blocks:"
    for entry in map(found.__getitem__, range(min(count_shown, len(found)))):
        first, last = map(_describe_cells, (entry.first, entry.last))
        yield f"  {quote(entry.file)} at byte {entry.offset:,}: {first} to {last}"


def _describe_cells(cells: KeyCells) -> str:
    return "the end" if cells is None else ", ".join(map(quote, cells)) or "a long key"


def _describe_field(field: Field) -> str:
    key, column_format = field
    words = [
        key.type or f"untyped, read as {column_format.kind}",
        "descending" if key.descending else "",
        "ignoring case" if key.nocase else "",
        "missing first" if key.nulls_first else "",
        column_format.date_format or column_format.order,
        "decimal comma" if column_format.decimal == "," else "",
        f"{quote(key.locale)} by ICU {quote(column_format.icu_version)}" if key.locale else "",
        plural(len(key.listed), "listed value") if key.listed else "",
        *(f"{quote(text)} is missing" for text in column_format.nulls),
    ]
    return ", ".join(filter(None, words))
