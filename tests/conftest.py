import gc
import os
import signal
import socket
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from benchmarks.store import HOST, environment_for
from tests.support import Shell

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", "60")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

# No test may ask AWS. One that has no store of its own gets a port where nothing listens.
NO_STORE = socket.socket()
NO_STORE.bind((HOST, 0))
for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
    del os.environ[name]
os.environ |= environment_for(NO_STORE.getsockname()[1])

# nohup and `&` ignore these, which children would inherit. They do not inherit a handler.
for number in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(number) is signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


def pytest_collection_finish():
    """A collection in a forked worker would otherwise copy every page of the test libraries."""
    gc.freeze()


def pytest_unconfigure():
    NO_STORE.close()


@pytest.fixture
def sh(tmp_path):
    """A shell in an empty folder. No test may leave a temporary file behind."""
    shell = Shell(tmp_path)
    yield shell
    shell.end_what_is_left()
    assert shell.leftovers() == []


@pytest.fixture
def public_data():
    """Public files that are not part of the repository."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("MRSORT_TEST_DATA", default))
    if not folder.is_dir():
        pytest.skip("MRSORT_TEST_DATA does not name a folder")
    return folder
