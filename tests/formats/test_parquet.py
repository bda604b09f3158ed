"""Parquet, against pyarrow's own reading and sorting."""

import datetime as dt
import io
import os
import sys
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import mrsort


def whole_numbers(kind, bits=None):
    bits = bits or kind.bit_width
    low, high = (
        (0, 2**bits)
        if pa.types.is_unsigned_integer(kind)
        else (-(2 ** (bits - 1)), 2 ** (bits - 1))
    )
    return st.integers(low, high - 1) | st.sampled_from([low, high - 1, 1])


TEXTS = st.text('ab é"\\\0\n10', max_size=4) | st.sampled_from(["NA", "x" * 200])
INTEGERS = [pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint8(), pa.uint32(), pa.uint64()]
MOMENTS = [pa.date32(), pa.timestamp("ms"), pa.timestamp("ns", "Asia/Seoul"), pa.duration("us")]
# The values of each type, which Python puts in that type's order.
LEAVES = {
    **{kind: whole_numbers(kind) for kind in INTEGERS + MOMENTS},
    pa.bool_(): st.booleans(),
    pa.float32(): st.floats(width=32),
    pa.float64(): st.floats(),
    pa.time64("ns"): st.integers(0, 86400 * 10**9 - 1),
    pa.decimal128(38, 10): st.integers(1 - 10**38, 10**38 - 1).map(lambda n: Decimal(f"{n}e-10")),
    pa.decimal256(50, 0): st.integers(-(10**49), 10**49).map(Decimal),
    **dict.fromkeys([pa.string(), pa.large_string(), pa.string_view()], TEXTS),
    pa.dictionary(pa.int32(), pa.string()): TEXTS,
    pa.binary(): st.binary(max_size=4),
    pa.binary(3): st.binary(min_size=3, max_size=3),
}


def fields_of(kinds):
    return st.lists(st.tuples(kinds, st.booleans()), min_size=1, max_size=3).map(
        lambda found: [pa.field(f"c{at}", *each) for at, each in enumerate(found)]
    )


TYPES = st.recursive(
    st.sampled_from(list(LEAVES)),
    lambda inner: st.one_of(
        inner.map(pa.list_),
        inner.map(pa.large_list),
        inner.map(lambda kind: pa.list_(kind, 2)),
        inner.map(lambda kind: pa.map_(pa.string(), kind)),
        fields_of(inner).map(pa.struct),
    ),
    max_leaves=4,
)


def values_of(kind, nullable=True):
    if kind in LEAVES:
        values = LEAVES[kind]
    elif pa.types.is_struct(kind):
        values = st.fixed_dictionaries(
            {each.name: values_of(each.type, each.nullable) for each in kind}
        )
    elif pa.types.is_map(kind):
        values = st.dictionaries(TEXTS, values_of(kind.item_type), max_size=2)
    else:
        size = getattr(kind, "list_size", 0)
        values = st.lists(values_of(kind.value_type), min_size=size, max_size=2)
    return values | st.none() if nullable else values


def as_file(table, **options):
    pq.write_table(table, file := io.BytesIO(), **options)
    return io.BytesIO(file.getvalue())


def sorted_table(table, keys, **options):
    mrsort.sort(
        as_file(table, row_group_size=3), output := io.BytesIO(), keys, workers=1, **options
    )
    return pq.read_table(output)


def plain(array):
    """Its values, in a form in which NaN equals NaN and any moment has a place."""
    kind = array.type
    if pa.types.is_struct(kind):
        members = zip(*map(plain, array.flatten()), strict=True)
        return [
            each if valid else None
            for each, valid in zip(members, array.is_valid().to_pylist(), strict=True)
        ]
    if kind.num_fields:
        return [plain(each.values) if each.is_valid else None for each in array]
    if pa.types.is_temporal(kind):
        array = array.view(pa.int32() if kind.bit_width == 32 else pa.int64())
    return list(map(repr, array.to_pylist()))


def rows_of(table):
    return [
        row for batch in table.to_batches() for row in zip(*map(plain, batch.columns), strict=True)
    ]


