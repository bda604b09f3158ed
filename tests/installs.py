"""Installs the sdist, the wheel and the git URL outside the checkout, and runs each.

python -m tests.installs
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import FLIGHTS, ROOT


def newest_python():
    """Of those on the PATH or under pyenv."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    found = {sys.version_info.minor: Path(sys.executable)}
    for folder in [*map(Path, os.get_exec_path()), *pyenv.glob("versions/*/bin")]:
        for path in folder.glob("python3.*"):
            if (match := re.fullmatch(r"python3\.([0-9]+)", path.name)) and not subprocess.run(
                [path, "-c", "import ensurepip"], capture_output=True
            ).returncode:
                found.setdefault(int(match[1]), path)
    return found[max(found)]


def check(python, source, folder):
    def output(*command, stdin=""):
        done = subprocess.run(
            command, cwd=folder, input=stdin, stdout=subprocess.PIPE, text=True, check=True
        )
        return done.stdout

    folder.mkdir()
    scripts = folder / "venv" / "bin"
    output(python, "-m", "venv", "venv")
    output(
        scripts / "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile", source
    )
    mrsort = scripts / "mrsort"
    output(mrsort, "run", "delay-count", FLIGHTS, "out", "-q")
    expected = output(sys.executable, "-m", "mrsort", "run", "delay-count", FLIGHTS, "-", "-q")
    assert f"arrival\t{(folder / 'out/arrival-r-00000').read_text().splitlines()[0]}\n" in expected
    rows = output(mrsort, "sort", "--secondary", "-k", "a,b:desc", stdin="a,b\ny,1\nx,2\nx,10\n")
    assert rows == "a,b\nx,10\nx,2\ny,1\n"
    assert output(mrsort, "sort", "-k", "a", "--format", "csv", stdin='{"a":1}\n') == "a\n1\n"
    assert "<svg" in output(mrsort, "report", "out")
    print(f"{Path(source).name} works on {output(scripts / 'python', '-V').strip()}")


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build = [sys.executable, "-m", "build", "--outdir", folder, ROOT]
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
        (sdist,), (wheel,) = folder.glob("*.tar.gz"), folder.glob("*-abi3-*.whl")
        sources = [(sys.executable, each) for each in (sdist, wheel, f"git+{ROOT.as_uri()}")]
        for number, (python, source) in enumerate([*sources, (newest_python(), wheel)]):
            check(python, source, folder / str(number))


if __name__ == "__main__":
    main()
