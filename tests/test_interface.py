"""Holds the interface that docs/compatibility.md promises, as listed in stored/interface.txt."""

from tests.interface import broken_facts, current_facts, stored_facts


def test_every_stored_fact_still_holds():
    broken = broken_facts(stored_facts(), current_facts())
    assert not broken, "\n".join(["Programs may rely on these, so restore them:", *broken])


def test_everything_public_is_stored():
    new = sorted(current_facts() - stored_facts())
    assert not new, "\n".join(["If these are to stay, run `python -m tests.interface`:", *new])
