"""JSON Lines, against Python's own `json`."""

import io
import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrsort
from mrsort.formats.jsonl.scanner import JsonRows, JsonScanRules, Members

NAMES = st.sampled_from(["k", "n", "m", "m.k", 'k"', "é", "", "0", "a long name for a member"])
TEXTS = st.text('ak"\\/{}[]:,\n\t\0é😀 1', max_size=12) | st.just('"k":1')
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**20), 10**20) | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=6,
)
STYLES = st.fixed_dictionaries(
    {"ensure_ascii": st.booleans(), "separators": st.sampled_from([(",", ":"), (" ,\t", " : ")])}
)
LINES = st.builds(
    lambda row, style: json.dumps(row, **style), st.dictionaries(NAMES, VALUES), STYLES
)


def lines_of(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def at_path(row, *path):
    for step in path:
        is_item = isinstance(row, list) and step.isdigit() and int(step) < len(row)
        row = row[int(step)] if is_item else row.get(step) if isinstance(row, dict) else None
    return row


@given(st.lists(LINES, max_size=6))
def test_members_and_paths_are_those_that_python_finds(lines):
    names = ["k", 'k"', "é", "", "m.k", "n.0.m"]
    rows = JsonRows(
        "".join(f"{line}\n" for line in lines).encode(), Members(dict(enumerate(names)), names)
    )
    assert (rows.count, rows.faults()) == (len(lines), {})
    for column, name in enumerate(names):
        cells = zip(lines, rows.cells_as_written(column), rows.cells(column), strict=True)
        for line, written, text in cells:
            row = json.loads(line)
            expected = row[name] if name in row else at_path(row, *name.split("."))
            assert json.dumps(json.loads(written or "null")) == json.dumps(expected)
            assert not isinstance(expected, str) or text.decode() == expected


@given(LINES, st.data())
def test_a_changed_line_is_bad_exactly_when_python_says_so(line, data):
    changed = []
    for _ in range(20):
        start = data.draw(st.integers(0, len(line)))
        stop = start + data.draw(st.sampled_from([0, 1, 1000]))
        changed.append(
            line[:start] + data.draw(st.sampled_from(["", *'"\\,:{}[]0-.eu \t'])) + line[stop:]
        )
    changed = [each for each in changed if each.strip()]

    def is_object(text):
        try:
            return isinstance(json.loads(text), dict)
        except ValueError:
            return False

    text = "".join(f"{each}\n" for each in changed).encode()
    rows = JsonRows(text, Members({}), JsonScanRules(finds_unmatched=True))
    assert set(rows.faults()) == {at for at, each in enumerate(changed) if not is_object(each)}
    good = (json.loads(each) for each in changed if is_object(each))
    assert rows.unmatched() == list(dict.fromkeys(name for row in good for name in row))


@pytest.mark.parametrize("source", ["in.jsonl", "< in.jsonl", "<(gzip < in.jsonl)"])
def test_lines_come_out_byte_for_byte_from_many_splits(sh, source):
    numbers = [f"{n * 7919 % 1009}.{n % 7}00000000000000000{n % 3}" for n in range(3000)]
    lines = [
        f'{{ "s":"\\"k\\":{n}", "o":{{"k":{-n}}},\t"k" :{k} }}\r\n' for n, k in enumerate(numbers)
    ]
    sh.write("in.jsonl", "\n".join(lines).rstrip("\n"))
    expected = [
        line
        for _, line in sorted(zip(numbers, lines, strict=True), key=lambda pair: Decimal(pair[0]))
    ]
    assert sh(f"mrsort sort -k k {source} --split-size 20K -S 1M -j 2") == "".join(expected)


@pytest.mark.parametrize(
    ("options", "cells", "order"),
    [
        ("-k k", ['"10"', "9", "null", '"b"', '"\\u0061"', "1e0"], [5, 1, 0, 4, 3, 2]),
        ("-k k:bytes", ["null", '""', '"a"'], [1, 2, 0]),
        ("-k k:desc:nulls-first", ["1", "null", "2"], [1, 2, 0]),
        ("-k k", ["9007199254740993", "9007199254740992"], [1, 0]),
        ("-k k", ["NaN", "Infinity", "1", "-Infinity"], [3, 2, 1, 0]),
        ("-k k --decimal ,", ['"1,5"', "1.234", "2"], [1, 0, 2]),
        ("-k k", ['"13/01/2024"', '"02/02/2023"'], [1, 0]),
        ("-k k -u", ['"\\ud83d\\ude00"', '"😀"', '"\\ud83d"'], [2, 0]),
        ("-k k.1", ["[0,10]", "[5,9]"], [1, 0]),
    ],
)
def test_keys_are_read_as_cells_are(sh, options, cells, order):
    lines = [f'{{"k":{cell}}}\n' for cell in cells]
    assert sh(f"mrsort sort {options}", "".join(lines)) == "".join(lines[at] for at in order)


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('{"k":2,"s":"ab', "ends before its object"),
        ('{"k":2}\r{"k":3}', "a second object begins at byte 9"),
        ("{'k':2}", "not JSON from its byte 2"),
        ("[1]", "an array"),
        ("null", "not an object"),
        ('{"k":' + "[" * 100000, "more than 500 deep"),
    ],
    ids=lambda each: each[:16],
)
def test_a_bad_line_is_named_or_rejected(sh, line, problem):
    sh.write("in.jsonl", f'{{"k":3}}\n\n{line}\n{{"k":1}}\n')
    message = sh.error("mrsort sort -k k in.jsonl")
    assert "in.jsonl:3: " in message
    assert problem in message
    command = "mrsort sort -k k in.jsonl --bad-rows skip --rejects bad.jsonl; cat bad.jsonl"
    assert sh(command) == f'{{"k":1}}\n{{"k":3}}\n{line}\n'


