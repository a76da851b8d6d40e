"""Runs each kernel as NumPy until compiling it is worth the wait.

A kernel is a plain function whose inner loops run over `lanes`. Uncompiled, that
yields one slice, so the loop body is a few whole-array operations. Compiled, it
yields each index, and the body becomes a SIMD loop. Machine code that is not in the
cache is made by another process, while this one carries on as NumPy.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Integers = NDArray[np.int64]
#: Float64 arrays, or None for absent ones; their addresses in compiled code.
Columns = Sequence[Array | None]

#: Uncompiled seconds that repay loading Numba; for a job that is a process's only one.
PATIENCE, SINGLE_JOB_PATIENCE = 1.5, 2.5
#: A program that has fitted this many cells, and fits again, will probably go on.
PROMISING_CELLS = 2e6
#: How often a kernel that is being compiled elsewhere is looked for, in seconds.
POLL = 0.2

INLINED: list[Callable[..., Any]] = []
_lock = threading.RLock()
_single_job: ContextVar[list[float] | None] = ContextVar("single_job", default=None)


class NotCompiled(Exception):
    """A kernel's machine code is not there yet, for this signature."""


class Compiler:
    """Whether kernels run compiled where they can, which once true stays true."""

    def __init__(self) -> None:
        choice = os.environ.get("LEASTWISE_COMPILE", "auto")
        #: Whether a call waits for its kernel to be compiled.
        self.waits = self.on = choice == "always"
        self.allowed = choice != "never"
        self.seconds = self.cells = 0.0

    def begin(self) -> None:
        """Announce a new fit. Earlier ones are a sign of more to come."""
        self.on |= self.allowed and self.cells > PROMISING_CELLS

    def expect(self, seconds: float, cells: float) -> None:
        """Announce work by its uncompiled cost, and compile if the time has come."""
        if (job := _single_job.get()) is not None:
            job.append(seconds)
            due = sum(job) > SINGLE_JOB_PATIENCE
        else:
            self.seconds, self.cells = self.seconds + seconds, self.cells + cells
            due = self.seconds > PATIENCE
        self.on |= self.allowed and due


compiler = Compiler()


@contextmanager
def single_job() -> Iterator[None]:
    """Declare that the work inside is no sign of more to come."""
    token = _single_job.set([])
    try:
        yield
    finally:
        _single_job.reset(token)


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Let kernels call this function."""
    INLINED.append(function)
    return function


class Kernel[R]:
    """An entry point. If its first argument is a list, that is its `Columns`."""

    def __init__(self, function: Callable[..., R]) -> None:
        self.function = function
        self.machine_code: Callable[..., R] | None = None
        self.addresses: Callable[[Columns], Integers]
        #: When to look in the cache again, after a miss.
        self.due = 0.0

    def __call__(self, first: Any, *rest: Any) -> R:
        if compiler.on and not (self.due and time.monotonic() < self.due):
            run = self.machine_code or self.compile()
            try:
                # `first` keeps the arrays alive while their addresses are in use.
                return run(
                    self.addresses(first) if type(first) is list else first, *rest
                )
            except NotCompiled:
                self.due = time.monotonic() + POLL
        return self.uncompiled(first, *rest)

    def uncompiled(self, *arguments: Any) -> R:
        """Run as NumPy."""
        with np.errstate(all="ignore"):
            return self.function(*arguments)

    def compile(self) -> Callable[..., R]:
        """Return the compiled function, which loads or builds itself when called."""
        with _lock:
            from leastwise.solve.jit import machine

            if self.machine_code is None:
                self.addresses = machine.addresses
                self.machine_code = machine.compile_kernel(self.function, INLINED)
            return self.machine_code


class MachineKernel[R](Kernel[R]):
    """A kernel that is of no use as NumPy. Its caller has another way for that."""

    def uncompiled(self, *arguments: Any) -> R:
        raise NotCompiled


_held_over_fork = ExitStack()


def _finish_compiling() -> None:
    """Keep a forked child from inheriting a lock that another thread holds."""
    _lock.acquire()
    _held_over_fork.callback(_lock.release)
    if machine := sys.modules.get("leastwise.solve.jit.machine"):
        _held_over_fork.enter_context(machine.global_compiler_lock)


def _resume_compiling() -> None:
    _held_over_fork.pop_all().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_finish_compiling,
        after_in_parent=_resume_compiling,
        after_in_child=_resume_compiling,
    )