@given(st.data())
def test_any_schema_keeps_its_types_and_every_value(data):
    fields, count = data.draw(fields_of(TYPES)), data.draw(st.integers(0, 7))
    columns = [
        data.draw(st.lists(values_of(each.type, each.nullable), min_size=count, max_size=count))
        for each in fields
    ]
    schema = pa.schema([*fields, ("n", pa.int8())], {"made": "here"})
    table = pa.table([*columns, range(count)], schema)
    try:
        before = pq.ParquetFile(as_file(table, row_group_size=3))
        expected = [
            row for at in range(before.num_row_groups) for row in rows_of(before.read_row_group(at))
        ]
    except pa.ArrowException:
        assume(False)  # pyarrow cannot store it
    after = sorted_table(table, "n:desc", split_size=1)
    assert after.schema.equals(before.schema_arrow, check_metadata=True)
    assert rows_of(after) == expected[::-1]
    text = io.BytesIO()
    mrsort.sort(as_file(table), text, "n", format="csv", workers=1)
    assert text.getvalue().startswith(b"c0,")


@pytest.mark.parametrize("kind", LEAVES, ids=str)
@settings(max_examples=settings().max_examples // 6)
@given(st.data())
def test_keys_go_by_their_columns_own_type(kind, data):
    values = data.draw(st.lists(values_of(kind), min_size=4, max_size=12))
    is_descending = data.draw(st.booleans())
    table = pa.table({"k": pa.array(values, kind), "n": range(len(values))})
    ordered = [n for n, value in enumerate(values) if value is not None and value == value]
    ordered.sort(key=values.__getitem__, reverse=is_descending)
    ordered += [n for n, value in enumerate(values) if value != value]
    ordered += [n for n, value in enumerate(values) if value is None]
    assert sorted_table(table, "k:desc" if is_descending else "k")["n"].to_pylist() == ordered


def test_categories_extensions_and_null_columns_survive():
    levels = pa.DictionaryArray.from_arrays(
        pa.array([2, None, 0], pa.int8()), ["low", "mid", "high"], ordered=True
    )
    table = pa.table(
        {
            "k": [2, 0, 1],
            "level": levels,
            "id": pa.array([b"\1" * 16, None, b"\xff" * 16], pa.uuid()),
            "doc": pa.array(["{}", "[1]", None], pa.json_()),
            "none": pa.nulls(3),
            "half": pa.array([1.5, None, -2.0], pa.float16()),
            "view": pa.array([[1.5], None, []], pa.list_view(pa.float64())),
        }
    )
    assert sorted_table(table, "k").equals(pq.read_table(as_file(table)).take([1, 2, 0]))
    mrsort.sort(as_file(table), text := io.BytesIO(), "level", format="csv")
    assert (
        text.getvalue().splitlines()[1]
        == b"2,high,01010101-0101-0101-0101-010101010101,{},,1.5,[1.5]"
    )


def test_old_timestamps_past_2262_do_not_wrap_around():
    moments = [dt.datetime(9999, 12, 31), dt.datetime(1500, 1, 1, 0, 0, 0, 1)]
    file = as_file(pa.table({"at": moments}), use_deprecated_int96_timestamps=True)
    mrsort.sort(file, output := io.BytesIO(), "at")
    assert pq.read_table(output)["at"].to_pylist() == moments[::-1]


@pytest.fixture
def table(sh):
    count = 40000
    found = pa.table(
        {
            "m": [{"x": -n, "tags": [str(n)]} for n in range(count)],
            "k": [n * 7919 % 1009 for n in range(count)],
            "s": [f"s{n % 3}" for n in range(count)],
        }
    )
    pq.write_table(found, sh / "in.parquet", row_group_size=3000, write_page_checksum=True)
    return found


@pytest.mark.parametrize(
    "command",
    [
        "in.parquet -o out.parquet",
        "< in.parquet | cat > out.parquet",
        "in.parquet -o out/ --reducers 1",
    ],
)
def test_tasks_write_one_file_side_by_side(sh, table, command):
    sh(f"mrsort sort -k k:desc -k m.x --split-size 100K -S 2M -j 3 --stats s.json {command}")
    path = sh / ("out/part-r-00000.parquet" if "out/" in command else "out.parquet")
    expected = sorted(table.to_pylist(), key=lambda row: (-row["k"], row["m"]["x"]))
    assert pq.read_table(path, page_checksum_verification=True).to_pylist() == expected
    kinds = [task["kind"] for task in sh.record("s.json")["tasks"]]
    assert min(kinds.count("map"), kinds.count("reduce")) > 2
    metadata = pq.read_metadata(path)
    for at in range(metadata.num_row_groups):
        assert metadata.row_group(at).sorting_columns == (
            pq.SortingColumn(2, True),
            pq.SortingColumn(0),
        )


def test_an_order_that_is_not_the_types_own_is_not_recorded(sh, table):
    sh("mrsort sort -k k -k s:nocase -k m.x in.parquet -o out.parquet --codec zst")
    group = pq.read_metadata(sh / "out.parquet").row_group(0)
    assert (group.sorting_columns, group.column(0).compression) == ((pq.SortingColumn(2),), "ZSTD")


def test_it_is_counted_split_checked_and_merged(sh, table):
    sh("mrsort sort -k s --count in.parquet -o counts.parquet")
    counts = {"s": ["s0", "s1", "s2"], "count": [13334, 13333, 13333]}
    assert pq.read_table(sh / "counts.parquet").to_pydict() == counts
    sh("mrsort sort --group-by s -k m.x --top 1 --split in.parquet -o out/")
    assert pq.read_table(sh / "out/s1.parquet").equals(
        pq.read_table(sh / "in.parquet")[39997:39998]
    )
    assert (
        sh("mrsort sort -m -k m.x out --format csv | cut -c 1-13")
        == 'm,k,s\n"{""x"":-3999\n' + '"{""x"":-3999\n' * 2
    )
    assert "in.parquet:2: not sorted" in sh.error("mrsort sort -c -k m.x in.parquet", status=1)
    assert "as CSV or JSON Lines" in sh.error("mrsort lookup out s1")


def spoil(path, column):
    chunk = pq.read_metadata(path).row_group(1).column(column)
    with open(path, "r+b") as file:
        file.seek(chunk.data_page_offset + 80)
        file.write(b"\xff" * 8)


def test_a_job_reads_only_its_columns(sh, table):
    class Sum(mrsort.Job):
        columns, combine = {"s": str, "k": int}, mrsort.SUM

        def map(self, row, ctx):
            yield row["s"], row["k"]

    spoil(sh / "in.parquet", column=1)
    mrsort.run(Sum, sh / "in.parquet", output := io.BytesIO(), workers=2, split_size="100K")
    sums = (f"s{at}\t{sum(table['k'].to_pylist()[at::3])}\n" for at in range(3))
    assert output.getvalue().decode() == "".join(sums)
    assert "in.parquet: the Parquet file is damaged" in sh.error(
        "mrsort sort -k k in.parquet -o o.parquet"
    )
    assert not (sh / "o.parquet").exists()


@pytest.mark.parametrize("size", [0, 3, 5000])
def test_a_file_that_is_cut_short_is_refused(sh, table, size):
    os.truncate(sh / "in.parquet", size)
    assert "in.parquet: the Parquet file is damaged" in sh.error("mrsort sort -k k in.parquet")


def test_files_are_matched_by_name_and_other_schemas_are_named(sh):
    pq.write_table(pa.table({"k": [2], "s": pa.nulls(1)}), sh / "a.parquet")
    pq.write_table(pa.table({"s": pa.array(["x"], pa.large_string()), "k": [1]}), sh / "b.parquet")
    pq.write_table(pa.table({"k": [3], "s": pa.array(["y"]).dictionary_encode()}), sh / "c.parquet")
    pq.write_table(pa.table({"k": [1], "s": [1]}), sh / "d.parquet")
    pq.write_table(pa.table({"k": [1], "t": [1]}), sh / "e.parquet")
    sh("mrsort sort -k k [abc].parquet -o out.parquet")
    assert pq.read_table(sh / "out.parquet").to_pydict() == {"k": [1, 2, 3], "s": ["x", None, "y"]}
    assert "d.parquet: its column 's' is int64, where that of b.parquet is string" in sh.error(
        "mrsort sort -k k [abd].parquet"
    )
    assert "e.parquet: its columns differ from those of a.parquet" in sh.error(
        "mrsort sort -k k [ae].parquet"
    )


def test_a_bad_row_has_its_number_and_is_rejected_as_json(sh):
    pq.write_table(pa.table({"k": ["2", "lots", "1"], "v": [[1], [2], [3]]}), sh / "in.parquet")
    assert "in.parquet:2: 'lots'" in sh.error("mrsort sort -k k:num in.parquet")
    sh("mrsort sort -k k:num in.parquet -o out.parquet --bad-rows skip --rejects bad.jsonl")
    assert pq.read_table(sh / "out.parquet").to_pydict() == {"k": ["1", "2"], "v": [[3], [1]]}
    assert sh.read("bad.jsonl") == '{"k":"lots","v":[2]}\n'


def test_without_pyarrow_it_says_what_to_install(sh, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(mrsort.Error, match="the extra `parquet`"):
        mrsort.sort(sh.write("in.csv", "k\n1\n"), sh / "out.parquet")


@pytest.mark.slow
@pytest.mark.parametrize("distinct", [5, 10**9])
def test_a_row_group_larger_than_memory_is_read_in_batches(sh, distinct):
    count = 40000
    texts = pa.array(f"{n % distinct:09}" * 1200 for n in range(count))
    pq.write_table(
        pa.table({"k": range(count), "v": texts}), sh / "in.parquet", write_batch_size=64
    )
    call = "mrsort.sort('in.parquet', 'out.parquet', 'k:desc', workers=1, memory='32M')"
    sh.write("sort.py", f"import mrsort\n{call}\nprint(open('/proc/self/status').read())")
    peak = sh("python sort.py | grep VmHWM")
    assert int(peak.split()[1]) < 220_000
    assert pq.read_table(sh / "out.parquet")["v"][::-1].equals(pa.chunked_array([texts]))


def test_a_narrow_index_is_widened_for_the_values_of_all_row_groups(sh):
    kind = pa.dictionary(pa.int8(), pa.string())
    with pq.ParquetWriter(sh / "in.parquet", pa.schema({"k": kind})) as writer:
        for group in "ba":
            writer.write(pa.table({"k": pa.array([f"{group}{n}" for n in range(100)], kind)}))
    mrsort.sort(sh / "in.parquet", output := io.BytesIO(), "k", workers=1)
    expected = sorted(f"{group}{n}" for group in "ab" for n in range(100))
    assert pq.read_table(output)["k"].to_pylist() == expected


def test_rows_that_suddenly_grow_all_come_through():
    table = pa.table(
        {"k": range(3000), "v": ["" if n < 2900 else f"{n}" * 999 for n in range(3000)]}
    )
    mrsort.sort(
        as_file(table, compression="zstd"),
        output := io.BytesIO(),
        "k:desc",
        workers=1,
        memory="256K",
    )
    assert pq.read_table(output).equals(table[::-1])


def test_no_flipped_bit_in_a_footer_is_a_crash(sh):
    data = as_file(pa.table({"k": [2, 1], "v": [["a"], None]}), store_schema=False).getvalue()
    sh.write("whole.parquet", data)
    script = """
import contextlib, io, mrsort
data = open("whole.parquet", "rb").read()
for at in range(len(data) - 8 - int.from_bytes(data[-8:-4], "little"), len(data)):
    open("in.parquet", "wb").write(data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1 :])
    with contextlib.suppress(mrsort.Error):
        mrsort.sort("in.parquet", io.BytesIO(), "k", workers=1, attempts=1)
print("survived")
"""
    sh.write("flip.py", script)
    assert sh.run("python flip.py")[0] == "survived\n"
