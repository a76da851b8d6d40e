"""Instruction counts from Valgrind, for one Python call or for a whole command."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from leastwise.errors import LeastwiseError
from leastwise.measuring.probes.failures import Misuse

#: Callgrind writes out its count whenever this rarely used C function is entered.
MARKER = "getpgrp"
FORKS = ("fork", "vfork", "posix_spawn*")


def require_valgrind() -> None:
    if not shutil.which("valgrind"):
        raise LeastwiseError(
            'The metric "instructions" needs Valgrind, which is not on the PATH. '
            "Install it (on Debian: apt install valgrind; it does not run on Windows "
            'or recent macOS), or use the metric "time" or "steps".'
        )


def worker_prefix(folder: Path) -> list[str]:
    """Run Python under Callgrind, idle at first so that imports are quick."""
    return [
        *("valgrind", "--tool=callgrind", "--quiet", "--instr-atstart=no"),
        *(f"--dump-before={MARKER}", "--dump-line=no"),
        f"--callgrind-out-file={_pattern(folder)}",
        f"--vgdb-prefix={folder / 'vgdb'}",
    ]


def command_prefix(folder: Path) -> list[str]:
    """Count a program and every process that it starts."""
    return [
        *("valgrind", "--tool=callgrind", "--quiet", "--dump-line=no", "--vgdb=no"),
        "--trace-children=yes",
        # A copy starts with its parent's count, unless that has just been written out.
        *(f"--dump-before={name}" for name in FORKS),
        f"--callgrind-out-file={_pattern(folder)}",
        f"--log-file={os.devnull}",
    ]


class CallCounter:
    """Counts the instructions of calls, in a process that runs under Callgrind."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._counting = folder, False

    def __call__(self, call: Callable[[], None]) -> int:
        if not self._counting:
            self._switch_on()
        os.getpgrp()
        call()
        os.getpgrp()
        found = _dumps(self._folder, f"counts.{os.getpid()}.")
        dumps = sorted(found, key=lambda path: int(path.suffix[1:]))
        if len(dumps) < 2:
            raise Misuse('Valgrind wrote no counts. Use the metric "time" or "steps".')
        dumps[0].unlink()
        return _collect(dumps[1:])

    def _switch_on(self) -> None:
        prefix = f"--vgdb-prefix={self._folder / 'vgdb'}"
        options = [f"--pid={os.getpid()}", prefix, "--max-invoke-ms=0"]
        switch = subprocess.Popen(["vgdb", *options, "instrumentation", "on"])
        # Valgrind looks for such commands only while its program is running.
        while switch.poll() is None:
            sum(range(1000))
        if switch.returncode:
            raise Misuse("Valgrind's vgdb could not start the count. Reinstall it.")
        self._counting = True


def count_processes(folder: Path) -> int:
    """Return the instructions of the processes that ran under `command_prefix`."""
    return _collect(_dumps(folder, "counts."))


def _dumps(folder: Path, prefix: str) -> list[Path]:
    # Not glob: its cache of patterns would be taken for the measured function's.
    return [path for path in folder.iterdir() if path.name.startswith(prefix)]


def _collect(dumps: list[Path]) -> int:
    total = 0
    for dump in dumps:
        total += sum(map(int, re.findall(rb"(?m)^summary: (\d+)", dump.read_bytes())))
        dump.unlink()
    return total


def _pattern(folder: Path) -> str:
    return str(folder).replace("%", "%%") + "/counts.%p"
