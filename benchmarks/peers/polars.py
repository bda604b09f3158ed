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


def _totals(output: str, path: str, *keys: str) -> None:
    groups = pl.scan_csv(path, null_values="NA").group_by(keys)
    totals = groups.agg(
        count=pl.len(), sum_Distance=pl.sum("Distance"), max_DepDelay=pl.max("DepDelay")
    )
    totals.sort(keys).sink_csv(output)


def few_groups(output: str, path: str) -> None:
    _totals(output, path, "Origin", "Month")


def many_groups(output: str, path: str) -> None:
    _totals(output, path, "Origin", "FlightNum")


def median(output: str, path: str) -> None:
    groups = pl.scan_csv(path, null_values="NA").group_by("Origin")
    groups.agg(median_DepDelay=pl.median("DepDelay")).sort("Origin").sink_csv(output)


def _lines(path: str, name: str) -> tuple[pl.LazyFrame, str]:
    """And the header."""
    with open(path) as file:
        return pl.scan_lines(path, name=name).slice(1), file.readline().rstrip()


def _with_lines(path: str, *columns: str | pl.Expr, name: str = "line") -> tuple[pl.LazyFrame, str]:
    lines, header = _lines(path, name)
    return pl.concat([pl.scan_csv(path).select(columns), lines], how="horizontal"), header


# Even ISO times sort faster as numbers.
HOUR = pl.col("time_hour").str.to_datetime("%FT%TZ")


def window(output: str, path: str) -> None:
    table, header = _with_lines(path, "tailnum", HOUR, "flight", "distance")
    rows = table.sort("tailnum", "time_hour", "flight", "distance").select(
        pl.col("line").alias(header),
        row_number=pl.int_range(1, pl.len() + 1).over("tailnum"),
        cumsum_distance=pl.col("distance").cum_sum().over("tailnum"),
    )
    rows.sink_csv(output, quote_style="never")


def diff(output: str, old: str, new: str) -> None:
    """Only the lines that differ are cut into cells."""
    (olds, header), (news, _) = _with_lines(old, "id", name="a"), _with_lines(new, "id", name="b")
    joined = olds.join(news, on="id", how="full", coalesce=True)
    changed = joined.filter(pl.col("a").ne_missing(pl.col("b"))).collect(engine="streaming")
    cells = changed.select(pl.col("a", "b").str.split(","))
    names = (
        pl.when(pl.col("a").list.get(at) != pl.col("b").list.get(at)).then(pl.lit(name))
        for at, name in enumerate(header.split(","))
    )
    changed = changed.hstack(
        cells.select(columns=pl.concat_str(names, separator="|", ignore_nulls=True))
    )

    def side(own: str, other: str, alone: str, paired: str) -> pl.DataFrame:
        change = pl.when(pl.col(other).is_null()).then(pl.lit(alone)).otherwise(pl.lit(paired))
        return changed.drop_nulls(own).select(
            "id", change.alias("change"), "columns", pl.col(own).alias(header)
        )

    rows = pl.concat([side("a", "b", "removed", "before"), side("b", "a", "added", "after")])
    rows.sort("id", maintain_order=True).drop("id").write_csv(output, quote_style="never")


def as_of(output: str, path: str, weather: str) -> None:
    flights, header = _with_lines(path, "origin", HOUR)
    hours = pl.scan_csv(weather, infer_schema=False)
    names = hours.drop("origin").collect_schema().names()
    hours = hours.select("origin", HOUR, rest=pl.concat_str(names, separator=","))
    left, right = (each.sort("origin", "time_hour") for each in (flights, hours))
    joined = left.join_asof(right, on="time_hour", by="origin", check_sortedness=False)
    rows = joined.drop_nulls("rest").select("line", "rest")
    rows.rename({"line": header, "rest": ",".join(names) + "_weather"}).sink_csv(
        output, quote_style="never"
    )


def shuffle(output: str, path: str) -> None:
    lines, header = _lines(path, "line")
    rows = lines.select(pl.col("line").shuffle(seed=1).alias(header))
    rows.sink_csv(output, quote_style="never")
