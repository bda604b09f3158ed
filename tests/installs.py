"""Installs the sdist, the wheel and the git URL outside the checkout, and runs each.

python -m tests.installs             # plain installs
python -m tests.installs --extras    # with every extra, on the oldest and the newest Python
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import quote

from tests.support import FLIGHTS, ROOT

EXTRAS = "[cluster,locale,parquet,s3]"
USES_EXTRAS = """
import distributed, mrsort, mrsort.storage.objects.s3

if __name__ == "__main__":
    open("in.csv", "w").write("name\\nÖberg\\nZorn\\nolsson\\n")
    alone = dict(host="127.0.0.1", dashboard_address=None, n_workers=1)
    with distributed.LocalCluster(**alone) as cluster, cluster.get_client() as client:
        mrsort.sort("in.csv", "out.parquet", "name", cluster=client)
    mrsort.sort("out.parquet", keys="name:locale=sv", format="csv")
"""


def pythons():
    """Those on the PATH or under pyenv that mrsort supports, oldest first."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    found = {sys.version_info.minor: Path(sys.executable)}
    for folder in [*map(Path, os.get_exec_path()), *pyenv.glob("versions/*/bin")]:
        for path in folder.glob("python3.*"):
            if (match := re.fullmatch(r"python3\.([0-9]+)", path.name)) and not subprocess.run(
                [path, "-c", "import ensurepip"], capture_output=True
            ).returncode:
                found.setdefault(int(match[1]), path)
    return [found[minor] for minor in sorted(found) if minor >= 11]


def check(python, source, folder, extras):
    def output(*command, stdin=""):
        done = subprocess.run(
            command, cwd=folder, input=stdin, stdout=subprocess.PIPE, text=True, check=True
        )
        return done.stdout

    folder.mkdir()
    scripts = folder / "venv" / "bin"
    output(python, "-m", "venv", "--without-pip", "venv")
    quietly = ["--quiet", "--disable-pip-version-check", "--no-compile"]
    pip = [sys.executable, "-m", "pip", "--python", scripts / "python"]
    output(*pip, "install", *quietly, f"mrsort{extras} @ {source}")
    mrsort = scripts / "mrsort"
    output(mrsort, "run", "delay-count", FLIGHTS, "out", "-q")
    expected = output(sys.executable, "-m", "mrsort", "run", "delay-count", FLIGHTS, "-", "-q")
    assert f"arrival\t{(folder / 'out/arrival-r-00000').read_text().splitlines()[0]}\n" in expected
    rows = output(mrsort, "sort", "--secondary", "-k", "a,b:desc", stdin="a,b\ny,1\nx,2\nx,10\n")
    assert rows == "a,b\nx,10\nx,2\ny,1\n"
    assert output(mrsort, "sort", "-k", "a", "--format", "csv", stdin='{"a":1}\n') == "a\n1\n"
    assert "<svg" in output(mrsort, "report", "out")
    if extras:
        (folder / "extras.py").write_text(USES_EXTRAS)
        assert output(scripts / "python", "extras.py") == "name\nolsson\nZorn\nÖberg\n"
    print(f"{Path(source).name}{extras} works on {output(scripts / 'python', '-V').strip()}")


def main(extras):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build = [sys.executable, "-m", "build", "--outdir", folder, ROOT]
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
        (sdist,), (wheel,) = folder.glob("*.tar.gz"), folder.glob("*-abi3-*.whl")
        oldest, *_, newest = pythons() * 2
        sources = [wheel.as_uri(), sdist.as_uri(), f"git+file://localhost{quote(str(ROOT))}"]
        trials = [(oldest, each) for each in sources]
        trials += [(newest, each) for each in (sources if extras else sources[:1])]
        for number, (python, source) in enumerate(trials):
            check(python, source, folder / str(number), extras)


if __name__ == "__main__":
    main(EXTRAS if "--extras" in sys.argv else "")
