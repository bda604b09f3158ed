"""Seeded cells in every spelling, of which half have a slip in them."""

import os
import random
import re
from datetime import datetime, timedelta

COUNT = 100 * int(os.environ.get("EXAMPLES", "60"))
SLIPS = [
    *"0123456789  ,,..--//::+()%$€[]'eETZk\t\n\u00a0\u202f\u2212\u3000\u0663",
    *("00", "13", "24", "31", "60", "000", "2024", "am", " PM", "Mar", "Sept", "th", "of ", "at "),
    *("UTC", "kr.", "USD", "R$", "iB", "inf", "년", "Mon "),
]
DAYS = [
    *("%Y-%m-%d", "%Y/%-m/%-d", "%Y. %-m. %-d.", "%Y년 %-m월 %-d일", "%Y年%m月%d日", "%Y-%b-%d"),
    *("%d/%m/%Y", "%-m/%-d/%Y", "%m/%d/%y", "%d-%m-%y", "%y-%m-%d", "%-d.%-m.%Y", "%d.%m.%y"),
    *("%-d %b %Y", "%d-%b-%y", "%d%b%Y", "%-dth of %B, %Y", "%a, %d %b %Y", "%-d. %B %Y"),
    *("%B %-d, %Y", "%A, %b. %-d %Y", "%b-%d-%y", "%b-%y", "%B %Y", "%m/%Y", "%Y%m%d", "%Y-%m"),
    *("%b %e", "%-d %b"),
]
CLOCKS = ["%H:%M", "%-H:%M:%S", "%T.%f", "%T,%f1234", "%I:%M:%S %p", "%-I:%M%P", "%-I %p"]
ZONES = ["", "", "", "Z", " UTC", "+02:00", " -0330", " GMT+1", "+545"]
LOGS = ["[%d/%b/%Y:%T +0900]", "[%d/%b/%Y:%T", "%a %b %d %T %Y", "%a %b %e %T UTC %Y"]


def seeded(spell, count=COUNT):
    chance = random.Random(1987)
    cells = (spell(chance) for _ in range(count))
    return [cell if chance.random() < 0.5 else with_slips(chance, cell) for cell in cells]


def with_slips(chance, cell):
    for _ in range(chance.choice([1, 1, 2, 3])):
        at, slip = chance.randint(0, len(cell)), chance.choice([*SLIPS, *[""] * 20])
        cell = cell[:at] + slip + cell[at + chance.randint(0, 2) :]
    return cell


def digits(chance, most):
    return "".join(chance.choices("01234567890", k=chance.randint(1, most)))


def bare_number(chance):
    whole, mark = digits(chance, chance.choice([3, 7, 25])), chance.choice(".,")
    group = chance.choice(["", "", ",", ".", " ", "'", "\u2019", "\u00a0", "\u202f", "lakhs"])
    if group == "lakhs":
        whole = re.sub(r"\B(?=(\d\d)*\d{3}$)", ",", whole)
    else:
        whole = re.sub(r"\B(?=(\d{3})+$)", group, whole)
    fraction = chance.choice(["", mark + digits(chance, 4), mark + digits(chance, 20)])
    exponent = chance.choice([*[""] * 6, "e3", "E-7", f"e+{digits(chance, 3)}"])
    return whole + fraction + exponent


def number(chance):
    dress = chance.choice(
        [
            *("#", "#", "-#", "+#", "\u2212#", "#-", "(#)", "#%", "-# %", "$#", "-$#", "$-#"),
            *("($#)", "# €", "£ #", "₩#", "#원", "US$#", "# kr.", "CHF #", "# zł", "# EUR"),
            *("#,-", "CHF #.\u2013", "-#,-- €"),
        ]
    )
    return dress.replace("#", bare_number(chance))


def size(chance):
    unit = chance.choice(["", *"kKmMGTPEZY"]) + chance.choice(["", "", "B", "iB", "i", "bytes"])
    return bare_number(chance) + chance.choice(["", " "]) + unit


def moment(chance):
    """Some are near the ends of the calendar."""
    first = datetime(chance.choice([*[1950] * 8, 1000, 9850]), 1, 1)
    return first + timedelta(microseconds=chance.randrange(140 * 365 * 86_400_000_000))


def date(chance):
    gap = chance.choice([" ", " ", "T", ", ", " at ", "\u00a0"])
    clock = chance.choice(["", gap + chance.choice(CLOCKS) + chance.choice(ZONES)])
    layout = chance.choice(LOGS) if chance.random() < 0.1 else chance.choice(DAYS) + clock
    return moment(chance).strftime(layout)


def time(chance):
    duration = chance.choice(["", "-", "+"]) + digits(chance, 9) + chance.choice([":%M", ":%M:%S"])
    return moment(chance).strftime(chance.choice([*CLOCKS, duration, duration, "-%T.%f"]))
