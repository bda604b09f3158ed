"""What is compared with what. A command is a shell line, with {names} for its files."""

import shlex
from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

from benchmarks.dialects import DIALECTS, LAYOUTS
from benchmarks.spellings import SPELLINGS, Spelling

GB = 10_000_000  # rows of about 100 bytes
TOOLS = {"ClickHouse", "Polars", "DuckDB", "GNU sort", "mrjob", "mrsort 0.1.0"}
DATA = {
    "flights": ("flights", GB),
    "flights_half": ("flights", GB // 2),
    "flights_5": ("flights", 5 * GB),
    "flights_gz": ("flights.gz", GB),
    "flights_zst": ("flights.zst", GB),
    "flights_jsonl": ("flights.jsonl", 1_000_000),
    "flights_parquet": ("flights.parquet", 4_000_000),
    "flights_csv": ("flights", 4_000_000),
    "runs_8": ("runs-8", GB),
    "runs_1000": ("runs-1000", GB),
    "integers": ("integers", 20_000_000),
    "few": ("flights", 100),
    "planes": ("planes", 1),
    "reviews": ("reviews", 4_000_000),
    "clicks": ("clicks", 1_000_000),
    "documents": ("documents", 50_000),
    "new_york": ("new-york", 10_800_000),
    "new_york_iso": ("new-york-iso", 10_800_000),
    "new_york_weather": ("new-york-weather", 10_800_000),
    "old_dump": ("old-dump", GB // 2),
    "new_dump": ("new-dump", GB // 2),
    "new_york_integers": ("new-york-integers", 10_800_000),
    **{f"key_{name}".replace("-", "_"): (f"key-{name}", 3_000_000) for name in SPELLINGS},
    **{name.replace("-", "_"): (name, GB) for name in LAYOUTS},
    **{
        kind.replace("-", "_"): (kind, GB)
        for kind in ("tera", "random", "sorted", "reversed", "one-key", "korean")
    },
}


class Check(NamedTuple):
    """Outputs agree if they have the same keys in the same order, and the same rows."""

    keys: Sequence[str] | Sequence[int] = ()  # with none, they must be the same bytes
    rows: bool = True  # False where tools may pick different rows among ties
    ordered: bool = True
    suffix: str = ""  # of a compressed output
    format: str = "csv"
    fetch: str = ""  # a command that brings the output to {out}


class Case(NamedTuple):
    """`speed-up` is the fastest other's time over ours, `time` is ours over the other's, and
    `share` is the main process's percentage of the processor's time."""

    name: str
    work: str
    ours: str
    others: Mapping[str, str]
    measure: str
    goal: float | None
    check: Check | None = Check()
    baseline: str = ""  # the same work on an integer key
    baseline_goal: float | None = None  # for our time over that
    rivals: Mapping[str, float] = {}  # goals for the speed-up over certain others
    is_on_disk: bool = False  # its input is evicted from the page cache before each run
    max_requests: int = 0  # a goal, for those that `--stats {out}.json` counts

    @property
    def table(self) -> str:
        if self.baseline:
            return "keys"
        if self.name.startswith("dialect-"):
            return "dialects"
        if self.name.startswith("store"):
            return "stores"
        if self.name.startswith("table-"):
            return "tables"
        if self.name.startswith("format-"):
            return "formats"
        if self.name.startswith(("job-", "resume")):
            return "jobs"
        if self.measure == "share":
            return "share"
        return "peers" if self.others.keys() & TOOLS else "itself"


def peer(tool: str, recipe: str, inputs: str = "{flights}", suffix: str = "") -> str:
    return f"python -m benchmarks.peers {tool.lower()} {recipe} {{out}}{suffix} {inputs}"


def peers(
    recipe: str,
    inputs: str = "{flights}",
    tools: Sequence[str] = ("ClickHouse", "Polars", "DuckDB"),
    suffix: str = "",
) -> dict[str, str]:
    return {tool: peer(tool, recipe, inputs, suffix) for tool in tools}


def clickhouse_by(data: str, order: str, recipe: str = "by") -> dict[str, str]:
    return {"ClickHouse": peer("ClickHouse", recipe, f"{data} {shlex.quote(order)}")}


def cell(number: int, last: int) -> str:
    """Of a line, in ClickHouse's SQL. Cells with the same `last` share one split."""
    return f"splitByChar(',', line, {last})[{number}]"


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


def by_lines(name: str, work: str, data: str) -> Case:
    gnu = f"LC_ALL=C sort -S 8G --parallel $(nproc) {data} -o {{out}}"
    others = peers("lines", data, ["ClickHouse"]) | {"GNU sort": gnu}
    ours = f"mrsort sort --lines -S 256M {data} -o {{out}}"
    return Case(name, work, ours, others, "speed-up", None, rivals={"GNU sort": 3})


def merged(files: int) -> Case:
    folder = f"{{runs_{files}}}"
    sort = f"mrsort sort --no-header -k 17 -k 10 -S 256M {folder} -o {{out}}"
    gnu = f"LC_ALL=C sort -m -s -t, -k17,17 -k10,10n -S 256M {folder}/* -o {{out}}"
    others = clickhouse_by(f"'{folder}/*'", f"{cell(17, 17)}, toInt32({cell(10, 17)})", "lines")
    others |= {"GNU sort": gnu, "without `-m`": sort}
    work = f"`-m` of {files:,} files of flights"
    return Case(f"merge-{files}", work, f"{sort} -m", others, "speed-up", 1, Check([16, 9]))


def compressed(suffix: str, name: str) -> list[Case]:
    data, tools = f"{{flights_{suffix}}}", ["ClickHouse", "DuckDB"]
    reading = Case(
        f"from-{suffix}",
        f"Flights from one {name} file",
        f"{SORT} {data} -o {{out}}",
        peers("sort", data, tools),
        "speed-up",
        None,
        FLIGHTS,
    )
    writing = Case(
        f"to-{suffix}",
        f"Flights to a {name} file",
        f"{TO_FILE}.{suffix}",
        peers("sort", tools=tools, suffix=f".{suffix}"),
        "speed-up",
        None,
        FLIGHTS._replace(suffix=f".{suffix}"),
    )
    return [reading, writing]


def spelled(name: str, spelling: Spelling) -> Case:
    data = f"{{key_{name}}}".replace("-", "_")
    others = {"Polars": peer("Polars", "spelled", f"{data} {name}")} if spelling.polars else {}
    if "," in spelling.shown:
        others |= clickhouse_by(data, spelling.clickhouse)
    else:
        others |= clickhouse_by(data, spelling.clickhouse.replace("key", cell(2, 2)), "lines_by")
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


def converted(source: str, result: str) -> Case:
    """mrsort checks every cell before it gives a column a type, and DuckDB looks at a sample."""
    data = f"{{flights_{source}}}"
    nulls = "--null NA" if source == "csv" else ""
    return Case(
        f"format-{source}-to-{result}",
        f"{FORMATS[source]} to {FORMATS[result]}",
        f"{SORT} {nulls} --format {result} {data} -o {{out}}",
        {"DuckDB": peer("DuckDB", "convert", f"{data} {source} {result}")},
        "speed-up",
        None,
        FLIGHTS._replace(format=result),
    )


def on_tables(name: str, work: str, ours: str, inputs: str, goal: float, check: Check) -> Case:
    ours, others = f"mrsort {ours} {inputs} -S 256M -q -o {{out}}", peers(name, inputs)
    if name == "diff":
        ours += " || test $? = 1"
    return Case(f"table-{name}".replace("_", "-"), work, ours, others, "speed-up", goal, check)


TOTALS = "-a count -a sum:Distance -a max:DepDelay"
FORMATS = {"csv": "CSV", "jsonl": "JSON Lines", "parquet": "Parquet"}
NEW_YORK = "mrsort sort --secondary -k origin -k time_hour:desc"
NEW_YORK_ORDER = (
    f"{cell(13, 19)}, parseDateTimeInJodaSyntax({cell(19, 19)}, 'M/d/yyyy h:mm:ss a', 'UTC') DESC"
)
SORT = "mrsort sort -k Origin -k DepDelay:desc -S 256M"
TO_FILE = SORT + " {flights} -o {out}"
SYNCED = TO_FILE + " --fsync"
TRANSFER = "python -m benchmarks.transfer"
UPLOAD = TRANSFER + " {flights} {store}/in.csv"
IN_STORE = SORT + " {store}/in.csv -o {store}/out.csv --stats {out}.json"
BY_HAND = (
    f"{TRANSFER} {{store}}/in.csv {{out}}.in; {SORT} {{out}}.in -o {{out}}.out; "
    f"{TRANSFER} {{out}}.out {{store}}/out.csv"
)
DOWNLOADED = Check(fetch=TRANSFER + " {store}/out.csv {out}")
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
        None,
        FLIGHTS,
        rivals={"ClickHouse": 2, "Polars": 3},
    ),
    Case(
        "released",
        "The same, against the first release",
        TO_FILE,
        {"mrsort 0.1.0": TO_FILE.replace("mrsort", "{released}")},
        "speed-up",
        1.4,
    ),
    Case(
        "limited",
        "The same, with the peers held to 256 MB",
        TO_FILE,
        {
            "ClickHouse": peer("ClickHouse", "sort", f"{{flights}} {256 << 20}"),
            "DuckDB": peer("DuckDB", "sort", "{flights} 256MB"),
            "GNU sort": gnu_sort("256M"),
        },
        "speed-up",
        8,
        FLIGHTS,
    ),
    Case(
        "disk",
        "The same, from the disk and with `--fsync`",
        SYNCED,
        {"ClickHouse": peer("ClickHouse", "sort") + "; sync {out}"},
        "speed-up",
        None,
        FLIGHTS,
        is_on_disk=True,
    ),
    *compressed("gz", "gzip"),
    *compressed("zst", "zstd"),
    Case(
        "url",
        "Quoted multi-line text, by a long key with shared prefixes",
        "mrsort sort -k url -S 256M {reviews} -o {out}",
        clickhouse_by("{reviews}", "url") | peers("url", "{reviews}", ["Polars", "DuckDB"]),
        "speed-up",
        2,
        Check(["url"]),
    ),
    Case(
        "posted",
        "The same, by a timestamp",
        "mrsort sort -k posted -S 256M {reviews} -o {out}",
        clickhouse_by("{reviews}", "posted") | peers("posted", "{reviews}", ["Polars", "DuckDB"]),
        "speed-up",
        2,
        Check(["posted"]),
    ),
    by_lines("lines", "100-byte lines with random keys, `--lines`", "{tera}"),
    by_lines("flight-lines", "Flights with `--lines`: long shared prefixes", "{flights}"),
    Case(
        "text-keys",
        "Real flights by two text keys, the first a timestamp",
        "mrsort sort -k time_hour:text -k dest -S 256M {new_york_iso} -o {out}",
        clickhouse_by("{new_york_iso}", f"{cell(19, 19)}, {cell(14, 19)}", "lines_by")
        | {"GNU sort": gnu_sort("8G", "-k19,19 -k14,14", "{new_york_iso}")},
        "speed-up",
        None,
        Check(["time_hour", "dest"]),
        rivals={"GNU sort": 5},
    ),
    Case(
        "integers",
        "20 million integers, one a row",
        "mrsort sort -k n -S 256M {integers} -o {out}",
        peers("integers", "{integers}", ["ClickHouse", "Polars"]),
        "speed-up",
        None,
        rivals={"Polars": 1},
    ),
    merged(8),
    merged(1000),
    Case(
        "delay-count",
        "`delay-count`",
        delay_count("flights"),
        peers("delay_count", tools=["ClickHouse", "Polars"]),
        "speed-up",
        None,
        rivals={"Polars": 1.75},
    ),
    Case(
        "count",
        "`--count` of 1.9 million keys",
        "mrsort sort -k Origin,FlightNum --count {flights} -o {out}",
        peers("count", tools=["ClickHouse", "Polars"]),
        "speed-up",
        None,
        Check(["Origin", "FlightNum"]),
        rivals={"Polars": 1.25},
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
        "job-visits",
        "The visits job, 1 million clicks",
        "mrsort run examples/visits.py {clicks} - -q --reducers $(nproc) > {out}",
        {"mrjob": "python benchmarks/mrjob_visits.py -q -r local {clicks} > {out}"},
        "speed-up",
        5,
        Check(ordered=False),
    ),
    Case(
        "job-pipeline",
        "TF-IDF in three steps, 2 million words",
        "mrsort run examples/tfidf.py {documents} - -q --reducers $(nproc) > {out}",
        {"mrjob": "python benchmarks/mrjob_tfidf.py -q -r local {documents} > {out}"},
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
        "gzip",
        "From one gzip file",
        SORT + " {flights_gz} -o {out}",
        {"the plain file": TO_FILE},
        "time",
        1.5,
    ),
    Case(
        "compress-temp",
        "`--compress-temp`",
        TO_FILE + " --compress-temp",
        {"without it": TO_FILE},
        "time",
        None,
    ),
    Case(
        "resume",
        "Flights sorted with `--resume`",
        TO_FILE + " --resume -q",
        {"without it": TO_FILE},
        "time",
        1.1,
    ),
    *(
        Case(
            f"resume-{parts}",
            f"The same, with `--reducers {parts}`",
            f"{TO_FILE} --reducers {parts} --resume -q",
            {"without it": f"{TO_FILE} --reducers {parts}"},
            "time",
            1.1,
            None,
        )
        for parts in (1, 8)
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
        "store",
        "From the store to the store",
        IN_STORE,
        {"by hand": BY_HAND},
        "time",
        1.2,
        DOWNLOADED,
    ),
    Case(
        "store-spills",
        "With its spills there too",
        IN_STORE + " -T {store}/tmp",
        {"by hand": BY_HAND},
        "time",
        None,
        DOWNLOADED,
        max_requests=2000,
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
        "disk-floor",
        "The floor, from the disk and with `--fsync`",
        SYNCED,
        {"copying the file once": "dd if={flights} of={out} bs=1M conv=fsync status=none"},
        "time",
        None,
        None,
        is_on_disk=True,
    ),
    Case(
        "combiner",
        "`delay-count` on 5 GB",
        delay_count("flights_5"),
        {"`--no-combiner`": delay_count("flights_5", "--no-combiner")},
        "speed-up",
        None,
    ),
    *(
        Case(f"share-{name}", work, f"exec {command}", {}, "share", 3, None)
        for name, work, command in [
            ("1", "Sort 1 GB", TO_FILE),
            ("5", "Sort 5 GB", SORT + " {flights_5} -o {out}"),
            ("join", "Join 5 GB", "mrsort join {flights_5} {planes} -k TailNum -o {out}"),
            ("job", "`delay-count` on 5 GB", delay_count("flights_5")),
        ]
    ),
    *(
        Case(
            f"dialect-{name}",
            written.work,
            f"{SORT} {written.options} {{{name.replace('-', '_')}}} -o {{out}}",
            {"plain CSV": TO_FILE},
            "time",
            1.3,
            None,
        )
        for name, written in DIALECTS.items()
    ),
    Case(
        "dialect-long-separator-by-size",
        "`-t ::`, against as many bytes",
        SORT + " -t :: {long_separator} -o {out}",
        {"plain CSV with a longer last cell": SORT + " {padded} -o {out}"},
        "time",
        1.3,
        None,
    ),
    Case(
        "format-jsonl",
        "JSON Lines",
        SORT + " {flights_jsonl} -o {out}",
        peers("json_lines", "{flights_jsonl}", ["Polars"]),
        "speed-up",
        1.5,
        FLIGHTS._replace(format="jsonl"),
    ),
    Case(
        "format-parquet",
        "Parquet",
        SORT + " {flights_parquet} -o {out}",
        {
            "DuckDB": peer("DuckDB", "convert", "{flights_parquet} parquet parquet"),
            "DuckDB in 256 MB": peer(
                "DuckDB", "convert", "{flights_parquet} parquet parquet 256MB"
            ),
        },
        "speed-up",
        1,
        FLIGHTS._replace(format="parquet"),
        rivals={"DuckDB in 256 MB": 1.5},
    ),
    on_tables(
        "few_groups",
        "Count, sum and maximum, by 3,600 groups",
        f"group -k Origin,Month {TOTALS}",
        "{flights}",
        1.1,
        Check(["Origin", "Month"]),
    ),
    on_tables(
        "many_groups",
        "The same, by 1.9 million groups",
        f"group -k Origin,FlightNum {TOTALS}",
        "{flights}",
        1,
        Check(["Origin", "FlightNum"]),
    ),
    on_tables(
        "median",
        "A median by airport",
        "group -k Origin -a median:DepDelay",
        "{flights}",
        1,
        Check(["Origin"]),
    ),
    on_tables(
        "window",
        "Row number and running sum by plane, on real flights",
        "window --group-by tailnum -k time_hour,flight,distance -a row_number -a cumsum:distance",
        "{new_york_iso}",
        2,
        Check(["tailnum", "row_number"]),
    ),
    on_tables(
        "diff",
        "A diff of two shuffled dumps of 500 MB, with 0.5% changed",
        "diff -k id",
        "{old_dump} {new_dump}",
        2,
        Check(["id", "change"]),
    ),
    on_tables(
        "as_of",
        "Real flights joined to the weather as of their hour",
        "join -k origin --asof time_hour --suffix _weather",
        "{new_york_iso} {new_york_weather}",
        1.5,
        Check(["origin", "time_hour"]),
    ),
    on_tables(
        "shuffle", "A shuffle", "sort --shuffle --seed 1", "{flights}", 2, Check(ordered=False)
    ),
    *(converted(*pair) for pair in permutations(FORMATS, 2)),
    *(spelled(name, spelling) for name, spelling in SPELLINGS.items()),
    Case(
        "key-new-york",
        "1 GB of real flights, by `origin` and `1/1/2013 5:00:00 AM`",
        NEW_YORK + " {new_york} -o {out}",
        peers("new_york", "{new_york}", ["Polars"])
        | clickhouse_by("{new_york}", NEW_YORK_ORDER, "lines_by"),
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
