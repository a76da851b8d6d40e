"""Measuring in the caller's own process, for what cannot be sent to a worker."""

import os
import random
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path

import psutil

from leastwise.measuring.reading import Job, Probe, Reading, Request
from leastwise.measuring.worker import read_undisturbed


class LocalMeter:
    """A meter without caps: nothing here can stop a call that is under way."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._probe: Probe | None = None
        self._cleanup = ExitStack()

    def start(self, timeout: float) -> None:
        if self._probe is None:
            folder = self._cleanup.enter_context(tempfile.TemporaryDirectory())
            with _silenced():
                self._probe = self._job.open(Path(folder))

    def read(self, request: Request, timeout: float) -> Reading:
        assert self._probe is not None
        with _silenced(), _random_state_kept():
            reading = read_undisturbed(self._probe, request)
        return replace(reading, resident=psutil.Process().memory_info().rss)

    def close(self) -> None:
        self._probe = None
        self._cleanup.close()


@contextmanager
def _silenced() -> Iterator[None]:
    """Discard what thousands of calls print, from Python or from C."""
    sys.stdout.flush()
    with open(os.devnull, "w", encoding="utf-8") as void, redirect_stdout(void):
        original = os.dup(1)
        os.dup2(void.fileno(), 1)
        try:
            yield
        finally:
            if sys.__stdout__ is not None:
                sys.__stdout__.flush()
            os.dup2(original, 1)
            os.close(original)


@contextmanager
def _random_state_kept() -> Iterator[None]:
    """Give back the caller's random sequences, which building an input reseeds."""
    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        if legacy := sys.modules.get("numpy.random"):
            restore.callback(legacy.set_state, legacy.get_state())
        yield
