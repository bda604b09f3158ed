"""The installed `mrsort` script: `main` as a whole process, which starts and ends quickly."""

import atexit
import os
import sys
from contextlib import suppress
from typing import NoReturn

from mrsort.runtime.garbage import loading_for_good


def script() -> NoReturn:
    with loading_for_good():
        from mrsort.cli.main import main

    try:
        main()
    except SystemExit as ending:
        try:
            sys.stderr.flush()
        except (AttributeError, OSError):  # Python would fail at it again, and exit with 120
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        # Taking the modules apart is a twentieth of a small run, so that is skipped unless a job
        # or an exit handler may have something left to do.
        if (
            type(ending.code) is int
            and "mrsort.job" not in sys.modules
            and not atexit._ncallbacks()
        ):
            with suppress(AttributeError, OSError):
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(ending.code)
        raise
