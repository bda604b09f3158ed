import chdb
from xopen import xopen

ORIGIN, FLIGHT = "splitByChar(',', line, 18)[17]", "toInt32(splitByChar(',', line, 11)[10])"
DELAY = "toInt32OrNull(splitByChar(',', line, 18)[16])"


def _write(query: str, output: str, form: str, settings: str = "") -> None:
    """A file's name says how it is compressed."""
    settings = settings and f"SETTINGS {settings}"
    chdb.query(f"{query} INTO OUTFILE '{output}' FORMAT {form} {settings}")


def _header(path: str) -> str:
    with xopen(path, threads=0) as file:
        return file.readline().rstrip()


def _lines(path: str) -> str:
    """Each row as one string."""
    return f"(SELECT line FROM file('{path}', LineAsString) WHERE line != '{_header(path)}')"


def _write_lines(row: str, rest: str, output: str, header: str, settings: str = "") -> None:
    _write(f'SELECT {row} AS "{header}" FROM {rest}', output, "LineAsStringWithNames", settings)


def _texts(path: str) -> str:
    columns = ", ".join(f"{name} String" for name in _header(path).split(","))
    return f"file('{path}', CSVWithNames, '{columns}')"


def sort(output: str, path: str, memory: str = "") -> None:
    """Under a limit, it spills at half of that, as its manual advises."""
    limit = f"max_bytes_before_external_sort = {int(memory or 0) // 2}"
    settings = f"{limit}, max_bytes_ratio_before_external_sort = 0" if memory else ""
    lines_by(output, path, f"{ORIGIN}, {DELAY} DESC", settings)


def top(output: str, path: str) -> None:
    best = f"groupArraySorted(3)((-ifNull({DELAY}, -9999), line))"
    groups = f"(SELECT {ORIGIN} AS origin, {best} AS best FROM {_lines(path)} GROUP BY origin)"
    rows = f"{groups} ARRAY JOIN best ORDER BY origin, best.1"
    _write_lines("best.2", rows, output, _header(path))


def unique(output: str, path: str) -> None:
    keys = f"{ORIGIN}, {FLIGHT}"
    rows = f"{_lines(path)} GROUP BY {keys} ORDER BY {keys}"
    _write_lines("any(line)", rows, output, _header(path))


def count(output: str, path: str) -> None:
    table = f"file('{path}', CSVWithNames, 'Origin String, FlightNum Int32')"
    query = f"SELECT Origin, FlightNum, count() AS count FROM {table} GROUP BY ALL ORDER BY 1, 2"
    _write(query, output, "CSVWithNames")


def join(output: str, path: str, planes: str) -> None:
    tail = "splitByChar(',', line, 12)[11]"
    rests = "concatWithSeparator(',', '', Maker, Built, Seats)"
    right = f"(SELECT TailNum, {rests} AS rest FROM {_texts(planes)}) AS planes"
    joined = f"{_lines(path)} AS flights JOIN {right} ON {tail} = TailNum ORDER BY TailNum"
    _write_lines("line || rest", joined, output, f"{_header(path)},Maker,Built,Seats")


def delay_count(output: str, path: str) -> None:
    columns = "Year UInt16, Month UInt8, ArrDelay Nullable(Int32), DepDelay Nullable(Int32)"
    late = "[('arrival', countIf(ArrDelay > 0)), ('departure', countIf(DepDelay > 0))]"
    months = f"SELECT Year, Month, {late} AS late FROM file('{path}', CSVWithNames, '{columns}')"
    query = f"""
        SELECT late.1, concat(Year, ',', Month), late.2 FROM ({months} GROUP BY Year, Month)
        ARRAY JOIN late WHERE late.2 > 0 ORDER BY late.1, Year, Month"""
    _write(query, output, "TSV", "format_csv_null_representation = 'NA'")


def integers(output: str, path: str) -> None:
    _write(
        f"SELECT n FROM file('{path}', CSVWithNames, 'n Int64') ORDER BY n", output, "TSVWithNames"
    )


def lines(output: str, path: str, order: str = "line") -> None:
    """Of files with no header."""
    query = f"SELECT line FROM file('{path}', LineAsString) ORDER BY {order}"
    _write(query, output, "LineAsString")


def by(output: str, path: str, order: str) -> None:
    """For rows that may have quotes."""
    _write(f"SELECT * FROM {_texts(path)} ORDER BY {order}", output, "CSVWithNames")


def lines_by(output: str, path: str, order: str, settings: str = "") -> None:
    _write_lines("line", f"{_lines(path)} ORDER BY {order}", output, _header(path), settings)
