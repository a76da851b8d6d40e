"""Measuring any program, given as a shell command."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
lazy import ctypes

from leastwise.errors import LeastwiseError
from leastwise.measuring.metrics import CPU, INSTRUCTIONS, MEMORY, TIME, Metric
from leastwise.measuring.probes import valgrind
from leastwise.measuring.protocol import Probe, Readout, Request, SizeFailed, Stop

#: The shell's own ${n} is left alone, as is any other use of braces.
PLACEHOLDER = re.compile(r"(?<!\$)\{(n|file|dir|seed)\}")
SHOWN_BYTES = 2000
PR_SET_CHILD_SUBREAPER = 36
#: The seconds for which a process that outlives its command is waited for.
LINGERING = 0.2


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
    metric: Metric
    seed: int
    runs_python = False

    def open(self, folder: Path) -> Probe:
        return CommandProbe(self, folder)

    def launcher(self, folder: Path) -> list[str]:
        return []


class CommandProbe:
    def __init__(self, job: CommandJob, folder: Path) -> None:
        self._job, self._folder = job, folder
        self._warm = not job.metric.timed

    def read(self, request: Request) -> Readout:
        asked = time.perf_counter()
        if not self._warm:
            # The first run may load the program from disk.
            self._measure(request.smallest)
            self._warm = True
        started = time.perf_counter()
        value = self._measure(request.size)
        return Readout(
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
                _checked("The set-up", setup, size, TIME, place)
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


def _checked(
    culprit: str, script: str, size: int, metric: Metric, place: Path
) -> float:
    # The script shares the worker's standard error: a file, which the caller caps.
    if os.fstat(2).st_size:
        os.ftruncate(2, 0)
    if metric == MEMORY:
        status, cost = _peak_memory(script)
    elif metric == INSTRUCTIONS:
        shell = [*valgrind.command_prefix(place), "/bin/sh", "-c", script]
        status, cost = subprocess.call(shell), valgrind.count_processes(place)
    elif metric == CPU:
        status, usages = _finished(_shell, script)
        cost = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    else:
        started = time.perf_counter()
        status = subprocess.call(script, shell=True)
        cost = time.perf_counter() - started
    if status == 0:
        return cost
    os.lseek(2, max(0, os.fstat(2).st_size - SHOWN_BYTES), os.SEEK_SET)
    said = os.read(2, SHOWN_BYTES).decode(errors="replace").strip()
    how = f"exit status {status}" if status > 0 else f"signal {-status}"
    text = f"{culprit} at n = {size:,} failed with {how}:\n  {script}"
    raise SizeFailed(
        Stop.ERROR, f"{text}\nIts standard error:\n{said}" if said else text
    )


def _shell(script: str) -> int:
    return os.posix_spawn("/bin/sh", ["sh", "-c", script], os.environ)


def _finished(start: Callable[[str], int], script: str) -> tuple[int, list[Any]]:
    """Return a script's status, and what it used and those that end just after it.

    Python's pools work under a fork server, for which their program does not wait.
    """
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    _orphans()
    _, status, usage = os.wait4(start(script), 0)
    return os.waitstatus_to_exitcode(status), [usage, *_orphans()]


def _orphans() -> list[Any]:
    usages, deadline = [], time.monotonic() + LINGERING
    with suppress(ChildProcessError):
        while time.monotonic() < deadline:
            pid, _, usage = os.wait4(-1, os.WNOHANG)
            if pid:
                usages.append(usage)
            else:
                time.sleep(0.002)
    return usages


def _peak_memory(script: str) -> tuple[int, float]:
    """Return the status, and the peak resident bytes of the largest process."""
    start = _adopted_shell if sys.platform == "linux" else _shell
    status, usages = _finished(start, script)
    unit = 1 if sys.platform == "darwin" else 1024
    return status, unit * max(usage.ru_maxrss for usage in usages)


def _adopted_shell(script: str) -> int:
    """Start the script from a small shell that leaves it to us.

    On Linux a child's peak starts from its parent's, and Python's would hide that of
    a small program. The script waits for its pipe to close, once the shell is gone.
    """
    launch = 'exec 3<&0; (read _ <&3; exec /bin/sh -c "$1" 3<&-) >/dev/null & echo $!'
    pipe = subprocess.PIPE
    arguments = ["/bin/sh", "-c", launch, "sh", script]
    with subprocess.Popen(arguments, stdin=pipe, stdout=pipe) as shell:
        assert shell.stdout is not None
        shell.wait()
        return int(shell.stdout.readline())
