"""The by-row example is tested with delay-count, which it must equal."""

import csv
from collections import Counter

from tests.support import FLIGHTS

SLICE = FLIGHTS / "nycflights13-slice.csv"
ROWS = list(csv.DictReader(SLICE.read_text().splitlines()))


def test_visits_end_after_a_gap(sh):
    run = "mrsort run $ROOT/examples/visits.py $ROOT/sample_data/clicks.csv -"
    assert sh(run) == "u1\t2\nu2\t2\nu3\t1\n"
    assert sh(f"{run} -D gap=100") == "u1\t2\nu2\t3\nu3\t1\n"


def test_the_chained_jobs_find_the_busiest_routes(sh):
    routes = Counter((row["origin"], row["dest"]) for row in ROWS)
    lines = sh("python $ROOT/examples/chained.py $FLIGHTS/nycflights13-slice.csv").splitlines()
    found = [line.replace("\t", ",").split(",") for line in lines]
    assert all(routes[origin, dest] == int(count) for origin, dest, count in found)
    assert [(origin, int(count)) for origin, _, count in found] == [
        (origin, count)
        for origin in ("EWR", "JFK", "LGA")
        for count in sorted((n for (o, _), n in routes.items() if o == origin), reverse=True)[:3]
    ]


def test_awk_finds_each_airports_worst_delay(sh):
    flown = [row for row in ROWS if row["dep_delay"] not in ("", "NA")]
    flown.sort(key=lambda row: float(row["dep_delay"]))
    worst = {row["origin"]: row["dep_delay"] for row in flown}
    lines = sh("sh $ROOT/examples/worst_delay.sh $FLIGHTS/nycflights13-slice.csv -").splitlines()
    assert sorted(tuple(line.split("\t")[:2]) for line in lines) == sorted(worst.items())