def test_a_bad_line_is_kept_only_as_it_is(sh):
    sh.write("in.jsonl", 'oops\n{"k":1}\n')
    assert sh("mrsort sort -k k in.jsonl --bad-rows keep") == '{"k":1}\noops\n'
    assert "in.jsonl:1" in sh.error("mrsort sort -k k in.jsonl --bad-rows keep --format csv")


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ('[{"k":1},{"k":2}]', "one JSON array"),
        ('[\n  {\n    "k": 1\n  }\n]\n', "one JSON array"),
        ('{\n  "k": 1\n}\n', "jq -c"),
        ('{"key":1}\n', "did you mean 'key'"),
        ('{"ke":1}\n{"ke":"' + "x" * 5000 + '"}\n', "in:2: the row is longer than 1 KB"),
    ],
    ids=range(5),
)
def test_what_is_not_json_lines_says_why(sh, content, problem):
    sh.write("in", content)
    assert problem in sh.error("mrsort sort -k ke in --max-row-size 1K")


def test_text_that_begins_like_json_stays_text(sh):
    pairs = '{"a": 1}\t5\n{"a": 2}\t3\n'
    assert sh("mrsort sort -k 2", pairs) == '{"a": 2}\t3\n{"a": 1}\t5\n'
    sh.write("in.jsonl", '{"a":2}\n{"b":1}\n')
    assert (
        sh("mrsort sort -H -t : -k 2 in.jsonl -o out.jsonl; cat out.jsonl") == '{"b":1}\n{"a":2}\n'
    )


@pytest.mark.parametrize(
    ("name", "options", "lines"),
    [
        ("part.json", "-k 2", ['["b", 1]\t2', '["a", 1]\t3']),
        ("in", "-t blanks --names a,b -k b", ['{"a":2} 5', '{"a":1} 6']),
        ("in", "-H", ["{} a", "{} b"]),
        ("in", "-k 2", ['{"a":2} 5,1', '{"a":1} 6,2']),
        ("in.jsonl", "-k 2", ["[b],1", "a,2"]),
    ],
)
def test_cells_that_are_json_do_not_make_it_json_lines(sh, name, options, lines):
    sh.write(name, "".join(f"{line}\n" for line in reversed(lines)))
    assert sh.run(f"mrsort sort {options} {name}")[0].splitlines() == lines


def test_names_that_are_given_for_another_input_leave_it_json(sh):
    sh.write("log", lines_of({"k": 1}))
    assert sh("mrsort join log - --names k,v -k k", "1,x\n") == '{"k":1,"v":"x"}\n'


