import csv
from collections import Counter

import pytest

from tests.support import FLIGHTS

BY_ROW = "$ROOT/examples/delay_count_by_row.py"


def count_independently(paths):
    late, others = Counter(), Counter()
    for path in paths:
        with open(path, newline="") as file:
            for cells in csv.DictReader(file):
                row = {name.lower().replace("_", ""): cell for name, cell in cells.items()}
                for side in ("departure", "arrival"):
                    delay = row[f"{side[:3]}delay"]
                    if delay in ("", "NA"):
                        others[f"not_available_{side}"] += 1
                    elif float(delay) > 0:
                        late[side, int(row["year"]), int(row["month"])] += 1
                    else:
                        others[f"{'early' if float(delay) else 'scheduled'}_{side}"] += 1
    return "".join(f"{s}\t{y},{m}\t{n}\n" for (s, y, m), n in sorted(late.items())), others


@pytest.mark.parametrize("job", ["delay-count", "delay-count --no-combiner", BY_ROW])
def test_counts_equal_an_independent_count(sh, job):
    lines, counters = count_independently(FLIGHTS.iterdir())
    assert sh(f"mrsort run {job} $FLIGHTS - --split-size 30K --stats s.json") == lines
    assert sh.counters("s.json", "DelayCounters") == counters
    assert sh.counters("s.json")["Reduce input groups"] == 2 * 4
    assert sh.counters("s.json")["Map output records"] == sum(
        int(line.split()[2]) for line in lines.splitlines()
    )


def test_the_text_key_puts_october_before_february(sh):
    out = sh("mrsort run delay-count-text $FLIGHTS/generated-1988.csv - -D only=departure")
    assert [line.split()[1] for line in out.splitlines()[:5]] == [
        f"1988,{m}" for m in (1, 10, 11, 12, 2)
    ]


@pytest.mark.parametrize("reducers", [1, 3])
@pytest.mark.parametrize(
    ("job", "name"), [("delay-count",) * 2, ("delay-count-text",) * 2, (BY_ROW, "delay-count")]
)
def test_output_and_counters_equal_hadoops(sh, public_data, job, name, reducers):
    hadoop = public_data / "hadoop-output" / f"{name}-r{reducers}"
    run = f"mrsort run {job} {public_data}/flights/expo --reducers {reducers} --split-size 100K"
    sh(f"{run} a; diff -r -x _job.json a {hadoop}; {run} b --no-combiner; diff -r -x _job.json a b")
    ours = {
        label.upper().replace(" ", "_"): count
        for counts in sh.record("b")["counters"].values()
        for label, count in counts.items()
    }
    for line in hadoop.with_suffix(".counters.tsv").read_text().splitlines():
        assert ours[line.split()[0].upper()] == int(line.split()[1])


EXPO_ROW = ",".join(["2021", "10", *"0" * 12, "-2", "7", *"0" * 13])


@pytest.mark.parametrize(
    "given",
    [
        f"{EXPO_ROW}\n",
        '"YEAR","MONTH","DEP_DELAY","ARR_DELAY",\n2021,10,7.00,-2.00,\n',
        'FL_DATE,CITY,DEP_DELAY,ARR_DELAY\n2021-10-11,"Reno, NV",7.0,\n',
        "FL_DATE,DEP_DELAY,ARR_DELAY\n10/1/2021 12:00:00 AM,7.00,0.00\n",
        "FlightDate;DepDelay;ArrDelay\r\n13.10.2021;7,5;-2,0\r\n;;\r\n",
        "\ufeffOn-time report\n\nYear,Month,DepDelay,ArrDelay\n2021.0,10,7,NA",
    ],
)
def test_each_layout_of_flight_data_is_read(sh, given):
    assert sh("mrsort run delay-count - -", given) == "departure\t2021,10\t1\n"


def test_a_file_without_the_delays_or_a_row_without_its_month_is_an_error(sh):
    assert "'DepDelay' or 'ArrDelay'" in sh.error(
        "mrsort run delay-count - -", "Year,Month\n2021,1\n"
    )
    assert "<stdin>:3: 'Month' is missing" in sh.error(
        "mrsort run delay-count - -", "Year,Month,DepDelay,ArrDelay\n2021,1,1,1\n2021,NA,1,1\n"
    )
