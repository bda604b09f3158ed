import pytest

LIB = "org.apache.hadoop.mapred.lib"
COMPARATOR = f"-D mapred.output.key.comparator.class={LIB}.KeyFieldBasedComparator"
PARTITIONER = f"-partitioner {LIB}.KeyFieldBasedPartitioner"
SUM = """'awk -F"\\t" "{ n[\\$1] += \\$2 } END { for (k in n) print k \\"\\t\\" n[k] }"'"""


@pytest.mark.parametrize(
    ("options", "given", "expected"),
    [
        ("-mapper cat", "b\t1\na\r\nb\t0\n", "a\t\nb\t1\nb\t0\n"),
        ("-mapper cat -reducer NONE", "b\na\t1", "b\t\na\t1\n"),
        (f"-mapper {LIB}.IdentityMapper -numReduceTasks 0", "b\t1\na\t2\n", "b\t1\na\t2\n"),
        ("-mapper 'head -1' -reducer 'wc -l'", "x\n" * 200_000, "1\t\n"),
        (
            "-D stream.map.output.field.separator=. -D stream.num.map.output.key.fields=2",
            "b.1.x.y\na\n",
            "a\t\nb.1\tx.y\n",
        ),
        (
            "-D stream.reduce.output.field.separator=, -reducer 'tr -d \"\\t\"'",
            "a,b,c\n",
            "a\tb,c\n",
        ),
        (
            f"{COMPARATOR} -D mapred.text.key.comparator.options=-nr",
            "9\nx\n10\n-1\n",
            "10\t\n9\t\nx\t\n-1\t\n",
        ),
        (
            f"{COMPARATOR} -D mapred.text.key.comparator.options=-k1.2,1.2",
            "ab\nba\n",
            "ba\t\nab\t\n",
        ),
        (
            f"{COMPARATOR} -D map.output.key.field.separator=. -D "
            "'mapred.text.key.comparator.options=-r -k1,1 -k2,2n'",
            "a.10\nb.1\na.9\n",
            "b.1\t\na.9\t\na.10\t\n",
        ),
        (
            "-cmdenv A=1 -D my.own=2 -mapper 'echo $A $my_own $mapreduce_task_ismap'",
            "x\n",
            "1 2 true\t\n",
        ),
        ("-mapper cat -reducer cat", "$(touch no); `x` '\n", "$(touch no); `x` '\t\n"),
    ],
    ids=range(11),
)
def test_the_protocol(sh, options, given, expected):
    assert (
        sh(f"mrsort stream -input - -output out {options}; cat out/part-00000", given) == expected
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("-mapper 'tr \"\\r\" R'", "aRb c"),
        ("-mapper 'tr \"\\r\" R' -D $'textinputformat.record.delimiter=\\n'", "aRbR c"),
        ("-mapper 'printf \"x\\ry\\r\"'", "x\ry"),
    ],
)
def test_a_lone_cr_stays_in_its_line(sh, options, expected):
    out = sh(f"mrsort stream -input - -output - {options}", "a\rb\r\nc")
    assert out.split("\t\n") == [*expected.split(" "), ""]


def test_partitions_are_hadoops(sh):
    """A Text hashes `a` to 128 and `é` to -1017; the key-field partitioner hashes `a` to 97."""
    sh("mrsort stream -input - -output a -D mapred.reduce.tasks=1000 -lazyOutput", "a\né\n")
    assert (
        sh("cd a; grep . part-*") == f"part-00128:a\t\npart-{(-1017 & 0x7FFFFFFF) % 1000:05}:é\t\n"
    )
    options = (
        f"{PARTITIONER} -D num.key.fields.for.partition=1 -D stream.num.map.output.key.fields=2"
    )
    sh(
        f"mrsort stream -input - -output b -numReduceTasks 100 -lazyOutput {options}",
        "a\t1\na\t2\n",
    )
    assert sh("cd b; grep -c . part-* -H") == "part-00097:2\n"


def test_a_combiner_may_write_in_any_order(sh):
    sh.write("in", "".join(f"k{n % 50}\t1\n" for n in range(5000)))
    out = sh(
        f"mrsort stream -input in -output - -combiner {SUM} -reducer 'cut -f1 | "
        "uniq -c' --split-size 10K --stats s"
    )
    assert [line.split() for line in out.splitlines()] == [
        ["3", k] for k in sorted(f"k{n}" for n in range(50))
    ]
    assert sh.counters("s")["Combine output records"] == 150


def test_files_are_linked_and_standard_error_reports(sh):
    sh.write(
        "src/m.sh",
        "#!/bin/sh\ncat words; echo $mapreduce_map_input_file\n"
        "printf 'reporter:counter:G,n,2\\nreporter:status:fine\\nhello' >&2\n",
    )
    sh.write("src/list.txt", "a\n")
    _, said = sh.run(
        "echo > in; mrsort stream -q -file src/m.sh -files src/list.txt#words -input in "
        "-output out -mapper m.sh"
    )
    assert sh.read("out/part-00000") == f"a\t\nfile:{sh / 'in'}\t\n"
    assert (said, sh.counters("out", "G"), sh.record("out")["tasks"][0]["status"]) == (
        "hello\n",
        {"n": 2},
        "fine",
    )


