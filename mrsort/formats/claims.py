"""Tells an input's format from its name and its first bytes."""

import codecs
import re

from mrsort.formats.base import Probe
from mrsort.formats.columns import is_number
from mrsort.sizes import KB
from mrsort.storage.streams import PARQUET_MAGIC

SUFFIXES = {"csv": "csv", "tsv": "tsv", "jsonl": "jsonl", "ndjson": "jsonl"}
SUFFIXES |= {"parquet": "parquet", "pq": "parquet"}


def is_parquet(probe: Probe) -> bool:
    if stated := probe.options.input_format:
        return stated == "parquet"
    start = probe.stream.peek(KB)[:KB]
    if SUFFIXES.get(probe.stream.suffix) != "parquet":
        return start.startswith(PARQUET_MAGIC)
    return not start or start.startswith(b"PAR") or b"\0" in start  # so not text, misnamed


def is_json_lines(probe: Probe) -> bool:
    if stated := probe.options.input_format or probe.written_as:
        return stated == "jsonl"
    head = probe.stream.peek(64 * KB).removeprefix(codecs.BOM_UTF8).lstrip()
    is_named = probe.stream.suffix in ("json", "jsonl", "ndjson")
    if not (is_named or head.startswith((b"{", b"["))):
        return False
    if probe.options.stated_for_text and all(map(is_number, probe.spec.columns)):
        return False  # its lines are to be cut into numbered cells
    if is_named and re.search(rb"(?m)^[ \t]*[{[]", head):
        return True
    if not re.match(rb'(\[\s*)?\{\s*("(\\.|[^"\\])*"\s*:|\}\s)', head):
        return False
    return not _has_more_cells(head.partition(b"\n")[0])


def _has_more_cells(line: bytes) -> bool:
    """As a line of mrjob's has, whose key is JSON and whose value follows a tab."""
    import json

    text = line.decode(errors="replace")
    try:
        return bool(re.match(r" *[\t,;|] *\S", text[json.JSONDecoder().raw_decode(text)[1] :]))
    except (ValueError, RecursionError):
        return False