def test_a_name_in_another_case_stands_in_only_while_no_line_has_the_very_name(sh):
    sh.write("a.jsonl", lines_of({"ID": 2}, {"ID": 1}))
    sh.write("b.jsonl", lines_of({"id": 3}, {"id": 0}))
    assert sh("mrsort sort -k id a.jsonl") == lines_of({"ID": 1}, {"ID": 2})
    assert "b.jsonl: has a member 'id'" in sh.error("mrsort sort -u -k id a.jsonl b.jsonl")
    assert "it has 1 column" in sh.error("mrsort sort -k 2 a.jsonl")


def test_a_member_may_first_occur_far_down(sh):
    sh.write("a.jsonl", lines_of(*[{"a": 1}] * 3000))
    sh.write("b.jsonl", lines_of(*[{"b": 1}] * 3000, {"late": 1, "a": 1}))
    assert sh.run("mrsort sort -k late --top 1 a.jsonl b.jsonl") == (
        lines_of({"late": 1, "a": 1}),
        "",
    )
    assert len(sh("mrsort sort -u a.jsonl b.jsonl").splitlines()) == 3
    assert (
        sh("cat a.jsonl b.jsonl | mrsort sort -k late --top 1 --format csv") == "a,b,late\n1,,1\n"
    )


def test_a_nested_key_gets_a_warning(sh):
    assert "'k.0'" in sh.run("mrsort sort -k k", lines_of({"k": [10]}, {"k": [9]}))[1]


def test_it_is_counted_split_merged_and_looked_up(sh):
    rows = [{"m": {"city": city}, "n": n} for n, city in enumerate(["Oslo", "Lima", None, "Oslo"])]
    sh.write("in.jsonl", lines_of(*rows))
    counts = '{"m.city":"Lima","count":1}\n{"m.city":"Oslo","count":2}\n{"m.city":null,"count":1}\n'
    assert sh("mrsort sort -k m.city --count in.jsonl") == counts
    sh("mrsort sort --group-by m.city -k n:desc --split in.jsonl -o out/")
    assert sh.read("out/Oslo.jsonl") == sh("mrsort lookup out Oslo") == lines_of(rows[3], rows[0])
    assert sh("mrsort sort -m -k n:desc out") == lines_of(*reversed(rows))
    sh("mrsort sort --group-by m.city --split in.jsonl -o flat/ --format csv")
    assert sh.read("flat/Lima.csv") == 'm,n\n"{""city"": ""Lima""}",1\n'


def test_a_job_gets_typed_members_and_its_own_output_is_read(sh):
    class Typed(mrsort.Job):
        columns = {"s": str, "price": Decimal, "x": mrsort.Column(float, "m.x"), "ok": bool}

        def map(self, row, ctx):
            yield (row["x"], row["s"]), repr([row["price"], row["ok"]])

    text = '{"s":"\\u00e9","price":1.10,"m":{"x":10},"ok":true}\n'
    text += '{"s":"","m":{"x":9}}\n{"m":{"x":9.5}}\n'
    mrsort.run(Typed, sh.write("in", text), sh / "out", format="jsonl")
    assert sh("mrsort sort -k key.0:desc out") == lines_of(
        {"key": [10.0, "é"], "value": "[Decimal('1.10'), True]"},
        {"key": [9.5, None], "value": "[None, None]"},
        {"key": [9.0, ""], "value": "[None, None]"},
    ).replace("\\u00e9", "é")


def test_a_job_with_no_columns_gets_every_member():
    class Last(mrsort.Job):
        def map(self, row, ctx):
            return [(row["late"], row["a"])] if row["late"] else None

    output, text = io.BytesIO(), lines_of(*[{"a": 1}] * 2000, {"a": 2, "late": "x"})
    mrsort.run(Last, io.BytesIO(text.encode()), output)
    assert output.getvalue() == b"x\t2\n"


def test_a_plain_sort_imports_no_other_format(sh):
    script = "import mrsort, sys; mrsort.sort('-', keys='k'); print(*sys.modules)"
    modules = sh(f'python -c "{script}"', "k\n2\n1\n")
    assert "mrsort.formats.csv" in modules
    for name in ("json", "parquet", "arrow", "numpy", "partitions", "survey", "formats.types"):
        assert name not in modules
