"""What is compared with what. A command is a shell line, with {names} for its files."""

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from benchmarks.spellings import SPELLINGS, Spelling

GB = 10_000_000  # rows of about 100 bytes
DATA = {
    "flights": ("flights", GB),
    "flights_half": ("flights", GB // 2),
    "flights_5": ("flights", 5 * GB),
    "flights_12": ("flights", 12 * GB),
    "few": ("flights", 100),
    "planes": ("planes", 1),
    "reviews": ("reviews", 4_000_000),
    "clicks": ("clicks", 1_000_000),
    "new_york": ("new-york", 10_800_000),
    "new_york_integers": ("new-york-integers", 10_800_000),
    **{f"key_{name}".replace("-", "_"): (f"key-{name}", 3_000_000) for name in SPELLINGS},
    **{
        kind.replace("-", "_"): (kind, GB)
        for kind in ("tera", "random", "sorted", "reversed", "one-key", "korean")
    },
}


class Check(NamedTuple):
    """Outputs agree if they have the same keys in the same order, and the same rows."""

    keys: Sequence[str] = ()  # with none, they must be the same bytes
    rows: bool = True  # False where tools may pick different rows among ties
    ordered: bool = True


class Case(NamedTuple):
    """`speed-up` is the fastest other's time over ours, and `time` is ours over the other's."""

    name: str
    work: str
    ours: str
    others: Mapping[str, str]
    measure: str
    goal: float | None
    check: Check | None = Check()
    baseline: str = ""  # the same work on an integer key. Such cases have a table of their own
    baseline_goal: float | None = None  # for our time over that


def peer(recipe: str, inputs: str = "{flights}") -> str:
    return f"python -m benchmarks.peers {recipe} {{out}} {inputs}"


def peers(recipe: str, inputs: str = "{flights}") -> dict[str, str]:
    return {tool: peer(f"{tool.lower()}_{recipe}", inputs) for tool in ("Polars", "DuckDB")}


def gnu_sort(memory: str, keys: str = "-k17,17 -k16,16nr", data: str = "{flights}") -> str:
    return (
        "{{ IFS= read -r header; echo $header; "
        f"LC_ALL=C sort -s -t, {keys} -S {memory} --parallel $(nproc); "
        f"}}}} < {data} > {{out}}"
    )


def by_key(data: str) -> str:
    return f"mrsort sort -k key -S 256M {{{data}}} -o {{out}}"


def delay_count(data: str, options: str = "") -> str:
    return f"mrsort run delay-count {{{data}}} - -q {options} > {{out}}"


def spelled(name: str, spelling: Spelling) -> Case:
    data = f"{{key_{name}}}".replace("-", "_")
    others = {"Polars": peer("polars_spelled", f"{data} {name}")} if spelling.polars else {}
    if spelling.gnu:
        others["GNU sort"] = gnu_sort("8G", f"-k2,2{spelling.gnu}", data)
    modifier = spelling.modifier and f":{spelling.modifier}"
    shown = "`:order=`" if "order=" in modifier else f"`{modifier}`"
    return Case(
        f"key-{name}",
        f"`{spelling.shown}`" + (f", {shown}" if modifier else ""),
        f"mrsort sort -k {shlex.quote(f'key{modifier}')} -S 256M {data} -o {{out}}",
        others,
        "speed-up",
        2,
        Check(["n"]),
        f"mrsort sort -k n -S 256M {data} -o {{out}}",
        spelling.goal,
    )


def typed_column(name: str, kind: str) -> Case:
    data = f"{{key_{name}}}".replace("-", "_")
    run = f"mrsort run benchmarks/typed_column.py {data} - -q"
    return Case(
        f"key-job-{kind}",
        f"A job's `{kind}` column of `{SPELLINGS[name].shown}`",
        f"{run} -D column=key -D type={kind} > {{out}}",
        {},
        "speed-up",
        None,
        Check(),
        f"{run} -D column=n -D type=int > {{out}}",
    )


NEW_YORK = "mrsort sort --secondary -k origin -k time_hour:desc"
SORT = "mrsort sort -k Origin -k DepDelay:desc -S 256M"
TO_FILE = SORT + " {flights} -o {out}"
FLIGHTS = Check(["Origin", "DepDelay"])
SHAPES = {
    "sorted": "Sorted input",
    "reversed": "Reversed input",
    "one_key": "All one key",
    "korean": "Korean keys",
}

CASES = [
    Case(
        "sort",
        "Flights by Origin, DepDelay descending, `-S 256M`",
        TO_FILE,
        peers("sort") | {"GNU sort": gnu_sort("8G")},
        "speed-up",
        3,
        FLIGHTS,
    ),
    Case(
        "limited",
        "The same, with the peers held to 256 MB",
        TO_FILE,
        {"DuckDB": peer("duckdb_sort", "{flights} 256MB"), "GNU sort": gnu_sort("256M")},
        "speed-up",
        8,
        FLIGHTS,
    ),
    Case(
        "url",
        "Quoted multi-line text, by a long key with shared prefixes",
        "mrsort sort -k url -S 256M {reviews} -o {out}",
        peers("url", "{reviews}"),
        "speed-up",
        2,
        Check(["url"]),
    ),
    Case(
        "posted",
        "The same, by a timestamp",
        "mrsort sort -k posted -S 256M {reviews} -o {out}",
        peers("posted", "{reviews}"),
        "speed-up",
        2,
        Check(["posted"]),
    ),
    Case(
        "lines",
        "100-byte lines with random keys, `--lines`",
        "mrsort sort --lines -S 256M {tera} -o {out}",
        {"GNU sort": "LC_ALL=C sort -S 8G --parallel $(nproc) {tera} -o {out}"},
        "speed-up",
        3,
    ),
    Case(
        "delay-count",
        "`delay-count`",
        delay_count("flights"),
        {"Polars": peer("polars_delay_count")},
        "speed-up",
        1.5,
    ),
    Case(
        "top",
        "Top 3 of each group",
        "mrsort sort --group-by Origin -k DepDelay:desc --top 3 {flights} -o {out}",
        peers("top"),
        "speed-up",
        1.5,
        FLIGHTS._replace(rows=False),
    ),
    Case(
        "unique",
        "`-u`, 1.9 million distinct keys",
        "mrsort sort -k Origin,FlightNum -u {flights} -o {out}",
        peers("unique"),
        "speed-up",
        1.5,
        Check(["Origin", "FlightNum"], rows=False),
    ),
    Case(
        "join",
        "Flights joined to 5,000 planes",
        "mrsort join {flights} {planes} -k TailNum -o {out}",
        peers("join", "{flights} {planes}"),
        "speed-up",
        1.5,
        Check(["TailNum"]),
    ),
    Case(
        "visits",
        "The visits job, 1 million clicks",
        "mrsort run examples/visits.py {clicks} - -q --reducers $(nproc) > {out}",
        {"mrjob": "python benchmarks/mrjob_visits.py -q -r local {clicks} > {out}"},
        "speed-up",
        5,
        Check(ordered=False),
    ),
    Case(
        "start",
        "100 rows in a pipe",
        "cat {few} | " + SORT + " > {out}",
        {"`import click, msgpack`": "python -c 'import click, msgpack'"},
        "time",
        2,
        None,
    ),
    *(
        Case(
            name.replace("_", "-"),
            work,
            by_key(name),
            {"random ASCII keys": by_key("random")},
            "time",
            1.5,
            None,
        )
        for name, work in SHAPES.items()
    ),
    Case(
        "pipes",
        "Standard input to standard output",
        "cat {flights} | " + SORT + " | cat > {out}",
        {"file to file": TO_FILE},
        "time",
        1.5,
    ),
    Case(
        "workers",
        "Two workers",
        TO_FILE + " -j 2",
        {"one worker": TO_FILE + " -j 1"},
        "speed-up",
        1.7,
    ),
    Case(
        "scale",
        "5 GB",
        SORT + " {flights_5} -o {out}",
        {"500 MB": SORT + " {flights_half} -o {out}"},
        "time",
        12,
        None,
    ),
    Case(
        "cluster",
        "Two Dask workers",
        TO_FILE + " --cluster {cluster}",
        {"local": TO_FILE},
        "time",
        1.5,
    ),
    Case(
        "floor",
        "The floor: flights sorted",
        TO_FILE,
        {
            "copying the file twice": (
                "dd if={flights} of={out}.1 bs=1M status=none; "
                "dd if={out}.1 of={out} bs=1M status=none"
            )
        },
        "time",
        None,
        None,
    ),
    Case(
        "combiner",
        "`delay-count` on 120 million rows, 12 GB",
        delay_count("flights_12"),
        {"`--no-combiner`": delay_count("flights_12", "--no-combiner")},
        "speed-up",
        None,
    ),
    *(spelled(name, spelling) for name, spelling in SPELLINGS.items()),
    Case(
        "key-new-york",
        "1 GB of real flights, by `origin` and `1/1/2013 5:00:00 AM`",
        NEW_YORK + " {new_york} -o {out}",
        {"Polars": peer("polars_new_york", "{new_york}")},
        "speed-up",
        2,
        Check(["origin", "time_hour"]),
        NEW_YORK + " {new_york_integers} -o {out}",
        1.3,
    ),
    typed_column("us", "date"),
    typed_column("us", "datetime"),
    typed_column("dollars", "float"),
    typed_column("dollars", "Decimal"),
]
