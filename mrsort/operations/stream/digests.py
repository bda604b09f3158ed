"""Digests of a Streaming job's code, by which a run that resumes sees that it has changed."""

import glob
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from string import Template

from mrsort.operations.stream.plan import Commands
from mrsort.runtime.resume.fingerprint import digests_of_files
from mrsort.storage.compression import format_suffix

SCRIPT_SUFFIXES = ("py", "sh", "bash", "awk", "sed", "pl", "rb", "js", "php", "r", "jq", "jar")


def digests_of(commands: Commands, variables: Mapping[str, str]) -> dict[str, str]:
    """Digests of the job's files, and of the scripts that its commands seem to name."""
    lines = (commands.mapper, commands.combiner, commands.reducer)
    words = (*lines, *re.findall(r"""[^\s;&|<>()'"`]+""", " ".join(lines)))
    environment = {**os.environ, "PWD": os.getcwd(), **variables}
    files = {name: path for word in words for name, path in _scripts_in(word, environment)}
    files |= commands.files
    return digests_of_files(files) | {"the list of the job's files": ascii(list(files))}


def _scripts_in(word: str, environment: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The names and paths of the programs that a word may mean. Other files do not count, since one
    may be the command's log."""
    word = os.path.expanduser(Template(word).safe_substitute(environment))
    for name in (word, word.removeprefix("-f"), f"{word}.py", *sorted(glob.glob(word))):
        path = shutil.which(name, path=environment.get("PATH")) or name
        is_program = os.access(path, os.X_OK) or format_suffix(path) in SCRIPT_SUFFIXES
        if is_program and os.path.isfile(path):
            yield name, path
