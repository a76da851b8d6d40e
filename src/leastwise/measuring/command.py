"""Measuring any program, given as a shell command."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from leastwise.errors import LeastwiseError
from leastwise.measuring import valgrind
from leastwise.measuring.reading import Probe, Reading, Request, SizeFailed, Stop

#: The shell's own ${n} is left alone, as is any other use of braces.
PLACEHOLDER = re.compile(r"(?<!\$)\{(n|file|dir|seed)\}")
SHOWN_BYTES = 2000
PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Command:
    """A shell command to measure, and one that prepares its input, untimed.

    In both, {n} is the size, {file} a temporary file, {dir} an empty temporary
    folder and {seed} the seed. The set-up runs before every run of the command.
    """

    command: str
    setup: str = ""

    def __post_init__(self) -> None:
        if not self.command.strip():
            raise LeastwiseError("The command is empty. Give one to measure.")
        if "n" not in PLACEHOLDER.findall(f"{self.command} {self.setup}"):
            raise LeastwiseError(
                "Neither the command nor its set-up uses {n}, so the size would "
                "change nothing. Put {n} where the size belongs, as in "
                "--setup 'seq {n} > {file}'."
            )


@dataclass(frozen=True)
class CommandJob:
    command: Command
    metric: str
    seed: int

    def open(self, folder: Path) -> Probe:
        return CommandProbe(self, folder)

    def launcher(self, folder: Path) -> list[str]:
        return []


class CommandProbe:
    def __init__(self, job: CommandJob, folder: Path) -> None:
        self._job, self._folder = job, folder
        self._warm = job.metric != "time"

    def read(self, request: Request) -> Reading:
        asked = time.perf_counter()
        if not self._warm:
            # The first run may load the program from disk.
            self._measure(request.smallest)
            self._warm = True
        started = time.perf_counter()
        value = self._measure(request.size)
        return Reading(
            value, effort=time.perf_counter() - started, warming=started - asked
        )

    def _measure(self, size: int) -> float:
        job, place = self._job, Path(tempfile.mkdtemp(dir=self._folder))
        (place / "dir").mkdir()
        values = {"n": size, "seed": job.seed}
        paths = {"file": place / "file", "dir": place / "dir"}
        try:
            if job.command.setup:
                setup = substitute(job.command.setup, {**values, **paths})
                _checked("The set-up", setup, size, "time", place)
            command = substitute(job.command.command, {**values, **paths})
            return _checked("The command", command, size, job.metric, place)
        finally:
            shutil.rmtree(place, ignore_errors=True)


def substitute(template: str, values: dict[str, object]) -> str:
    """Fill in the placeholders, quoted to suit any quotes that they stand in."""

    def quoted(match: re.Match[str]) -> str:
        value = str(values[match[1]])
        if sys.platform == "win32":
            inside = template[: match.start()].count('"') % 2
            return value if inside else subprocess.list2cmdline([value])
        if shlex.quote(value) == value:
            return value
        quote = _open_quote(template[: match.start()])
        return f"{quote}{shlex.quote(value)}{quote}"

    return PLACEHOLDER.sub(quoted, template)


def _open_quote(text: str) -> str:
    unclosed = re.sub(
        r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(['"]).*""", r"\1", text, flags=re.S
    )
    return unclosed[-1] if unclosed.endswith(("'", '"')) else ""


def _checked(culprit: str, script: str, size: int, metric: str, place: Path) -> float:
    with tempfile.TemporaryFile(dir=place) as errors:
        if metric == "memory":
            status, cost = _peak_memory(script, errors)
        elif metric == "instructions":
            shell = [*valgrind.command_prefix(place), "/bin/sh", "-c", script]
            status, cost = _run(shell, errors), valgrind.count_processes(place)
        else:
            started = time.perf_counter()
            status, cost = _run(script, errors), time.perf_counter() - started
        if status == 0:
            return cost
        errors.seek(max(0, errors.seek(0, os.SEEK_END) - SHOWN_BYTES))
        said = errors.read().decode(errors="replace").strip()
    how = f"exit status {status}" if status > 0 else f"signal {-status}"
    text = f"{culprit} at n = {size:,} failed with {how}:\n  {script}"
    raise SizeFailed(
        Stop.ERROR, f"{text}\nIts standard error:\n{said}" if said else text
    )


def _run(command: str | Sequence[str], errors: IO[bytes]) -> int:
    shell = isinstance(command, str)
    return subprocess.call(command, shell=shell, stderr=errors)


def _peak_memory(script: str, errors: IO[bytes]) -> tuple[int, float]:
    """Return the status, and the peak resident bytes of the largest process."""
    if sys.platform == "linux":
        pid = _adopted_shell(script, errors)
    else:
        actions = [(os.POSIX_SPAWN_DUP2, errors.fileno(), 2)]
        pid = os.posix_spawn(
            "/bin/sh", ["sh", "-c", script], os.environ, file_actions=actions
        )
    _, status, usage = os.wait4(pid, 0)
    unit = 1 if sys.platform == "darwin" else 1024
    return os.waitstatus_to_exitcode(status), usage.ru_maxrss * unit


def _adopted_shell(script: str, errors: IO[bytes]) -> int:
    """Start the script from a small shell that leaves it to us.

    On Linux a child's peak starts from its parent's, and Python's would hide that of
    a small program. The script waits for its pipe to close, once the shell is gone.
    """
    import ctypes

    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    launch = 'exec 3<&0; (read _ <&3; exec /bin/sh -c "$1" 3<&-) >/dev/null & echo $!'
    pipe = subprocess.PIPE
    arguments = ["/bin/sh", "-c", launch, "sh", script]
    with subprocess.Popen(arguments, stdin=pipe, stdout=pipe, stderr=errors) as shell:
        assert shell.stdout is not None
        shell.wait()
        return int(shell.stdout.readline())
