import json
import os
import re
import shutil
from html import unescape

import pytest

from tests.support import numbered_rows

MARKUP = "<img src=x onerror=alert(1)>"
# Runs beside the page, and writes down what the browser made of it.
PROBE = """<iframe src="report.html" width="1000" height="2000"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, all = query => [...page.querySelectorAll(query)];
  document.querySelector("pre").textContent = JSON.stringify({
    text: page.body.innerText,
    active: all("img, script, link, iframe, [src], [href]").length,
    overflows: page.documentElement.scrollWidth > 1000,
    bars: all("svg").map(chart => [...chart.querySelectorAll("rect")].map(bar => ({
      kind: bar.getAttribute("class"),
      fill: frames[0].getComputedStyle(bar).fill,
      height: bar.getBoundingClientRect().height,
    }))),
  });
};
</script>"""
CHROMIUM = (
    "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync "
    "--disable-background-networking --disable-component-update --allow-file-access-from-files "
    "--user-data-dir=profile" + " --no-sandbox" * (os.geteuid() == 0)
)


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_browser_draws_the_retry_and_the_skew_and_shows_names_as_text(sh):
    sh.write(f"in/{MARKUP}.csv", numbered_rows(20_000)[0] + "short\n")
    sh.job(f"""
        def setup(s, c):
            if c.phase == "reduce" and not os.path.exists("died"):
                os.mkdir("died"); os._exit(3)
        def map(s, r, c): c.count({MARKUP!r}, {MARKUP!r}); yield r["k"], 1
        def partition(s, k, n): return int(len(k) == 3)
    """)
    sh("mrsort run job.py in out/ --reducers 2 -j 1 --attempts 2")
    sh("mrsort report out -o report.html")
    sh.write("probe.html", PROBE)
    dumped = sh(f"TMPDIR=/tmp {CHROMIUM} --dump-dom probe.html")
    page = json.loads(unescape(re.search("<pre>(.*)</pre>", dumped)[1]))

    assert (page["active"], page["overflows"], page["text"].count(MARKUP)) == (0, False, 3)
    assert "1 attempt failed" in page["text"]
    assert "Partition 1 has 9" in page["text"]
    tasks, rows, _ = page["bars"]
    assert [bar["kind"] for bar in tasks] == ["map", "failed", "reduce retry", "reduce"]
    assert len({bar["fill"] for bar in tasks}) == 3
    assert rows[1]["height"] / rows[0]["height"] == pytest.approx(9, rel=0.02)


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("sort -k k in.csv -o out/ -S 40K", "More memory"),
        ("run job.py in.csv out/", "a combiner would shrink"),
        ("sort -k k in.csv -o out/", None),
    ],
)
def test_advice_is_given_only_where_it_would_help(sh, command, advice):
    sh.write("in.csv", numbered_rows(120_000, keys=10)[0])
    sh.job("def map(s, r, c): yield r['k'], 1\ndef reduce(s, g, r, c): yield g, sum(r.values())")
    page = sh(f"mrsort {command} -j 1 -q && mrsort report out")
    assert advice in page if advice else "Worth a look" not in page


def text_of(page):
    return " ".join(unescape(re.sub(r"(?s)<style>.*</style>|<[^>]*>", " ", page)).split())


