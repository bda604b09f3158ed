"""Each kind of sort against plain Python, across split sizes, memory and workers."""

import tempfile
from collections import Counter
from contextlib import contextmanager
from itertools import groupby, islice
from pathlib import Path
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrsort
from tests import oracle
from tests.oracle import HEADER, identity, in_order, keys, parse, rows, text_of, tuning

pytestmark = pytest.mark.filterwarnings("ignore::mrsort.DataWarning")


@contextmanager
def saved(*tables):
    with tempfile.TemporaryDirectory() as name:
        paths = [Path(name, f"{at}.csv") for at in range(len(tables))]
        for path, table in zip(paths, tables, strict=True):
            path.write_bytes(text_of(table).encode())
        yield paths, Path(name, "out")


def read(path):
    return path.read_bytes().decode()


def sort(table, specs, **options):
    with saved(table) as (paths, out):
        mrsort.sort(paths, out, specs, **options)
        return read(out)


def groups(table, specs):
    return [list(each) for _, each in groupby(table, lambda row: identity(specs, row))]


def parts(out):
    return [read(path).removeprefix(HEADER) for path in sorted(out.glob("part-*"))]


@given(rows(), keys, tuning)
def test_a_sort_is_stable_and_keeps_every_byte(table, specs, options):
    assert sort(table, specs, **options) == text_of(in_order(table, specs))


@given(rows(most=200), keys)
def test_many_spills_take_more_merge_passes_and_give_the_same_order(table, specs):
    with saved(table) as (paths, out):
        record = mrsort.sort(paths, out, specs, workers=1, memory=3000, split_size=1)
        assert read(out) == text_of(in_order(table, specs))
    if len(table) > 4:
        assert record["tasks"][-1]["merge_passes"] > 1


@given(rows(), keys, st.integers(1, 5), tuning)
def test_total_parts_are_the_whole_in_order(table, specs, reducers, options):
    with saved(table) as (paths, out):
        mrsort.sort(paths, out, specs, reducers=reducers, **options)
        assert len(parts(out)) == reducers
        assert HEADER + "".join(parts(out)) == text_of(in_order(table, specs))


@given(rows(), keys, st.booleans(), tuning)
def test_secondary_sort_never_divides_a_group(table, specs, partial, options):
    with saved(table) as (paths, out):
        mrsort.sort(paths, out, specs, secondary=True, partial=partial, reducers=3, **options)
        found = parts(out)
    home = {cells[3]: at for at, part in enumerate(found) for cells in parse(part)}
    expected = in_order(table, specs, grouped=1)
    for group in groups(expected, specs[:1]):
        assert len({home[row.cells[3]] for row in group}) == 1
    for at, part in enumerate(found):
        assert part == "".join(row.text for row in expected if home[row.cells[3]] == at)


@given(rows(), keys, st.integers(1, 4), st.integers(0, 1), tuning)
def test_top_keeps_the_first_rows_of_each_group(table, specs, top, grouped, options):
    ordered = groups(in_order(table, specs, grouped), specs[:grouped])
    expected = [row for group in ordered for row in islice(group, top)]
    assert sort(table, specs, top=top, secondary=bool(grouped), **options) == text_of(expected)


@given(rows(), keys, st.sampled_from(["first", "last"]), tuning)
def test_unique_keeps_one_row_of_each_key(table, specs, keep, options):
    ordered = groups(in_order(table, specs, distinct=True), specs)
    expected = [group[0 if keep == "first" else -1] for group in ordered]
    assert sort(table, specs, keep=keep, **options) == text_of(expected)


@given(rows(), keys, tuning)
def test_count_gives_each_key_and_its_rows(table, specs, options):
    expected = [
        [*(group[0].cells[oracle.COLUMNS[key[0]]] for key in specs), str(len(group))]
        for group in groups(in_order(table, specs, distinct=True), specs)
    ]
    header = [*(key[0] for key in specs), "count"]
    assert parse(sort(table, specs, count=True, **options)) == [header, *expected]


@given(rows(), tuning)
def test_split_writes_each_group_to_a_file_named_for_it(table, options):
    with saved(table) as (paths, out):
        mrsort.sort(paths, out, ["w:bytes", "n"], split=True, **options)
        found = {path.stem: read(path) for path in out.glob("*.csv")}
    assert len({name.lower() for name in found}) == len(found)
    expected = groups(in_order(table, ["w:bytes", "n"]), ["w:bytes"])
    assert {unquote(name): text for name, text in found.items()} == {
        group[0].cells[1] or "(empty)": text_of(group) for group in expected
    }


@given(rows(), rows(), keys, tuning)
def test_merging_sorted_files_equals_sorting_them(first, second, specs, options):
    with saved(in_order(first, specs), in_order(second, specs)) as (paths, out):
        mrsort.sort(paths, out, specs, merge=True, **options)
        assert read(out) == text_of(in_order(first + second, specs))


