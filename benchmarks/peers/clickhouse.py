import chdb
from xopen import xopen

CELLS = "splitByChar(',', line, 18)"  # which is worked out once, however often it is named
ORIGIN, FLIGHT, DELAY = f"{CELLS}[17]", f"toInt32({CELLS}[10])", f"toInt32OrNull({CELLS}[16])"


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
    columns = f"{ORIGIN} AS Origin, {FLIGHT} AS FlightNum, count() AS count"
    query = f"SELECT {columns} FROM {_lines(path)} GROUP BY ALL ORDER BY 1, 2"
    _write(query, output, "CSVWithNames")


def join(output: str, path: str, planes: str) -> None:
    tail = "splitByChar(',', line, 12)[11]"
    rests = "concatWithSeparator(',', '', Maker, Built, Seats)"
    right = f"(SELECT TailNum, {rests} AS rest FROM {_texts(planes)}) AS planes"
    joined = f"{_lines(path)} AS flights JOIN {right} ON {tail} = TailNum ORDER BY TailNum"
    _write_lines("line || rest", joined, output, f"{_header(path)},Maker,Built,Seats")


def delay_count(output: str, path: str) -> None:
    arrival, departure = (f"countIf(toInt32OrZero({CELLS}[{at}]) > 0)" for at in (15, 16))
    late = f"[('arrival', {arrival}), ('departure', {departure})] AS late"
    month = f"toUInt16({CELLS}[1]) AS Year, toUInt8({CELLS}[2]) AS Month"
    months = f"SELECT {month}, {late} FROM {_lines(path)}"
    query = f"""
        SELECT late.1, concat(Year, ',', Month), late.2 FROM ({months} GROUP BY Year, Month)
        ARRAY JOIN late WHERE late.2 > 0 ORDER BY late.1, Year, Month"""
    _write(query, output, "TSV")


def integers(output: str, path: str) -> None:
    _write(
        f"SELECT n FROM file('{path}', TSVWithNames, 'n Int64') ORDER BY n", output, "TSVWithNames"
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
