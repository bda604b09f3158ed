import duckdb


def _copy(query: str, output: str, options: str, memory: str = "", format: str = "csv") -> None:
    limits = {"memory_limit": memory, "temp_directory": f"{output}.tmp"} if memory else {}
    connection = duckdb.connect(config={"preserve_insertion_order": False, **limits})
    connection.execute("SET enable_progress_bar = false")
    connection.execute(f"COPY ({query}) TO '{output}' (FORMAT {format}, {options})")


def _lines(path: str) -> str:
    """Each row as one string, under the header as its name, and the cells that keys need."""
    return f"""(
        SELECT *, split_part(#1, ',', 10)::INT AS flight, split_part(#1, ',', 11) AS tail,
            TRY_CAST(split_part(#1, ',', 16) AS INT) AS delay, split_part(#1, ',', 17) AS origin
        FROM read_csv('{path}', delim = '\x01', quote = '', header = true, all_varchar = true)
    )"""


LINE = "COLUMNS('^Year')"
UNQUOTED = "QUOTE ''"


def sort(output: str, path: str, memory: str = "") -> None:
    query = f"SELECT {LINE} FROM {_lines(path)} ORDER BY origin, delay DESC NULLS LAST"
    _copy(query, output, UNQUOTED, memory)


def top(output: str, path: str) -> None:
    query = f"""
        SELECT {LINE} FROM {_lines(path)}
        QUALIFY row_number() OVER (PARTITION BY origin ORDER BY delay DESC NULLS LAST) <= 3
        ORDER BY origin, delay DESC NULLS LAST"""
    _copy(query, output, UNQUOTED)


def unique(output: str, path: str) -> None:
    query = f"""
        SELECT any_value({LINE}) FROM {_lines(path)}
        GROUP BY origin, flight ORDER BY origin, flight"""
    _copy(query, output, UNQUOTED)


def join(output: str, path: str, planes: str) -> None:
    query = f"""
        SELECT {LINE}, Maker, Built, Seats
        FROM {_lines(path)} JOIN read_csv('{planes}') ON tail = TailNum ORDER BY tail"""
    _copy(query, output, UNQUOTED)


def _reviews(output: str, path: str, key: str) -> None:
    _copy(f"FROM read_csv('{path}', all_varchar = true) ORDER BY {key}", output, "HEADER")


def url(output: str, path: str) -> None:
    _reviews(output, path, "url")


def posted(output: str, path: str) -> None:
    _reviews(output, path, "posted")


def convert(output: str, path: str, source: str, result: str, memory: str = "") -> None:
    table = {
        "csv": f"read_csv('{path}', nullstr = 'NA')",
        "jsonl": f"read_ndjson('{path}')",
        "parquet": f"read_parquet('{path}')",
    }[source]
    options = {"csv": "HEADER", "jsonl": "ARRAY false", "parquet": "COMPRESSION snappy"}[result]
    # It takes JSON's signed integers for 128 bits wide, and Parquet would get those as doubles.
    cells = "* REPLACE (ArrDelay::BIGINT AS ArrDelay, DepDelay::BIGINT AS DepDelay)"
    query = f"SELECT {cells if source == 'jsonl' else '*'} FROM {table}"
    query += " ORDER BY Origin, DepDelay DESC NULLS LAST"
    _copy(query, output, options, memory, "json" if result == "jsonl" else result)


def _aggregate(output: str, path: str, keys: str, aggregates: str) -> None:
    query = f"SELECT {keys}, {aggregates} FROM read_csv('{path}', nullstr = 'NA')"
    _copy(f"{query} GROUP BY {keys} ORDER BY {keys}", output, "HEADER")


TOTALS = "count(*) AS count, sum(Distance) AS sum_Distance, max(DepDelay) AS max_DepDelay"


def few_groups(output: str, path: str) -> None:
    _aggregate(output, path, "Origin, Month", TOTALS)


def many_groups(output: str, path: str) -> None:
    _aggregate(output, path, "Origin, FlightNum", TOTALS)


def median(output: str, path: str) -> None:
    _aggregate(output, path, "Origin", "median(DepDelay) AS median_DepDelay")


def _header(path: str) -> str:
    with open(path) as file:
        return file.readline().rstrip()


def _whole(path: str, **cells: str) -> str:
    """Each row as `line`, and those cells, which are written as in `19::TIMESTAMP`."""
    parts = (
        f", split_part(line, ',', {at}){colons}{kind} AS {name}"
        for name, cell in cells.items()
        for at, colons, kind in [cell.partition("::")]
    )
    options = "delim = '\x01', quote = '', header = true, columns = {line: VARCHAR}"
    return f"(SELECT line{''.join(parts)} FROM read_csv('{path}', {options}))"


def window(output: str, path: str) -> None:
    rows = _whole(path, tail="12", hour="19::TIMESTAMP", flight="11::INT", distance="16::INT")
    query = f"""
        SELECT line AS "{_header(path)}", row_number() OVER plane AS row_number,
            sum(distance) OVER plane AS cumsum_distance FROM {rows}
        WINDOW plane AS (PARTITION BY tail ORDER BY hour, flight, distance ROWS UNBOUNDED PRECEDING)
        ORDER BY tail, row_number"""
    _copy(query, output, UNQUOTED)


def diff(output: str, old: str, new: str) -> None:
    header, (olds, news) = _header(old), (_whole(each, id="1::INT") for each in (old, new))
    differing = "lambda name, n: split_part(a, ',', n) != split_part(b, ',', n)"
    names = f"array_to_string(list_filter(split('{header}', ','), {differing}), '|')"
    query = f"""
        WITH changed AS MATERIALIZED (
            SELECT *, nullif({names}, '') AS names FROM (
                SELECT id, olds.line AS a, news.line AS b
                FROM {olds} AS olds FULL JOIN {news} AS news USING (id) WHERE a IS DISTINCT FROM b
            )
        )
        SELECT change, names AS columns, line AS "{header}" FROM (
            SELECT id, if(b IS NULL, 'removed', 'before') AS change, names, a AS line FROM changed
            UNION ALL SELECT id, if(a IS NULL, 'added', 'after'), names, b FROM changed
        ) WHERE line IS NOT NULL ORDER BY id, change DESC"""
    _copy(query, output, UNQUOTED)


def as_of(output: str, path: str, weather: str) -> None:
    left = _whole(path, origin="13", hour="19::TIMESTAMP")
    right = _whole(weather, origin="1", hour="11::TIMESTAMP")
    names = _header(weather).removeprefix("origin,") + "_weather"
    query = f"""
        SELECT flights.line AS "{_header(path)}", hours.line[5:] AS "{names}"
        FROM {left} AS flights ASOF JOIN {right} AS hours USING (origin, hour)
        ORDER BY flights.origin, flights.hour"""
    _copy(query, output, UNQUOTED)


def shuffle(output: str, path: str) -> None:
    _copy(
        f'SELECT line AS "{_header(path)}" FROM {_whole(path)} ORDER BY random()', output, UNQUOTED
    )
