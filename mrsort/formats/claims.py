"""Detects an input's format from its name and its first bytes."""

import codecs
import os
import re

from mrsort.formats.base import Probe
from mrsort.formats.columns import is_number
from mrsort.sizes import KB
from mrsort.storage.streams import PAIRS_MAGIC, PARQUET_MAGIC

SUFFIXES = {"csv": "csv", "tsv": "tsv", "jsonl": "jsonl", "ndjson": "jsonl"}
SUFFIXES |= {"parquet": "parquet", "pq": "parquet"}
OBJECT = rb'\{\s*("(\\.|[^"\\])*"\s*:|\}\s)'  # the start of a JSON object


def is_pairs(probe: Probe) -> bool:
    """No text file begins with this magic, so it overrides the options."""
    start = probe.stream.peek(len(PAIRS_MAGIC))[: len(PAIRS_MAGIC)]
    return probe.written_as == "msgpack" or (bool(start) and PAIRS_MAGIC.startswith(start))


def is_parquet(probe: Probe) -> bool:
    if stated := probe.options.input_format:
        return stated == "parquet"
    start = probe.stream.peek(KB)[:KB]
    if SUFFIXES.get(probe.stream.suffix) != "parquet":
        return start.startswith(PARQUET_MAGIC)
    return b"PAR1".startswith(start[:4]) or b"\0" in start  # cut short, and not text misnamed


def is_json_lines(probe: Probe) -> bool:
    if (stated := probe.options.input_format or probe.written_as) not in ("", "lines"):
        return stated == "jsonl"
    head = probe.stream.peek(64 * KB).removeprefix(codecs.BOM_UTF8).lstrip()
    is_named = probe.stream.suffix in ("json", "jsonl", "ndjson")
    if not (is_named or head.startswith((b"{", b"["))):
        return False
    is_for_text, has_names = bool(probe.options.stated_for_text), _names_members(probe, head)
    if is_for_text and not has_names:
        return False  # its lines are to be cut into cells
    line = head.partition(b"\n")[0]
    if re.match(rb"(\[\s*)?" + OBJECT, head) or (is_named and line.startswith((b"{", b"["))):
        return not _has_more_cells(line, is_expected=is_named or (has_names and not is_for_text))
    return is_named and bool(re.match(rb"[^\n]*\n\s*" + OBJECT, head))  # after a line that was cut


def _names_members(probe: Probe, head: bytes) -> bool:
    """Whether any column is asked for by a name that may be a member's. A name that is in `--names`
    may be meant for another input, so it counts only if `head` has it."""
    return any(
        name not in probe.options.names or os.fsencode(f'"{name}"') in head
        for name in probe.spec.columns
        if not is_number(name)
    )


def _has_more_cells(line: bytes, *, is_expected: bool) -> bool:
    """Whether more cells follow the line's JSON value, as in mrjob's `key<TAB>value`. If JSON Lines
    `is_expected`, that takes a separator, and any other text only makes a bad row."""
    import json

    text = line.decode(errors="replace")
    try:
        rest = text[json.JSONDecoder().raw_decode(text)[1] :]
    except (ValueError, RecursionError):
        return False
    return bool(re.match(r" *[\t,;|] *\S" if is_expected else r"[ \r]*[^ \r{]", rest))
