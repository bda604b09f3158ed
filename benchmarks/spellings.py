"""The ways of spelling a key that are timed, each with the peers' recipes for reading it.

A row has a random integer `n`, below LIMIT, and a `key` that rises with it. So a sort by the one is
both the baseline for a sort by the other, and a check on it.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

import polars as pl

LIMIT = 100_000_000
N, KEY = pl.col("n"), pl.col("key")
LISTED = [f"stage {number * 7919 % 1000:03}" for number in range(1000)]
JODA = {"Y": "yyyy", "y": "yy", "m": "M", "b": "MMM", "B": "MMMM", "d": "d", "a": "EEE"}
JODA |= {"H": "H", "I": "h", "M": "m", "S": "s", "p": "a"}


class Spelling(NamedTuple):
    shown: str
    modifier: str
    spelled: pl.Expr  # from `n`
    polars: Callable[[], pl.Expr | list[pl.Expr]] | None  # from `key`
    clickhouse: str  # what to order by
    gnu: str = ""  # the letter for GNU sort, where it can read them
    step: int = 1  # `n` is a multiple of this, where there are not enough spellings for all
    goal: float = 1.3


def text(number: pl.Expr, digits: int = 0) -> pl.Expr:
    return number.cast(pl.String).str.zfill(digits)


def joda(written: str, key: str = "key") -> str:
    """ClickHouse's parser for a format of `strftime`."""
    pattern = re.sub(r"%-?(.)", lambda code: JODA[code[1]], written.replace("%T", "%H:%M:%S"))
    return f"parseDateTime64InJodaSyntax({key}, '{pattern}', 'UTC')"


def sql_without(*ornaments: str, mark: str = ".") -> str:
    plain = "key"
    for old, new in [*((each, "") for each in ornaments), *([(mark, ".")] if mark != "." else [])]:
        plain = f"replaceAll({plain}, '{old}', '{new}')"
    return f"toFloat64({plain})"


def dated(shown: str, written: str, *, seconds: int = 20, read: str = "", by: str = "") -> Spelling:
    """A spelling of a date and time. Peers parse it only if it does not sort rightly as text."""
    moment = pl.from_epoch(N * seconds, "s")
    parsed = KEY.str.to_datetime(read or written, cache=False)
    recipe, sql = (KEY, "key") if written.startswith("%Y-%m-%d") else (parsed, joda(written))
    return Spelling(shown, by and f"date={by}", moment.dt.strftime(written), lambda: recipe, sql)


