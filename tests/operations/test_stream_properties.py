import zlib

import pytest

import mrsort
from mrsort.operations.stream.properties import OLD_NAMES
from mrsort.operations.stream.unsupported import REFUSALS

COMPRESS = "mapreduce.output.fileoutputformat.compress"
CODECS = "org.apache.hadoop.io.compress"


@pytest.mark.parametrize(
    ("options", "reader"),
    [
        ("--compress", "zcat out/part-0000[01].gz"),
        (f"--codec gz -D {COMPRESS}=true", "zcat out/part-0000[01].gz"),
        (f"-D {COMPRESS}=true -D {COMPRESS}.codec={CODECS}.GzipCodec", "zcat out/part-*.gz"),
        (
            f"-jobconf mapred.output.compress=TRUE -D mapred.output.compression.codec={CODECS}"
            ".BZip2Codec",
            "bzcat out/part-*.bz2",
        ),
        (f"-D {COMPRESS}=false -D {COMPRESS}.codec={CODECS}.SnappyCodec", "cat out/part-?????"),
    ],
    ids=["option", "option wins", "gzip", "old names", "off"],
)
def test_output_is_compressed_with_the_codec(sh, options, reader):
    command = f"mrsort stream {options} -input - -output out -numReduceTasks 2; {reader}"
    assert sh(command, "a\n") == "a\t\n"


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (f"-D {COMPRESS}=true -D {COMPRESS}.codec={CODECS}.SnappyCodec", "SnappyCodec"),
        (f"-D {COMPRESS}=yes", COMPRESS),
        ("-D textinputformat.record.delimiter=,", "textinputformat.record.delimiter"),
        ("-D mapred.output.value.groupfn.class=my.Group", "mapred.output.value.groupfn.class"),
        ("-D stream.map.output=typedbytes", "stream.map.output"),
        (
            "-outputformat org.apache.hadoop.mapreduce.lib.output.SequenceFileOutputFormat",
            "SequenceFileOutputFormat",
        ),
        ("-io rawbytes", "-io"),
        ("-fs hdfs://namenode", "-fs"),
        ("-jt tracker:8021", "-jt"),
        ("-libjars a.jar", "no -libjars"),
        ("-archives a.zip", "no -archives"),
        ("-cacheArchive a.zip#a", "no -cacheArchive"),
        ("-inputreader StreamXmlRecordReader", "no -inputreader"),
        ("-conf job.xml", "no -conf"),
        ("-numreducetasks 2", "-numreducetasks"),
    ],
)
def test_what_cannot_be_followed_is_refused_by_its_name(sh, options, named):
    assert named in sh.error(f"mrsort stream -input - -output out {options}", "a\n")
    assert not (sh / "out").exists()


@pytest.mark.parametrize("value", ["many", "-1", "100001"])
def test_a_bad_number_of_reducers_gets_the_message_that_run_gives(sh, value):
    given, properties = sh.write("in", "a\n"), {"mapred.reduce.tasks": value}
    message = f"^mapred.reduce.tasks is '{value}'; give a whole number from 0 to 100,000$"
    with pytest.raises(mrsort.Error, match=message):
        mrsort.stream(given, sh / "out", properties=properties)
    with pytest.raises(mrsort.Error, match=message):
        mrsort.run("word-count", given, sh / "out", params=properties)


def test_every_unsupported_property_is_refused_under_both_names(sh):
    for name in {*REFUSALS, *(OLD_NAMES.get(name, name) for name in REFUSALS)}:
        with pytest.raises(mrsort.Error, match=f"^{name} is 'other'"):
            mrsort.stream(sh / "in", sh / "out", properties={name: "other"})


def test_defaults_and_tuning_are_accepted_in_silence(sh):
    properties = [
        "mapred.input.format.class=org.apache.hadoop.mapred.TextInputFormat",
        "'mapred.output.key.comparator.class=org.apache.hadoop.io.Text$Comparator'",
        "mapreduce.input.linerecordreader.line.maxlength=2147483647",
        "mapred.max.map.failures.percent=0",
        "stream.map.input.ignoreKey=True",
        "stream.map.input.field.separator=,",
        "textinputformat.record.delimiter=",
        "mapreduce.map.memory.mb=4096",
        "mapreduce.job.queuename=etl",
        "mapreduce.map.output.compress=true",
        f"mapreduce.map.output.compress.codec={CODECS}.SnappyCodec",
        "mapreduce.map.speculative=false",
        "my.own.class=com.example.Mine",
    ]
    options = "-fs file:/// -jt local -io text -D " + " -D ".join(properties)
    assert sh.run(f"mrsort stream {options} -input - -output - -q", "a\n") == ("a\t\n", "")


def test_a_property_that_hadoop_ignores_too_gives_a_warning(sh):
    _, said = sh.run("mrsort stream -D mapreduce.output.basename=x -input - -output out -q", "a\n")
    assert "mapreduce.output.basename: has no effect" in said
    assert sh.read("out/part-00000") == "a\t\n"


def test_the_later_name_of_a_property_wins_and_may_refer_to_another(sh):
    options = "-D n=3 -D mapred.reduce.tasks=2 -D 'mapreduce.job.reduces=${n}'"
    assert (
        sh(f"mrsort stream {options} -input - -output out; ls out | grep -c part", "a\n") == "3\n"
    )


def test_a_value_may_look_like_a_flag(sh):
    sh.write("-libjars", "a\n")
    assert sh("mrsort stream -input -libjars -output - -Dmy.own=1 -qj1") == "a\t\n"


def test_the_default_codec_is_zlib_and_is_read_back(sh):
    sh(f"mrsort stream -D {COMPRESS}=true -input - -output out -numReduceTasks 2", "a\n")
    parts = [zlib.decompress(path.read_bytes()) for path in sorted(sh.folder.glob("out/*.deflate"))]
    assert parts == [b"a\t\n", b""]
    assert sh("mrsort stream -input out -output -") == "a\t\n"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("-D mapreduce.partition.keycomparator.options=-k1,1r", "KeyFieldBasedComparator"),
        ("-D mapred.text.key.partitioner.options=-k1,1", "KeyFieldBasedPartitioner"),
        ("-numReduceTasks 0 -reducer 'wc -l'", "map-only"),
    ],
)
def test_a_setting_that_another_leaves_unused_gets_a_warning(sh, options, words):
    out, said = sh.run(f"mrsort stream -input - -output - -q {options}", "a\nb\n")
    assert out == "a\t\nb\t\n" and words in said
