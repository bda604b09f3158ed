"""A step that loses anything, however it came to, fails the run."""

import pytest

from tests.support import numbered_rows

# The real command, with one function's result changed.
SABOTAGE = """
from mrsort._kernel import native as kernel
from mrsort.cli.main import main
from mrsort.formats.csv import boundaries
from mrsort.tables import reader
from mrsort.shuffle import merge

def change(owner, name, how):
    real = getattr(owner, name)
    setattr(owner, name, lambda *args, **options: how(real(*args, **options)))

def but_first(items):
    return list(items)[1:]

def but_last_row(rows):
    data, words, marks, quoted = rows
    return data, words[: -4 * (kernel.ROW_MARKS + marks)] or words, marks, quoted

def but_last_record(block):
    return block[: kernel.measure(block)[1]]

{}
main()
"""
LOSSES = {
    "split": ("change(boundaries, 'extents', but_first)", "bytes are in the inputs"),
    "chunk": ("change(reader.SplitReader, 'chunks', lambda c: iter(but_first(c)))", "in rows"),
    "row": ("change(reader.SplitReader, 'batches', but_first)", "mapped or skipped"),
    "record": (
        "encode = kernel.encode_rows;"
        "kernel.encode_rows = lambda rows, *rest: encode(but_last_row(rows), *rest);"
        "change(kernel, 'frame', but_last_record)",
        "spilled or combined",
    ),
    "block": ("change(merge, 'read_segment', lambda b: iter(but_first(b)))", "read back"),
}
COMMANDS = [
    "sort -k k in.csv -o out",
    "sort -k k -u in.csv -o out",
    "join -k n in.csv in.csv -o out",
    "run word-count in.csv out",
    "stream -input in.csv -output out",
]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("loss", LOSSES)
def test_a_loss_is_an_error(sh, command, loss):
    sabotage, words = LOSSES[loss]
    sh.write("in.csv", numbered_rows(2000)[0])
    sh.write("lossy.py", SABOTAGE.format(sabotage))
    assert words in sh.error(f"python lossy.py {command} -j 2 --split-size 5K")
    assert not (sh / "out").exists()
