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


def _totals(output: str, path: str, key: str) -> None:
    cells = "splitByChar(',', line, 19)"
    columns = f"""
        {cells}[17] AS Origin, {key.format(cells)}, count() AS count,
        sum(toInt32({cells}[19])) AS sum_Distance,
        max(toInt32OrNull({cells}[16])) AS max_DepDelay"""
    query = f"SELECT {columns} FROM {_lines(path)} GROUP BY ALL ORDER BY 1, 2"
    _write(query, output, "CSVWithNames", "format_csv_null_representation = ''")


def few_groups(output: str, path: str) -> None:
    _totals(output, path, "toUInt8({}[2]) AS Month")


def many_groups(output: str, path: str) -> None:
    _totals(output, path, "toInt32({}[10]) AS FlightNum")


def median(output: str, path: str) -> None:
    found = f"toDecimalString(quantileExactInclusive(0.5)({DELAY}), 1) AS median_DepDelay"
    query = f"SELECT {ORIGIN} AS Origin, {found} FROM {_lines(path)} GROUP BY 1 ORDER BY 1"
    _write(query, output, "CSVWithNames")


NEW_YORK = "splitByChar(',', line)"
HOUR = "toDateTime(left({}, 19), 'UTC')"


def window(output: str, path: str) -> None:
    tail, hour, flight, distance = (f"{NEW_YORK}[{at}]" for at in (12, 19, 11, 16))
    order = f"{HOUR.format(hour)}, toInt32({flight}), toInt32({distance})"
    rows = f"""(
        SELECT line, {tail} AS tail, row_number() OVER plane AS number,
            sum(toInt32({distance})) OVER plane AS total FROM {_lines(path)}
        WINDOW plane AS (PARTITION BY tail ORDER BY {order} ROWS UNBOUNDED PRECEDING)
    ) ORDER BY tail, number"""
    header = f"{_header(path)},row_number,cumsum_distance"
    _write_lines("concat(line, ',', number, ',', total)", rows, output, header)


def diff(output: str, old: str, new: str) -> None:
    header, key = _header(old), "toUInt32(splitByChar(',', line, 1)[1]) AS key"
    olds, news = (
        f"(SELECT {key}, line AS {name} FROM {_lines(path)})"
        for name, path in [("a", old), ("b", new)]
    )
    cells = ", ".join(
        f"splitByChar(',', {each})"
        for each in (f"'{header}'", "if(a = '', b, a)", "if(b = '', a, b)")
    )
    names = f"arrayStringConcat(arrayFilter((name, x, y) -> x != y, {cells}), '|')"
    rows = f"""
        (SELECT key, a, b FROM {olds} AS olds FULL JOIN {news} AS news USING key WHERE a != b)
        ARRAY JOIN [(1, if(b = '', 'removed', 'before'), a), (2, if(a = '', 'added', 'after'), b)]
            AS side
        WHERE side.3 != '' ORDER BY key, side.1"""
    _write_lines(
        f"concat(side.2, ',', {names}, ',', side.3)", rows, output, f"change,columns,{header}"
    )


def as_of(output: str, path: str, weather: str) -> None:
    def keyed(lines: str, origin: int, hour: int, row: str) -> str:
        keys = f"{NEW_YORK}[{origin}] AS origin, {HOUR.format(f'{NEW_YORK}[{hour}]')} AS hour"
        return f"(SELECT {keys}, {row} FROM {_lines(lines)})"

    left, right = keyed(path, 13, 19, "line"), keyed(weather, 1, 11, "substring(line, 4) AS rest")
    joined = (
        f"{left} AS flights ASOF JOIN {right} AS hours USING (origin, hour) ORDER BY origin, hour"
    )
    header = _header(path) + _header(weather).removeprefix("origin") + "_weather"
    _write_lines("line || rest", joined, output, header)


def shuffle(output: str, path: str) -> None:
    lines_by(output, path, "rand64()")
