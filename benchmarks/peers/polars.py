import polars as pl


def _flights(path: str, *columns: str) -> pl.LazyFrame:
    """Parses only the keys, and carries each row as one string."""
    keys = pl.scan_csv(path, null_values="NA").select(columns)
    with open(path) as file:
        lines = pl.scan_lines(path, name=file.readline().rstrip()).slice(1)
    return pl.concat([keys, lines], how="horizontal")


def _write_lines(table: pl.LazyFrame, output: str) -> None:
    table.select(pl.last()).sink_csv(output, quote_style="never")


def sort(output: str, path: str) -> None:
    table = _flights(path, "Origin", "DepDelay")
    order = table.sort("Origin", "DepDelay", descending=[False, True], nulls_last=True)
    _write_lines(order, output)


def json_lines(output: str, path: str) -> None:
    keys = pl.scan_ndjson(path, schema={"Origin": pl.String, "DepDelay": pl.Int64})
    table = pl.concat([keys, pl.scan_lines(path)], how="horizontal")
    order = table.sort("Origin", "DepDelay", descending=[False, True], nulls_last=True)
    order.select(pl.last()).sink_csv(output, quote_style="never", include_header=False)


def top(output: str, path: str) -> None:
    table = _flights(path, "Origin", "DepDelay")
    top = table.group_by("Origin").agg(pl.all().top_k_by("DepDelay", 3))
    rows = top.explode(pl.exclude("Origin"))
    order = rows.sort("Origin", "DepDelay", descending=[False, True], nulls_last=True)
    _write_lines(order, output)


def unique(output: str, path: str) -> None:
    table = _flights(path, "Origin", "FlightNum")
    distinct = table.unique(["Origin", "FlightNum"], keep="first")
    _write_lines(distinct.sort("Origin", "FlightNum"), output)


def join(output: str, path: str, planes: str) -> None:
    joined = _flights(path, "TailNum").join(pl.scan_csv(planes), on="TailNum")
    joined.sort("TailNum").drop("TailNum").sink_csv(output, quote_style="never")


def _reviews(output: str, path: str, key: str) -> None:
    """Times of one offset sort rightly as text, so they are not parsed."""
    pl.scan_csv(path, infer_schema=False).sort(key).sink_csv(output)


def url(output: str, path: str) -> None:
    _reviews(output, path, "url")


def posted(output: str, path: str) -> None:
    _reviews(output, path, "posted")


def spelled(output: str, path: str, name: str) -> None:
    from benchmarks.spellings import SPELLINGS

    pl.scan_csv(path, infer_schema=False).sort(SPELLINGS[name].polars()).sink_csv(output)


def new_york(output: str, path: str) -> None:
    """Each time occurs in some fifty rows, so Polars' cache of parsed times is left on."""
    moment = pl.col("time_hour").str.to_datetime("%m/%d/%Y %I:%M:%S %p")
    table = _flights(path, "origin", "time_hour").with_columns(moment)
    _write_lines(table.sort("origin", "time_hour", descending=[False, True]), output)


def delay_count(output: str, path: str) -> None:
    late = {"arrival": (pl.col("ArrDelay") > 0).sum(), "departure": (pl.col("DepDelay") > 0).sum()}
    months = pl.scan_csv(path, null_values="NA").group_by("Year", "Month").agg(**late)
    counts = months.sort("Year", "Month").collect(engine="streaming")
    with open(output, "w") as file:
        for side in late:
            for year, month, count in counts.select("Year", "Month", side).rows():
                file.write(f"{side}\t{year},{month}\t{count}\n" * bool(count))


def integers(output: str, path: str) -> None:
    pl.scan_csv(path, schema={"n": pl.Int64}).sort("n").sink_csv(output)


def count(output: str, path: str) -> None:
    table = pl.scan_csv(path, null_values="NA").group_by("Origin", "FlightNum").len("count")
    table.sort("Origin", "FlightNum").sink_csv(output)
