"""What to measure and how, checked once, and where the code is to run."""

import inspect
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from leastwise.errors import LeastwiseError
from leastwise.measuring.campaign import Campaign
from leastwise.measuring.inputs import builtin_input
from leastwise.measuring.jobs import FunctionJob, size_names
from leastwise.measuring.metrics import COUNT, CPU, INSTRUCTIONS, MEMORY, STEPS
from leastwise.measuring.probes.shell import Command, CommandJob
from leastwise.measuring.probes.subject import loaded_caches
from leastwise.measuring.probes.valgrind import require_valgrind
from leastwise.measuring.protocol import Job, Meter, SeveralSizes, SizeFailed
from leastwise.measuring.settings import Options, Settings, check_options
from leastwise.measuring.worker.isolated import IsolatedMeter
from leastwise.measuring.worker.local import CopyOrCallerMeter, LocalMeter, Whereabouts
from leastwise.measuring.worker.shipping import pack
from leastwise.progress import progress

CAN_FORK = hasattr(os, "fork")


@dataclass(frozen=True)
class Experiment:
    """A job with its settings, from which campaigns are started."""

    job: FunctionJob | CommandJob
    settings: Settings
    name: str
    progress: bool | None
    clock: Callable[[], float] = time.perf_counter
    where: Whereabouts = field(default_factory=Whereabouts)

    @classmethod
    def of(cls, func: Any, make: Any, options: Options) -> Experiment:
        settings = check_options(options)
        metric, seed = settings.metric, settings.seed
        job: FunctionJob | CommandJob
        if isinstance(func, Command):
            _check_command(make, settings)
            job = CommandJob(func, metric, seed)
        else:
            _check_function(func, make, settings)
            total: Any = options["metric"] if metric is COUNT else None
            job = FunctionJob(func, make, metric, seed, total)
        if metric is INSTRUCTIONS:
            require_valgrind()
        name = options.get("name") or name_of(func)
        where = Whereabouts(in_caller=_must_stay(job, settings))
        return cls(job, settings, name, options.get("progress"), where=where)

    def changed(self, **changes: Any) -> Experiment:
        settings = replace(self.settings, **changes)
        job = replace(self.job, metric=settings.metric, seed=settings.seed)
        return replace(self, job=job, settings=settings)

    @contextmanager
    def campaign(self) -> Iterator[Campaign]:
        job, settings = self.job, self.settings
        with ExitStack() as stack:
            bar = stack.enter_context(
                progress(self.name, settings.budget, self.progress)
            )
            tracer = None
            if isinstance(job, FunctionJob) and job.metric is not INSTRUCTIONS:
                job = replace(job, caches=loaded_caches() if CAN_FORK else None)
                if job.metric is not MEMORY:
                    tracing = self.meter(replace(job, tracing=True))
                    tracer = stack.enter_context(closing(tracing))
            yield Campaign(
                stack.enter_context(closing(self.meter(job))),
                tracer,
                settings,
                self.name,
                lambda size, spent: bar(spent, f"{self.name[:30]}  n = {size:<11,}"),
                self.clock,
                lambda: not self.where.in_caller,
                job.command.setup if isinstance(job, CommandJob) else name_of(job.make),
                may_reject=isinstance(job, FunctionJob) and job.searched,
            )

    def size_names(self) -> tuple[str, ...]:
        """Return the names of the builder's sizes, if it has several."""
        job = self.job
        if not isinstance(job, FunctionJob) or job.course:
            return ()
        if not isinstance(job.make, str):
            return size_names(job.make)
        # Only a worker imports the user's file, which may print, hang or crash.
        with (
            closing(self.meter(replace(job, metric=MEMORY))) as meter,
            suppress(SizeFailed),
        ):
            try:
                if ":" in job.make:
                    meter.start(self.settings.budget / 2)
            except SeveralSizes as several:
                return several.args
        return ()

    def meter(self, job: Job) -> Meter:
        cap = self.settings.max_memory
        if self.where.in_caller:
            return LocalMeter(job, cap)
        if isinstance(job, CommandJob):
            return IsolatedMeter(job, cap, None if CAN_FORK else pack(job))
        if job.metric is INSTRUCTIONS or not CAN_FORK:
            return IsolatedMeter(job, cap, pack(job), self.settings.seed)
        return CopyOrCallerMeter(job, cap, self.where)


def name_of(target: Any) -> str:
    """Return a short name for a function, a reference to one, or a command."""
    if isinstance(target, Command):
        return target.command
    if isinstance(target, str):
        return target.rpartition(":")[2]
    if isinstance(target, partial):
        return name_of(target.func)
    return str(getattr(target, "__name__", type(target).__name__))


def _must_stay(job: FunctionJob | CommandJob, settings: Settings) -> bool:
    """Whether the code can run nowhere but in the caller's own process."""
    if isinstance(job, CommandJob) or job.metric is INSTRUCTIONS:
        return False
    # The user's total may be kept by another thread, such as a test's server.
    if not settings.isolate or job.metric is COUNT:
        return True
    # A new Python would lack the caller's state, which only text cannot have.
    return not CAN_FORK and not (
        isinstance(job.func, str) and isinstance(job.make, str)
    )


def _check_function(func: Any, make: Any, settings: Settings) -> None:
    if not callable(func) and not isinstance(func, str):
        raise LeastwiseError(
            f"A {type(func).__name__} cannot be measured. Pass the function itself, "
            "without calling it, as in measure(sorted, 'random')."
        )
    if isinstance(make, str) and ":" not in make:
        builtin_input(make)
    elif not callable(make) and not isinstance(make, str):
        raise LeastwiseError(
            "The second argument must build an input of size n: a function such as "
            "lambda n: list(range(n)), or a built-in input's name such as 'random'."
        )
    if inspect.iscoroutinefunction(make):
        raise LeastwiseError(
            "The input builder is a coroutine function. Wrap it, as in "
            "lambda n: asyncio.run(build(n))."
        )
    if settings.metric is INSTRUCTIONS and not settings.isolate:
        raise LeastwiseError(
            "Instructions are counted in a worker process. Leave isolation on."
        )


def _check_command(make: Any, settings: Settings) -> None:
    if make is not None:
        raise LeastwiseError("A command takes no builder: give it a set-up command.")
    if settings.metric in (STEPS, COUNT):
        raise LeastwiseError(
            "Steps and your own totals are counted in a Python function. For a command "
            'use "time", "cpu", "memory" or "instructions".'
        )
    if settings.metric in (MEMORY, CPU) and sys.platform == "win32":
        raise LeastwiseError(
            'Windows gives only the elapsed time of a command. Use the metric "time".'
        )
