"""examples/tfidf.py, as it is written for mrjob."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from mrjob.job import MRJob
from mrjob.protocol import RawProtocol
from mrjob.step import MRStep


class TfIdf(MRJob):  # type: ignore[misc]
    OUTPUT_PROTOCOL = RawProtocol
    SORT_VALUES = True  # which puts the counts ahead of the documents

    def words(self, _: None, line: str) -> Iterator[Any]:
        doc, text = line.split(",", 1)
        if doc != "id":
            yield doc, re.findall(r"\w+", text.lower())

    def count_words(self, doc: str, values: Any) -> Iterator[Any]:
        yield doc, Counter(word for words in values for word in words)

    def gather(self, doc: str, counts: Any) -> Iterator[Any]:
        yield None, (0, 1)
        yield None, (1, (doc, counts))

    def count_documents(self, _: None, values: Any) -> Iterator[Any]:
        documents = 0
        for is_document, value in values:
            if is_document:
                yield value[0], (value[1], documents)
            else:
                documents += value

    def frequencies(self, doc: str, value: Any) -> Iterator[Any]:
        counts, documents = value
        length = sum(counts.values())
        for word, count in counts.items():
            yield word, (doc, count / length, documents)

    def weigh(self, word: str, values: Any) -> Iterator[tuple[str, str]]:
        found = list(values)
        for doc, frequency, documents in found:
            yield f"{word},{doc}", str(round(frequency * math.log(documents / len(found)), 6))

    def steps(self) -> list[Any]:
        return [
            MRStep(mapper=self.words, reducer=self.count_words),
            MRStep(mapper=self.gather, reducer=self.count_documents),
            MRStep(mapper=self.frequencies, reducer=self.weigh),
        ]


if __name__ == "__main__":
    TfIdf.run()
