"""Runs the real command in a folder of its own."""

import json
import os
import subprocess
import textwrap
import time
from contextlib import suppress
from pathlib import Path

import psutil

from mrsort.outputs.pages import page_checksums
from mrsort.storage.paths import LOCAL

ROOT = Path(__file__).parent.parent
FLIGHTS = ROOT / "sample_data" / "flights"


class Shell:
    def __init__(self, root):
        self.folder, self.temp = root / "work", root / "temp"
        self.folder.mkdir()
        self.temp.mkdir()
        self.environment = os.environ | {
            "TMPDIR": str(self.temp),
            "ROOT": str(ROOT),
            "FLIGHTS": str(FLIGHTS),
            "LC_ALL": "C.UTF-8",
        }
        self._started = []

    def __truediv__(self, name):
        return self.folder / name

    def write(self, name, content):
        path = self / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def job(self, body, name="job.py", above=""):
        members = textwrap.indent(textwrap.dedent(body), "    ")
        imports = "import os, signal, time\nimport mrsort\n"
        self.write(name, f"{imports}{textwrap.dedent(above)}\nclass Job(mrsort.Job):\n{members}")

    def read(self, name):
        return (self / name).read_bytes().decode(errors="surrogateescape")

    def record(self, name):
        path = self / name
        return json.loads((path / "_job.json" if path.is_dir() else path).read_text())

    def counters(self, name, group="Map-Reduce Framework"):
        return self.record(name)["counters"][group]

    def start(self, command):
        process = subprocess.Popen(
            ["bash", "-eo", "pipefail", "-c", command],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self._started.append(process)
        return process

    def finish(self, process, status=0, stdin=None):
        """Returns what it printed and what it said."""
        out, err = (
            each.decode(errors="surrogateescape") for each in process.communicate(stdin, 100)
        )
        assert process.returncode == status, err
        assert 'mrsort/cli/main.py", line' not in err
        return out, err

    def run(self, command, stdin="", status=0):
        stdin = stdin.encode() if isinstance(stdin, str) else stdin
        return self.finish(self.start(command), status, stdin)

    def __call__(self, command, stdin=""):
        """The output of a command that succeeds."""
        return self.run(command, stdin)[0]

    def error(self, command, stdin="", status=2):
        """The message of a command that fails."""
        message = self.run(command, stdin, status)[1]
        assert "mrsort: " in message
        return message

    def processes(self):
        """Those of this shell that are alive, whoever their parent is now."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("TMPDIR") == str(self.temp):
                    found.append(process)
        return found

    def end_what_is_left(self):
        for process in self._started:
            process.kill()
            process.wait()

    def leftovers(self):
        return [*self.temp.glob("mrsort-*"), *self.folder.rglob(".mrsort-*")]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
    return result


def numbered_rows(count, keys=1000):
    """A table whose keys are scattered, and the same table sorted."""
    rows = [(n * 7919 % keys, n) for n in range(count)]
    return tuple("k,n\n" + "".join(f"{k},{n}\n" for k, n in each) for each in (rows, sorted(rows)))


def append_checksums(path):
    """Makes an index whole again, once a test has changed its body."""
    with LOCAL.open(str(path)) as body, open(path, "ab") as file:
        file.write(page_checksums(body))