def test_no_pipe_deadlocks(sh):
    noisy = "'seq 200000; yes reporter:counter:G,n,1 | head -20000 >&2; cat'"
    assert (
        sh(
            f"seq 200000 | mrsort stream -input - -output - -mapper {noisy} -reducer {noisy} "
            "--split-size 9M | wc -l"
        )
        == "600000\n"
    )


def test_a_failing_command_is_tried_again_and_then_fails_the_run(sh):
    said = sh.error(
        "mrsort stream -input - -output out -mapper 'echo oops >&2; exit 3' --attempts 2", "a\n"
    )
    assert said.startswith("oops\noops\nmrsort: ") and "status 3" in said
    assert not (sh / "out").exists()


@pytest.mark.parametrize("option", ["-mapper", "-reducer", "-partitioner", "-inputformat"])
def test_an_unknown_java_class_is_an_error(sh, option):
    assert "com.example.Mine" in sh.error(
        f"mrsort stream -input - -output out {option} com.example.Mine"
    )


@pytest.mark.parametrize("mapper", ["sum", "src/sum", "$PWD/src/sum", "'sum ignored'"])
def test_a_linked_program_is_run_however_it_is_named(sh, mapper):
    sh.write("src/sum", "#!/bin/sh\necho mine\n")
    assert sh(f"mrsort stream -input - -output - -file src/sum -mapper {mapper}", "x") == "mine\t\n"


def test_paths_may_be_file_uris_and_several_may_follow_one_flag(sh):
    sh("echo a > a; echo b > b; mrsort stream -input file://$PWD/a b -output file://$PWD/out")
    assert sh.read("out/part-00000") == "a\t\nb\t\n"
    assert "give a path" in sh.error("mrsort stream -input a -output viewfs:///out")


WORDS = 'she\t1\n"good\t2\nsaid\t3\nmorning"\t4\n"a,b"\t5\n'


@pytest.mark.parametrize("options", ["", "-j 2 --split-size 9"])
def test_its_lines_are_read_back_one_row_each(sh, options):
    sh("mrsort stream -input - -output words", WORDS)
    assert sh(f"mrsort sort -k 2 words {options}") == WORDS
    assert sh(f"mrsort sort -k 1 --top 2 words {options}") == '"good\t2\n"a,b"\t5\n'
    sh(f"mrsort sort -k 1 words -o sorted/ {options}")
    assert (
        sh("""mrsort lookup sorted '"good'; mrsort lookup sorted a,b""") == '"good\t2\n"a,b"\t5\n'
    )
    assert sh("mrsort sort -k 2 sorted") == WORDS
    sh.job("def map(self, row, ctx): yield int(row['2']), len(row['1'])")
    assert sh(f"mrsort run job.py words - {options}") == "1\t3\n2\t5\n3\t4\n4\t8\n5\t3\n"


def test_an_open_quote_is_escaped_among_the_cells_of_other_files(sh):
    sh("mrsort stream -input - -output words", WORDS)
    sh.write("other", '"two\nlines"\t2\n')
    assert sh("mrsort join -H -t tab words other -k 2") == '"""good"\t2\t"two\nlines"\n'
    mixed = sh("mrsort sort -H -t tab -k 2 words other --top 3")
    assert mixed == 'she\t1\n"""good"\t2\n"two\nlines"\t2\n'


def test_the_lines_of_release_0_1_are_read_back_too(sh):
    assert sh("mrsort sort -k 2 $ROOT/tests/stored/format-1-stream") == WORDS


@pytest.mark.parametrize("options", ["-k 2 --split", "--lines"])
def test_its_lines_stay_apart_when_they_have_been_sorted(sh, options):
    sh(f"mrsort stream -input - -output words; mrsort sort -H words {options} -o again/", WORDS)
    assert sh("mrsort sort -H -t tab -k 2 again") == WORDS


def test_counted_cells_do_not_close_each_others_quotes(sh):
    sh("mrsort stream -input - -output a; mrsort sort -H a -k 2,1 --count -o b/", 'x"\t"b\n')
    assert sh("""mrsort lookup b '"b'""") == '"""b"\tx"\t1\n'


def test_a_quote_on_its_first_line_is_not_followed_to_the_limit(sh):
    sh("""(echo '"a'; seq -f a%g 300000) | mrsort stream -input - -output words""")
    assert sh("mrsort sort -H -k 1 --top 1 --max-row-size 1M words") == '"a\t\n'


@pytest.mark.parametrize(
    "options",
    [
        """-mapper 'echo "$(grep -E "a|b|c")"'""",
        """-mapper 'cat | case $X in x|y|"") cat;; esac'""",
        "-reducer mine -D mapreduce.reduce.env=PATH=$PWD/bin:/usr/bin:/bin",
        "-D mapred.map.tasks=-1 -D mapred.min.split.size=0x1000 -D mapred.output.compress=0",
    ],
)
def test_an_unusual_command_line_that_works_is_not_refused(sh, options):
    sh.write("bin/mine", "#!/bin/sh\ncat\n").chmod(0o755)
    assert sh(f"mrsort stream -input - -output - {options}", "a\n") == "a\t\n"
