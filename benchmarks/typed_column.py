"""A job that does little but read one typed column: -D column=NAME -D type=TYPE."""

from datetime import date, datetime
from decimal import Decimal

import mrsort

TYPES = {kind.__name__: kind for kind in (int, float, Decimal, date, datetime)}


class CountPresent(mrsort.Job):
    combine = mrsort.SUM

    def columns(self, header: list[str]) -> dict[str, mrsort.Column]:
        return {"cell": mrsort.Column(TYPES[self.params["type"]], self.params["column"])}

    def map(self, row, ctx):
        yield row["cell"] is None, 1
