"""mrsort run examples/tfidf.py sample_data/notes.csv - --format csv"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import mrsort


class Documents(mrsort.Job):
    """Counts each document's words. Its text may be in several rows."""

    columns = {"id": str, "text": str}

    def map(self, row: dict[str, Any], ctx: mrsort.Context) -> Iterator[Any]:
        yield row["id"], re.findall(r"\w+", row["text"].lower())

    def reduce(self, doc: str, records: mrsort.Records, ctx: mrsort.Context) -> Iterator[Any]:
        yield doc, Counter(word for words in records.values() for word in words)


class Corpus(mrsort.Job):
    """Tells each document how many there are: the counts have the lower key, so they come first."""

    group_by = 0

    def map(self, pair: Any, ctx: mrsort.Context) -> Iterator[Any]:
        yield 0, 1
        yield 1, pair

    def reduce(self, _: Any, records: mrsort.Records, ctx: mrsort.Context) -> Iterator[Any]:
        documents = 0
        for is_document, value in records:
            if is_document:
                yield value[0], (value[1], documents)
            else:
                documents += value


class Weights(mrsort.Job):
    output_columns = ("word", "id", "tfidf")

    def map(self, pair: Any, ctx: mrsort.Context) -> Iterator[Any]:
        doc, (counts, documents) = pair
        length = sum(counts.values())
        for word, count in counts.items():
            yield word, (doc, count / length, documents)

    def reduce(self, word: str, records: mrsort.Records, ctx: mrsort.Context) -> Iterator[Any]:
        found = list(records.values())
        for doc, frequency, documents in found:
            yield (word, doc), round(frequency * math.log(documents / len(found)), 6)


class TfIdf(mrsort.Pipeline):
    steps = (Documents, Corpus, Weights)
