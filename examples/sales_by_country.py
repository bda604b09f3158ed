"""A reduce-side join: the secondary sort puts each city's row ahead of its sales.

mrsort run examples/sales_by_country.py cities=sample_data/cities.csv sales=sample_data/sales.csv -
"""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import mrsort

CITY, SALE = 0, 1


class Cities(mrsort.Job):
    columns = {"name": str, "country": str}

    def map(self, row: dict[str, Any], ctx: mrsort.Context) -> Iterator[Any]:
        yield (row["name"], CITY), row["country"]


class Sales(mrsort.Job):
    columns = {"city": str, "item": str, "amount": Decimal}

    def map(self, row: dict[str, Any], ctx: mrsort.Context) -> Iterator[Any]:
        yield (row["city"], SALE), (row["item"], row["amount"])


class SalesByCountry(mrsort.Job):
    inputs = {"cities": Cities, "sales": Sales}
    group_by = 1
    output_columns = ("country", "city", "item", "amount")

    def reduce(self, group: Any, records: mrsort.Records, ctx: mrsort.Context) -> Iterator[Any]:
        country = None
        for (city, side), value in records:
            if side == CITY:
                country = value
            else:
                yield (country, city), value