def amount(before: str, group: str, mark: str, after: str) -> pl.Expr:
    """An amount of money: a million, plus `n` tenths."""
    whole = N // 10 + 1_000_000
    groups = [text(whole // 1_000_000), text(whole // 1000 % 1000, 3), text(whole % 1000, 3)]
    return before + pl.concat_str(groups, separator=group) + mark + text(N % 10) + "0" + after


def number_without(*ornaments: str, mark: str = ".") -> pl.Expr:
    plain = KEY.str.replace_many(dict.fromkeys(ornaments, "") | {mark: "."})
    return plain.cast(pl.Float64)


def word(alphabet: str) -> pl.Expr:
    """Six letters, of which the first is a capital in half the rows."""
    letters = pl.lit(pl.Series(list(alphabet)))
    first, *rest = (
        letters.gather(N // len(alphabet) ** at % len(alphabet)) for at in range(5, -1, -1)
    )
    return pl.concat_str(pl.when(N % 2 == 0).then(first.str.to_uppercase()).otherwise(first), *rest)


def size_in_bytes() -> pl.Expr:
    unit = KEY.str.tail(1).replace_strict({"K": 2.0**10, "M": 2.0**20, "G": 2.0**30, "T": 2.0**40})
    return KEY.str.head(-1).cast(pl.Float64) * unit


def seconds_of_duration() -> pl.Expr:
    hours, minutes, seconds = KEY.str.head(-6), KEY.str.slice(-5, 2), KEY.str.tail(2)
    return hours.cast(pl.Int64) * 3600 + minutes.cast(pl.Int64) * 60 + seconds.cast(pl.Int64)


def numbers_of_name() -> list[pl.Expr]:
    parts = KEY.str.slice(3).str.split_exact("_v", 1)
    return [parts.struct[at].cast(pl.Int32) for at in range(2)]


QUARTER = LIMIT // 4
SIZE = pl.concat_str(
    text(N % QUARTER * 4 // 100_000 + 1),
    "." + text(N % QUARTER * 4 % 100_000, 5),
    pl.lit(pl.Series(list("KMGT"))).gather(N // QUARTER),
)
US, LOG = "%m/%d/%Y %I:%M:%S %p", "%d/%b/%Y:%H:%M:%S %z"
IN_LOG = "%d/%b/%Y:%H:%M:%S +0000"
MONTH = pl.date(1970 + N // 100_000 // 12, 1 + N // 100_000 % 12, 1)

SPELLINGS = {
    "iso": dated("2020-07-13T10:55:39Z", "%Y-%m-%dT%H:%M:%SZ"),
    "us": dated("07/13/2020 10:55:39 AM", US),
    "short-year": dated("7/13/20 10:55:39", "%-m/%-d/%y %-H:%M:%S", read="%m/%d/%y %H:%M:%S"),
    "day-first": dated("13/07/2020 10:55:39", "%d/%m/%Y %H:%M:%S"),
    "dotted": dated("13.07.2020 10:55", "%d.%m.%Y %H:%M", seconds=60),
    "slashed": dated("2020/7/13 10:55:39", "%Y/%-m/%-d %T", read="%Y/%m/%d %T"),
    "korean": dated("2020년 7월 13일 10:55:39", "%Y년 %-m월 %-d일 %T", read="%Y년 %m월 %d일 %T"),
    "named": dated("13 Jul 2020 10:55:39", "%d %b %Y %T"),
    "long": dated("July 13, 2020 10:55 AM", "%B %d, %Y %I:%M %p", seconds=60),
    "ctime": dated("Mon Jul 13 10:55:39 2020", "%a %b %d %T %Y"),
    "log": dated("[13/Jul/2020:10:55:39 +0000]", f"[{IN_LOG}]"),
    "format": dated("13/Jul/2020:10:55:39 +0000", IN_LOG, by=LOG),
    "no-year": Spelling(
        "Jul 13 10:55:39",
        "",
        pl.from_epoch(N // 4, "s").dt.strftime("%b %e %T"),
        lambda: ("1904 " + KEY).str.to_datetime("%Y %b %e %T", cache=False),
        joda("%Y %b %d %T", "'1972 ' || replaceOne(key, '  ', ' ')"),
        step=4,
    ),
    "month": Spelling(
        "Jul-20",
        "",
        MONTH.dt.strftime("%b-%y"),
        lambda: ("01-" + KEY).str.to_date("%d-%b-%y"),
        joda("%b-%y"),
        step=100_000,
    ),
    "time": Spelling(
        "125:10:39",
        "",
        text(N // 3600) + ":" + text(N // 60 % 60, 2) + ":" + text(N % 60, 2),
        seconds_of_duration,
        "toInt32(left(key, -6)), right(key, 5)",
    ),
    "dollars": Spelling(
        "$1,234,567.50",
        "",
        amount("$", ",", ".", ""),
        lambda: number_without("$", ","),
        sql_without("$", ","),
    ),
    "euros": Spelling(
        "1.234.567,50 €",
        "",
        amount("", ".", ",", " €"),
        lambda: number_without(".", " €", mark=","),
        sql_without(".", " €", mark=","),
    ),
    "spaced": Spelling(
        "1 234 567,50",
        "",
        amount("", "\u00a0", ",", ""),
        lambda: number_without("\u00a0", mark=","),
        sql_without("\u00a0", mark=","),
    ),
    "brackets": Spelling(
        "(1234567.50)",
        "",
        "(" + text((LIMIT - N) // 100) + "." + text((LIMIT - N) % 100, 2) + ")",
        lambda: -KEY.str.strip_chars("()").cast(pl.Float64),
        "toFloat64(substring(key, 2, -1)) DESC",
    ),
    "percent": Spelling(
        "7.123456%",
        "",
        text(N // 1_000_000) + "." + text(N % 1_000_000, 6) + "%",
        lambda: KEY.str.head(-1).cast(pl.Float64),
        "toFloat64(left(key, -1))",
        gnu="n",
    ),
    "size": Spelling(
        "1.52344M",
        "size",
        SIZE,
        size_in_bytes,
        "toFloat64(left(key, -1)) * pow(1024, position('KMGT', right(key, 1)))",
        gnu="h",
    ),
    "natural": Spelling(
        "img1234_v56",
        "natural",
        "img" + text(N // 1000) + "_v" + text(N % 1000),
        numbers_of_name,
        "toInt32(substring(splitByChar('_', key)[1], 4)), toInt32(splitByChar('v', key)[2])",
        gnu="V",
    ),
    "nocase": Spelling(
        "Müller",
        "nocase",
        word("abdeghiklmnorstuwzäéöü"),
        lambda: KEY.str.to_lowercase(),
        "lowerUTF8(key)",
    ),
    "cyrillic": Spelling(
        "Иванов",
        "nocase",
        word("абвгдежзийклмнопрстуфх"),
        lambda: KEY.str.to_lowercase(),
        "lowerUTF8(key)",
    ),
    "order": Spelling(
        "stage 042",
        "order=" + "/".join(LISTED),
        pl.lit(pl.Series(LISTED)).gather(N // 100_000),
        lambda: KEY.cast(pl.Enum(LISTED)),
        f"transform(key, {LISTED}, range({len(LISTED)}), 0)",
        step=100_000,
    ),
    "locale": Spelling(
        "Öberg", "locale=sv", word("abdefghiklmnoprstuyåäö"), None, "key COLLATE 'sv'", goal=4
    ),
}
