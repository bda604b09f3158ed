"""All that is added up over the splits of a task, and then over the tasks of a run."""

from typing import NamedTuple

from mrsort.counters import Counters
from mrsort.diagnostics import Diagnostics
from mrsort.ledger import Ledger


class Accounts(NamedTuple):
    counters: Counters
    diagnostics: Diagnostics
    ledger: Ledger

    def merge(self, later: "Accounts") -> None:
        self.counters.merge(later.counters)
        self.diagnostics.merge(later.diagnostics)
        self.ledger.merge(later.ledger)
