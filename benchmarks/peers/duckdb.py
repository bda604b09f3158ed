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
