"""Runs each page from top to bottom, as a reader would."""

import re
import shlex

import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```(console|python)\n(.*?)^```", page.read_text(), re.M | re.S)


def trimmed(text):
    return [line.rstrip() for line in text.splitlines()]


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_the_examples_print_what_the_page_shows(sh, page):
    for name in ("sample_data", "examples"):
        (sh / name).symlink_to(ROOT / name)
    for language, text in blocks(page):
        if language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
                assert trimmed(sh(f"bash -c {shlex.quote(command)} 2>&1")) == trimmed(shown)
        elif named := re.match(r"# (\w+\.py)\n", text):
            sh.write(named[1], text)
        else:
            sh.write("example.py", text)
            sh("python example.py")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^:#)]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [title.lower().replace(" ", "-") for title in titles]


def test_the_reference_is_not_stale(sh):
    assert sh("python $ROOT/docs/reference.py") == (ROOT / "docs/reference.md").read_text()
