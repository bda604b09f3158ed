"""Each peer's best recipe: python -m benchmarks.peers RECIPE OUTPUT INPUT...

No peer is asked for a stable order, which mrsort gives and they are faster without.
"""

import sys
from typing import Any


def _polars_flights(path: str, *columns: str) -> Any:
    """Parses only the keys, and carries each row as one string."""
    import polars as pl

    keys = pl.scan_csv(path, null_values="NA").select(columns)
    with open(path) as file:
        lines = pl.scan_lines(path, name=file.readline().rstrip()).slice(1)
    return pl.concat([keys, lines], how="horizontal")


def _polars_write_lines(table: Any, output: str) -> None:
    import polars as pl

    table.select(pl.last()).sink_csv(output, quote_style="never")


def polars_sort(output: str, path: str) -> None:
    table = _polars_flights(path, "Origin", "DepDelay")
    order = table.sort("Origin", "DepDelay", descending=[False, True], nulls_last=True)
    _polars_write_lines(order, output)


def polars_top(output: str, path: str) -> None:
    import polars as pl

    table = _polars_flights(path, "Origin", "DepDelay")
    top = table.group_by("Origin").agg(pl.all().top_k_by("DepDelay", 3))
    rows = top.explode(pl.exclude("Origin"))
    order = rows.sort("Origin", "DepDelay", descending=[False, True], nulls_last=True)
    _polars_write_lines(order, output)


def polars_unique(output: str, path: str) -> None:
    table = _polars_flights(path, "Origin", "FlightNum")
    distinct = table.unique(["Origin", "FlightNum"], keep="first")
    _polars_write_lines(distinct.sort("Origin", "FlightNum"), output)


def polars_join(output: str, path: str, planes: str) -> None:
    import polars as pl

    joined = _polars_flights(path, "TailNum").join(pl.scan_csv(planes), on="TailNum")
    joined.sort("TailNum").drop("TailNum").sink_csv(output, quote_style="never")


def _polars_reviews(output: str, path: str, key: str) -> None:
    """Times of one offset sort rightly as text, so they are not parsed."""
    import polars as pl

    pl.scan_csv(path, infer_schema=False).sort(key).sink_csv(output)


def polars_url(output: str, path: str) -> None:
    _polars_reviews(output, path, "url")


def polars_posted(output: str, path: str) -> None:
    _polars_reviews(output, path, "posted")


def polars_spelled(output: str, path: str, name: str) -> None:
    import polars as pl

    from benchmarks.spellings import SPELLINGS

    pl.scan_csv(path, infer_schema=False).sort(SPELLINGS[name].polars()).sink_csv(output)


def polars_new_york(output: str, path: str) -> None:
    """Each time occurs in some fifty rows, so Polars' cache of parsed times is left on."""
    import polars as pl

    moment = pl.col("time_hour").str.to_datetime("%m/%d/%Y %I:%M:%S %p")
    table = _polars_flights(path, "origin", "time_hour").with_columns(moment)
    _polars_write_lines(table.sort("origin", "time_hour", descending=[False, True]), output)


def polars_delay_count(output: str, path: str) -> None:
    import polars as pl

    late = {"arrival": (pl.col("ArrDelay") > 0).sum(), "departure": (pl.col("DepDelay") > 0).sum()}
    months = pl.scan_csv(path, null_values="NA").group_by("Year", "Month").agg(**late)
    counts = months.sort("Year", "Month").collect(engine="streaming")
    with open(output, "w") as file:
        for side in late:
            for year, month, count in counts.select("Year", "Month", side).rows():
                file.write(f"{side}\t{year},{month}\t{count}\n" * bool(count))


def _duckdb(query: str, output: str, options: str, memory: str = "") -> None:
    import duckdb

    limits = {"memory_limit": memory, "temp_directory": f"{output}.tmp"} if memory else {}
    connection = duckdb.connect(config={"preserve_insertion_order": False, **limits})
    connection.execute("SET enable_progress_bar = false")
    connection.execute(f"COPY ({query}) TO '{output}' (FORMAT csv, {options})")


def _duckdb_lines(path: str) -> str:
    """Each row as one string, under the header as its name, and the cells that keys need."""
    return f"""(
        SELECT *, split_part(#1, ',', 10)::INT AS flight, split_part(#1, ',', 11) AS tail,
            TRY_CAST(split_part(#1, ',', 16) AS INT) AS delay, split_part(#1, ',', 17) AS origin
        FROM read_csv('{path}', delim = '\x01', quote = '', header = true, all_varchar = true)
    )"""


LINE = "COLUMNS('^Year')"
UNQUOTED = "QUOTE ''"


def duckdb_sort(output: str, path: str, memory: str = "") -> None:
    query = f"SELECT {LINE} FROM {_duckdb_lines(path)} ORDER BY origin, delay DESC NULLS LAST"
    _duckdb(query, output, UNQUOTED, memory)


def duckdb_top(output: str, path: str) -> None:
    query = f"""
        SELECT {LINE} FROM {_duckdb_lines(path)}
        QUALIFY row_number() OVER (PARTITION BY origin ORDER BY delay DESC NULLS LAST) <= 3
        ORDER BY origin, delay DESC NULLS LAST"""
    _duckdb(query, output, UNQUOTED)


def duckdb_unique(output: str, path: str) -> None:
    query = f"""
        SELECT any_value({LINE}) FROM {_duckdb_lines(path)}
        GROUP BY origin, flight ORDER BY origin, flight"""
    _duckdb(query, output, UNQUOTED)


def duckdb_join(output: str, path: str, planes: str) -> None:
    query = f"""
        SELECT {LINE}, Maker, Built, Seats
        FROM {_duckdb_lines(path)} JOIN read_csv('{planes}') ON tail = TailNum ORDER BY tail"""
    _duckdb(query, output, UNQUOTED)


def _duckdb_reviews(output: str, path: str, key: str) -> None:
    _duckdb(f"FROM read_csv('{path}', all_varchar = true) ORDER BY {key}", output, "HEADER")


def duckdb_url(output: str, path: str) -> None:
    _duckdb_reviews(output, path, "url")


def duckdb_posted(output: str, path: str) -> None:
    _duckdb_reviews(output, path, "posted")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
