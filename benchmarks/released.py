"""The first release, as a baseline that means the same on any machine."""

import subprocess
import sys
from pathlib import Path

from benchmarks.measure import ROOT

COMMIT = "b321df2"


def is_in_history() -> bool:
    """Whether git has that commit, which a shallow clone or a plain copy does not."""
    found = subprocess.run(["git", "cat-file", "-e", COMMIT], cwd=ROOT, capture_output=True)
    return found.returncode == 0


def build(folder: Path) -> str:
    """Installs that release in `folder`, and returns the command that runs it."""
    source, site = folder / "released-source", folder / "released"
    source.mkdir()
    archive = subprocess.check_output(["git", "archive", COMMIT], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    install = ["pip", "install", "--quiet", "--no-deps", "--target", site, source]
    subprocess.run([sys.executable, "-m", *install], check=True)
    return f"PYTHONPATH={site} {site}/bin/mrsort"