@given(rows(), rows(), keys, st.sampled_from(["first", "last"]), tuning)
def test_merging_keeps_one_row_of_each_key(first, second, specs, keep, options):
    ordered = groups(in_order(first + second, specs, distinct=True), specs)
    with saved(in_order(first, specs), in_order(second, specs)) as (paths, out):
        mrsort.sort(paths, out, specs, merge=True, keep=keep, **options)
        assert read(out) == text_of([group[0 if keep == "first" else -1] for group in ordered])


@given(rows(), keys, st.integers(0, 40), tuning)
def test_check_names_the_first_row_out_of_order(table, specs, tidy, options):
    table = in_order(table[:tidy], specs) + table[tidy:]
    wrong = [
        at
        for at in range(1, len(table))
        if in_order(table[at - 1 : at + 1], specs)[0] != table[at - 1]
    ]
    with saved(table) as (paths, _):
        if not wrong:
            mrsort.sort(paths, keys=specs, check=True, **options)
            return
        with pytest.raises(mrsort.NotSortedError) as caught:
            mrsort.sort(paths, keys=specs, check=True, **options)
    assert caught.value.line == text_of(table[: wrong[0]]).count("\n") + 1


@given(
    rows(),
    keys,
    st.sampled_from(["total", "partial", "secondary", "split"]),
    st.integers(1, 2),
    tuning,
)
def test_lookup_finds_every_equal_row(table, specs, kind, depth, options):
    grouped, leading = int(kind in ("secondary", "split")), specs[:depth]
    with saved(table) as (paths, out):
        mrsort.sort(
            paths, out, specs, reducers=3, **({kind: True} if kind != "total" else {}), **options
        )
        for probe in table[:6]:
            values = [probe.cells[oracle.COLUMNS[key[0]]] for key in leading]
            assert list(mrsort.lookup(out, *values)) == [
                row.text.encode()
                for row in in_order(table, specs, grouped)
                if identity(leading, row) == identity(leading, probe)
            ]


@given(rows(), st.integers(-4, 12) | st.none(), st.integers(-4, 12), st.booleans())
def test_lookup_of_a_range_is_inclusive(table, low, high, partial):
    with saved(table) as (paths, out):
        mrsort.sort(paths, out, "n:num", reducers=3, partial=partial, memory=2000)
        assert list(mrsort.lookup(out, low=low, high=high)) == [
            row.text.encode()
            for row in in_order(table, ["n:num"])
            if row.cells[0] and (-9 if low is None else low) <= float(row.cells[0]) <= high
        ]


@given(
    rows(),
    rows(),
    keys,
    st.sampled_from(["inner", "left", "right", "full", "semi", "anti"]),
    tuning,
)
def test_join_pairs_rows_in_key_order_and_then_input_order(left, right, specs, how, options):
    specs = list({key[0]: key for key in specs}.values())
    at_keys = [oracle.COLUMNS[key[0]] for key in specs]
    rest = [] if how in ("semi", "anti") else [at for at in range(4) if at not in at_keys]
    on_left = set(map(id, left))
    expected = []
    for group in groups(in_order(left + right, specs, len(specs)), specs):
        lefts = [row.cells for row in group if id(row) in on_left]
        rights = [row.cells for row in group if id(row) not in on_left]
        missing = any(oracle.field(key, group[0])[0] in (0, 3) for key in specs)
        if lefts and rights and not missing:
            rights = {"semi": rights[:1], "anti": []}.get(how, rights)
            expected += [a + [b[at] for at in rest] for a in lefts for b in rights]
            continue
        if how in ("left", "full", "anti"):
            expected += [cells + [""] * len(rest) for cells in lefts]
        if how in ("right", "full"):
            for cells in rights:
                lead = [cells[at] if at in at_keys else "" for at in range(4)]
                expected.append(lead + [cells[at] for at in rest])
    with saved(left, right) as (paths, out):
        mrsort.join(*paths, out, specs, how=how, **options)
        names = HEADER.strip().split(",")
        assert parse(read(out)) == [names + [names[at] for at in rest], *expected]


@given(
    st.lists(st.binary(max_size=12).map(lambda line: line.replace(b"\n", b"\0"))),
    st.booleans(),
    st.booleans(),
    tuning,
)
def test_lines_sort_as_bytes(lines, reverse, unique, options):
    lines = [b"first", *lines]
    with saved() as (_, out):
        out.write_bytes(b"\n".join(lines) + b"\n")
        mrsort.sort(out, out, lines=True, reverse=reverse, unique=unique, **options)
        expected = sorted(Counter(lines) if unique else lines, reverse=reverse)
        assert out.read_bytes() == b"\n".join(expected) + b"\n"
