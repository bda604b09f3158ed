"""The first release, as a baseline that means the same on any machine."""

import subprocess
import sys
from pathlib import Path

from benchmarks.measure import ROOT

COMMIT = "b321df2"


def is_in_history() -> bool:
    """It is not in a shallow clone, or in a copy without git."""
    found = subprocess.run(["git", "cat-file", "-e", COMMIT], cwd=ROOT, capture_output=True)
    return found.returncode == 0


def build(folder: Path) -> str:
    """Returns its command."""
    source, site = folder / "released-source", folder / "released"
    source.mkdir()
    archive = subprocess.check_output(["git", "archive", COMMIT], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    install = ["pip", "install", "--quiet", "--no-deps", "--target", site, source]
    subprocess.run([sys.executable, "-m", *install], check=True)
    return f"PYTHONPATH={site} {site}/bin/mrsort"
