"""Warnings, gathered from all the tasks of a run and given once each."""

import warnings
from typing import NamedTuple

from mrsort.errors import DataWarning, printable


class Diagnostic(NamedTuple):
    location: str
    message: str
    times: int


class Diagnostics:
    """Warnings that are yet to be given. Each topic keeps its first one, and a total."""

    def __init__(self, *, is_silent: bool = False) -> None:
        self._is_silent = is_silent
        self.topics: dict[str, Diagnostic] = {}
        self.announced: list[str] = []

    def add(self, topic: str, location: str, message: str, count: int = 1) -> None:
        first = self.topics.get(topic) or Diagnostic(location, message, 0)
        self.topics[topic] = Diagnostic(first.location, first.message, first.times + count)

    def add_once(self, location: str, message: str) -> None:
        """Adds a warning that every task may come upon, and that is not worth counting."""
        self.add(f"{location}: {message}", location, message, count=0)

    def merge(self, later: "Diagnostics") -> None:
        for topic, diagnostic in later.topics.items():
            self.add(topic, *diagnostic)

    def announce(self) -> None:
        """Gives each warning, and moves it to `announced`."""
        texts = [
            f"{location}: {message}" + (f" (the first of {count:,} {topic})" if count > 1 else "")
            for topic, (location, message, count) in self.topics.items()
        ]
        texts = [text for text in texts if text not in self.announced]
        self.topics.clear()
        if not self._is_silent:
            for text in texts:
                warnings.warn(printable(text), DataWarning, stacklevel=2)
        self.announced += texts
