"""The by-row example is tested with delay-count, which it must equal."""

import csv
import math
import random
from collections import Counter

from tests.support import FLIGHTS, ROOT

SLICE = FLIGHTS / "nycflights13-slice.csv"
ROWS = list(csv.DictReader(SLICE.read_text().splitlines()))


def test_visits_end_after_a_gap(sh):
    run = "mrsort run $ROOT/examples/visits.py $ROOT/sample_data/clicks.csv -"
    assert sh(run) == "u1\t2\nu2\t2\nu3\t1\n"
    assert sh(f"{run} -D gap=100") == "u1\t2\nu2\t3\nu3\t1\n"


def test_the_pipeline_weighs_words_as_plain_python_does(sh):
    pick = random.Random(1)
    rows = [(f"d{n % 40}", pick.choices([*"abcdé7", "007"], k=n % 5)) for n in range(90)]
    sh.write("in.csv", "id,text\n" + "".join(f"{doc},{' '.join(text)}\n" for doc, text in rows))
    documents = {
        doc: Counter(w for each, text in rows if each == doc for w in text) for doc, _ in rows
    }
    having = Counter(word for counts in documents.values() for word in counts)
    weights = {
        (word, doc): count / counts.total() * math.log(len(documents) / having[word])
        for doc, counts in documents.items()
        for word, count in counts.items()
    }
    printed = sh("mrsort run $ROOT/examples/tfidf.py in.csv - --format csv --reducers 3")
    header, *found = csv.reader(printed.splitlines())
    assert header == ["word", "id", "tfidf"]
    assert sorted(found) == sorted([*key, str(round(each, 6))] for key, each in weights.items())


def test_the_reduce_side_join_gives_each_sale_its_country(sh):
    paths = {name: ROOT / "sample_data" / f"{name}.csv" for name in ("sales", "cities")}
    sales, cities = (list(csv.DictReader(path.read_text().splitlines())) for path in paths.values())
    countries = {row["name"]: row["country"] for row in cities}
    named = " ".join(f"{name}={path}" for name, path in paths.items())
    printed = sh(f"mrsort run $ROOT/examples/sales_by_country.py {named} - --format lines")
    assert printed.splitlines() == [
        f"{countries.get(row['city'], '')},{row['city']}\t{row['item']},{row['amount']}"
        for row in sorted(sales, key=lambda row: row["city"])
    ]


def test_the_iterated_job_finds_connected_components(sh):
    pick = random.Random(2)
    links = [(f"n{pick.randrange(60)}", f"n{pick.randrange(60)}") for _ in range(35)]
    sh.write("in.csv", "a,b\n" + "".join(f"{a},{b}\n" for a, b in links))
    together = {node: {node} for link in links for node in link}
    for a, b in links:
        together |= dict.fromkeys(both := together[a] | together[b], both)
    assert sh("python $ROOT/examples/components.py in.csv").splitlines() == [
        f"{node}\t{min(together[node])}" for node in sorted(together)
    ]


def test_awk_finds_each_airports_worst_delay(sh):
    flown = [row for row in ROWS if row["dep_delay"] not in ("", "NA")]
    flown.sort(key=lambda row: float(row["dep_delay"]))
    worst = {row["origin"]: row["dep_delay"] for row in flown}
    lines = sh("sh $ROOT/examples/worst_delay.sh $FLIGHTS/nycflights13-slice.csv -").splitlines()
    assert sorted(tuple(line.split("\t")[:2]) for line in lines) == sorted(worst.items())