@pytest.mark.parametrize(
    "command",
    [
        "sort --group-by city -k n in.csv -o out/",
        "sort -k city:desc --partial in.csv -o out/",
        "window --group-by city -k n -a rank in.csv -o out/",
        "join in.csv cities.csv -k city -o out/",
        "run job.py in.csv out/",
        "stream -input in.csv -output out/ -mapper 'cut -d, -f1'",
    ],
)
def test_the_key_that_makes_a_partition_heavy_is_named(sh, command):
    cities = ["Lima" if n % 5 < 3 else f"town{n}" for n in range(20_000)]
    sh.write("in.csv", "city,n\n" + "".join(f"{city},{n}\n" for n, city in enumerate(cities)))
    sh.write("cities.csv", "city,country\nLima,Peru\n")
    sh.job("def map(s, r, c): yield r['city'], r['n']")
    page = sh(f"mrsort {command} --reducers 4 --split-size 100K -j 1 -q && mrsort report out")
    partitions = json.loads((sh / "out/_job.json").read_text())["partitions"]
    heaviest = max(partitions, key=lambda each: each["rows"])
    assert [each for each in partitions if "heavy_keys" in each] == [heaviest]
    (heavy,) = heaviest["heavy_keys"]
    assert heavy == {"key": ["Lima"], "rows": pytest.approx(12_000, rel=0.1)}
    assert "The key 'Lima' has about" in text_of(page)


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("window -k n -a rank in.csv", "all the rows are one group"),
        ("sort --lines --partial lines.txt", "The key 'Lima 1' has about"),
        ("diff in.csv in.csv --ignore n", "The key 'Lima' has about"),
    ],
)
def test_skew_is_explained_where_no_key_was_given(sh, command, advice):
    sh.write("lines.txt", "Lima 1\n" * 20_000)
    sh.write("in.csv", "city,n\n" + "".join(f"Lima,{n}\n" for n in range(20_000)))
    assert advice in text_of(sh(f"mrsort {command} -o out/ --reducers 4 -q && mrsort report out"))


@pytest.mark.parametrize("name", ["r.pdf", "r.json", "r/"])
def test_a_name_that_is_not_a_pages_is_refused(sh, name):
    assert "report.html" in sh.error(f"mrsort report $ROOT/tests/stored/format-1 -o {name}")


def test_the_inputs_and_options_are_named_but_no_secret(sh):
    sh.write("in/a.csv", "k;n\na;1\n")
    sh.write("in/b.csv", "k;n\nb;2\n")
    sh.job("def map(s, r, c): yield r['k'], 1")
    secrets = "-D db_password=hunter2 -D db=postgres://me:hunter2@db/x"
    sh(f"mrsort run job.py in out/ -t ';' --reducers 0 -D gap=600 {secrets} -q")
    page = text_of(sh("mrsort report out"))
    assert "Inputs in 2 files, 16 bytes" in page
    assert all(each in page for each in ("delimiter ;", "reducers 0", "gap=600"))
    assert "overwrite" not in page and "format text" not in page
    assert "hunter2" not in (sh / "out/_job.json").read_text()


def test_a_run_that_fails_at_once_shows_why_and_what_was_asked(sh):
    sh.error("mrsort group -k city -a count absent.csv --stats job.json")
    page = text_of(sh("mrsort report job.json"))
    assert "The run failed: absent.csv" in page
    assert all(each in page for each in ("Inputs absent.csv", "keys city", "aggregates count"))


def test_steps_show_which_failed_and_which_an_earlier_run_did(sh):
    sh.write("in.csv", "k\na\nb\n")
    sh.write(
        "steps.py",
        "import os, mrsort\n"
        "class First(mrsort.Job):\n"
        "    def map(s, r, c): yield r['k'], 1\n"
        "class Second(mrsort.Job):\n"
        "    def map(s, pair, c): os.stat('ready'); yield pair\n"
        "class Both(mrsort.Pipeline): steps = (First, Second)\n",
    )
    run = "mrsort run steps.py in.csv out/ --resume -T . --stats job.json -q"
    failed = text_of(sh(f"{run} 2> /dev/null || mrsort report job.json"))
    assert re.search(r"Step 1: First done [\d.]+ s 2 2 2 Step 2: Second did not finish", failed)
    resumed = text_of(sh(f"touch ready && {run} 2> /dev/null && mrsort report job.json"))
    assert re.search(r"First done in an earlier run .* Second done \d", resumed)
    assert "Earlier runs had finished 1 step" in resumed


@pytest.mark.parametrize("command", ["sort -o sorted.csv", "run word-count - out/ --reducers 0 -q"])
def test_a_run_with_no_rows_can_be_drawn(sh, command):
    assert "0 rows in" in sh(f"mrsort {command} --stats job.json && mrsort report job.json")


@pytest.mark.parametrize("content", ["k,n\n", "[]", '{"format": 1, "files": []}'])
def test_what_is_no_job_record_is_refused(sh, content):
    sh.write("job.json", content)
    assert "job record" in sh.error("mrsort report job.json -o report.html")
    assert not (sh / "report.html").exists()
