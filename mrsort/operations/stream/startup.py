"""Finds why a command cannot be started. Another attempt would fare no better, so none is made.

What can be seen beforehand is refused before any process starts, which also catches a pipeline
whose last program would hide the failure. The rest is inferred from how the command ended.
"""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from itertools import dropwhile, takewhile
from typing import NamedTuple

from mrsort.errors import Error, quote
from mrsort.sizes import KB

SHELL = "/bin/sh"
CANNOT_RUN = (126, 127)  # a shell's statuses for a program that is not executable, or not found
NO_HEADER = "has no #! line; begin it with one, such as #!/usr/bin/env python3"
is_interpreter = re.compile(r"(python|pypy|perl|ruby|node|php|Rscript|bash|sh)[0-9.]*").fullmatch
is_literal = re.compile(r"[\w./+@,: -]+").fullmatch
# A word with its quotes, an operator, or any other character that is not a space.
shell_tokens = re.compile(
    r"""[0-9]*[<>]\|?|(?:[^\s'"\\|&;()<>`]|\\.|'[^']*'|"(?:\\.|[^"\\])*")+|\|\||[^ \t]""", re.DOTALL
).findall


class SearchPaths(NamedTuple):
    """Where a task's commands look for programs and files."""

    folder: str
    search_path: str
    launch_folder: str  # where mrsort was started

    def locate(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def find_program(self, name: str) -> str | None:
        if "/" in name:
            return self.locate(name) if os.path.exists(self.locate(name)) else None
        folders = map(self.locate, self.search_path.split(os.pathsep))
        return shutil.which(name, path=os.pathsep.join(folders))

    def is_left_behind(self, name: str) -> bool:
        at_launch = os.path.join(self.launch_folder, name)
        return os.path.isfile(at_launch) and not os.path.exists(self.locate(name))


def check_startable(command: str, role: str, paths: SearchPaths) -> None:
    for program, *arguments in _first_pipeline(command):
        if problem := _program_problem(program, paths) or _script_problem(
            program, arguments, paths
        ):
            raise Error(f"the {role} cannot be started: {problem}")


def _first_pipeline(command: str) -> Iterator[list[str]]:
    """The leading words of each of its programs, as far as they can be known without a shell.

    Later programs may depend on what earlier ones did, and `||` may be there to catch a failure.
    """
    tokens = shell_tokens(command.strip())
    has_inner_command = "$(" in command or "${" in command or "`" in command
    if has_inner_command or "||" in tokens or "case" in tokens or "(" in tokens[:2]:
        return
    stages: list[list[str]] = [[]]
    for token in takewhile(lambda token: token[0] not in ";&()`#\n", tokens):
        if token == "|":
            stages.append([])
        else:
            stages[-1].append(token)
    for stage in stages:
        words = list(takewhile(is_literal, map(_unquoted, stage)))
        if words:
            yield words


def _unquoted(token: str) -> str:
    try:
        return "".join(shlex.split(token))
    except ValueError:
        return token


def _program_problem(program: str, paths: SearchPaths) -> str:
    path, shown = paths.find_program(program), quote(program)
    if not path:
        if "/" not in program and _is_builtin(program):
            return ""
        if os.path.isfile(os.path.join(paths.launch_folder, program)):
            return _forgotten(program)
        return f"{shown} is not found; install it or check its name, and give a script to -file"
    if os.path.isdir(path):
        return f"{shown} is a folder; name a program"
    if not os.access(path, os.X_OK):
        return f"{shown} is not executable; run chmod +x on it, or give it to -file"
    problem = _header_problem(path, paths)
    return problem and f"{shown} {problem}"


def _is_builtin(word: str) -> bool:
    asking = [SHELL, "-c", 'PATH=/dev/null; command -v "$1"', SHELL, word]
    return not subprocess.run(asking, capture_output=True).returncode


def _forgotten(name: str) -> str:
    return f"{quote(name)} was not given to the tasks; add -file {name!r}"


def _script_problem(program: str, arguments: list[str], paths: SearchPaths) -> str:
    """The problem with an interpreter's script, as in `python3 -u map.py` or `awk -f sum.awk`."""
    name, script = os.path.basename(program), ""
    if is_interpreter(name):
        script = next(dropwhile(("-u", "-B", "-O", "-w").__contains__, arguments), "")
    elif name in ("awk", "gawk", "mawk", "sed") and "-f" in arguments[:-1]:
        script = arguments[arguments.index("-f") + 1]
    if script.startswith("-"):
        return ""
    if paths.is_left_behind(script):
        return _forgotten(script)
    if (
        "." in script
        and not paths.find_program(script)
        and not os.path.exists(paths.locate(script))
    ):
        return f"{quote(script)} is not found; check its name, and give it to -file"
    return ""


def _head(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read(4 * KB))
    except OSError:  # a program need not be readable
        return "\0"


def _header_problem(path: str, paths: SearchPaths) -> str:
    head = _head(path)
    line = head.partition("\n")[0]
    if line.startswith("\ufeff#!"):
        return "has a byte order mark before its #!; save it as UTF-8 without one"
    if not line.startswith("#!"):
        # Such a file is run as a shell script, by Hadoop too.
        is_foreign = path.endswith((".py", ".pl", ".rb", ".R", ".js", ".php", ".awk")) or re.search(
            r"\A(\s*#.*\n)*\s*(import \w|from \S+ import )", head
        )
        return NO_HEADER if is_foreign and "\0" not in head else ""
    # Perl, Ruby and `env -S` ignore a CR after an option.
    if line.endswith("\r") and not re.search(r"(perl|ruby)\S* -|env -S", line):
        return "has a #! line that ends in CRLF; save it with LF line ends, as dos2unix does"
    interpreter, *arguments = line[2:].split() or [SHELL]
    needed = [interpreter if "/" in interpreter else f"./{interpreter}"]
    if os.path.basename(interpreter) == "env":
        needed += [name for name in arguments[:1] if is_literal(name) and name[0] != "-"]
    for name in needed:
        if not paths.find_program(name):
            return f"needs {quote(name)}, which is not found; install that, or change the #! line"
    return ""


def failure_to_start(status: int, last_line: str) -> str:
    """The problem, if the shell or `env` ended the command because it could not run a program."""
    speaker, _, said = last_line.partition(": ")
    if status in CANNOT_RUN and speaker in (SHELL, "env", "/usr/bin/env"):
        return f"{said!r}; check the program's name and its #! line, and give a script to -file"
    if status == 2 and speaker == SHELL and "syntax error" in said.lower():
        return f"{said!r}; check the command's quotes"
    return ""


def lasting_failure(command: str, status: int, last_line: str, paths: SearchPaths) -> str:
    """The problem, if a command that did start would fail in the same way again."""
    if re.search("no such file|not found|can(not|'t) open|could not open", last_line, re.I):
        for name in re.findall(r"[\w./+-]+", last_line):
            if paths.is_left_behind(name):
                return _forgotten(name)
    if status in CANNOT_RUN and "not found" in last_line:
        return "a program is not found; install it, or give it to -file"
    if status == 2 and "syntax error" in last_line.lower():
        for program, *_ in _first_pipeline(command):
            head = _head(paths.find_program(program) or "")
            if not head.startswith("#!") and "\0" not in head:
                return f"{quote(program)} {NO_HEADER}"
    return ""
