"""`measure`: the cost of a function or a command at several sizes."""

import inspect
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

from leastwise.errors import LeastwiseError
from leastwise.measuring.campaign import Campaign
from leastwise.measuring.command import Command, CommandJob
from leastwise.measuring.in_process import LocalMeter
from leastwise.measuring.inputs import builtin_input
from leastwise.measuring.isolation import IsolatedMeter, worker_environment
from leastwise.measuring.jobs import Builder, Function, FunctionJob
from leastwise.measuring.measurements import Measurements
from leastwise.measuring.profiling import ProfileJob
from leastwise.measuring.reading import Meter, Stop
from leastwise.measuring.settings import Options, Settings, check_options
from leastwise.measuring.valgrind import require_valgrind
from leastwise.progress import progress

#: The largest size takes about this share of the budget, each time it is measured.
REACH = 1 / 40
ENOUGH_SIZES = 14
#: With fewer sizes than this, an exception leaves nothing worth keeping.
FEW_SIZES = 5


def measure(
    func: Function | Command, make: Builder | None = None, **options: Unpack[Options]
) -> Measurements:
    """Measure `func(make(n))` at several sizes; building the input is never timed.

    `func` is a function of one argument, "FILE.py:FUNCTION", or a `Command`, which
    needs no `make`. `make` is a function of n, "FILE.py:FUNCTION", or a built-in input:
    "n", "random", "sorted", "reversed", "floats", "words", "text", "array", "matrix".

    Options:
        sizes: the sizes to measure; by default they are found from the budget.
        budget: seconds in all, input building included (10).
        metric: "time", "memory", "steps" or "instructions".
        isolate: run the code in a worker process with caps on time and memory (True).
        seed: for the built-in inputs, `random` and `numpy.random` (0).
        max_memory: the worker's cap in bytes (4 GB, or half the machine's memory).
        name: what the result is called; by default the function's name.
        progress: show a bar on standard error; by default only on a terminal.

    A hang, a crash, an exception or Ctrl-C ends the growth and keeps what was measured;
    `notes` says so. With next to nothing measured, `LeastwiseError` is raised.
    """
    with Experiment.of(func, make, options).campaign() as campaign:
        with keeping_on_interrupt(campaign):
            survey(campaign)
        return kept(campaign)


def survey(campaign: Campaign) -> None:
    """Find the sizes, then measure them in interleaved rounds."""
    budget = campaign.settings.budget
    while campaign.grow(REACH * budget):
        pass
    campaign.fill(ENOUGH_SIZES)
    if campaign.settings.metric != "time":
        return  # Counts hardly vary.
    for rounds in range(2, 30):
        # A repeat may show that a stall, not the code, ended the growth.
        while rounds == 3 and campaign.grow(REACH * budget):
            pass
        enough = budget / 5 if rounds >= 5 else budget / 2
        if not campaign.repeat() or campaign.spent > enough:
            return


@contextmanager
def keeping_on_interrupt(campaign: Campaign) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if not campaign.sizes:
            raise
        campaign.interrupted = True


def kept(campaign: Campaign) -> Measurements:
    """Return what was measured, or raise if that is next to nothing."""
    failure, count = campaign.failure, len(campaign.sizes)
    if failure and failure.stop is Stop.ERROR and count < FEW_SIZES:
        raise LeastwiseError(failure.text)
    if not count:
        cause = failure.text if failure else "No size gave a value within the budget."
        raise LeastwiseError(
            f"Nothing could be measured. {cause}\nCheck that the code works on its "
            "own, then try a larger budget or other sizes."
        )
    return campaign.measurements()


@dataclass(frozen=True)
class Experiment:
    """What to measure and how, checked, from which campaigns are started."""

    job: FunctionJob | CommandJob
    settings: Settings
    name: str
    progress: bool | None
    clock: Callable[[], float] = time.monotonic

    @classmethod
    def of(cls, func: Any, make: Any, options: Options) -> "Experiment":
        settings = check_options(options)
        job: FunctionJob | CommandJob
        if isinstance(func, Command):
            _check_command(make, settings)
            job = CommandJob(func, settings.metric, settings.seed)
        else:
            _check_function(func, make, settings)
            job = FunctionJob(func, make, settings.metric, settings.seed)
        if settings.metric == "instructions":
            require_valgrind()
        name = options.get("name") or name_of(func)
        return cls(job, settings, name, options.get("progress"))

    def changed(self, **changes: Any) -> "Experiment":
        settings = replace(self.settings, **changes)
        job = replace(self.job, metric=settings.metric, seed=settings.seed)
        return replace(self, job=job, settings=settings)

    @contextmanager
    def campaign(self) -> Iterator[Campaign]:
        with (
            closing(self.meter()) as meter,
            progress(self.name, self.settings.budget, self.progress) as bar,
        ):

            def report(size: int, spent: float) -> None:
                bar(spent, f"{self.name[:30]}  n = {size:<11,}")

            yield Campaign(meter, self.settings, self.name, report, self.clock)

    def meter(self, profiling: bool = False) -> Meter:
        settings = self.settings
        if isinstance(self.job, CommandJob):
            return IsolatedMeter(self.job, [], settings.max_memory, None)
        job = ProfileJob(self.job) if profiling else self.job
        if not settings.isolate:
            return LocalMeter(job)
        environment = worker_environment(settings.metric, settings.seed)
        functions = [self.job.func, self.job.make]
        return IsolatedMeter(job, functions, settings.max_memory, environment)


def name_of(target: Any) -> str:
    """Return a short name for a function, a reference to one, or a command."""
    if isinstance(target, Command):
        return target.command
    if isinstance(target, str):
        return target.rpartition(":")[2]
    if isinstance(target, partial):
        return name_of(target.func)
    return str(getattr(target, "__name__", type(target).__name__))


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
    if settings.metric == "instructions" and not settings.isolate:
        raise LeastwiseError(
            "Instructions are counted in a worker process. Leave isolation on."
        )


def _check_command(make: Any, settings: Settings) -> None:
    if make is not None:
        raise LeastwiseError("A command takes no builder: give it a set-up command.")
    if settings.metric == "steps":
        raise LeastwiseError(
            'The metric "steps" counts lines of a Python function. For a command use '
            '"time", "memory" or "instructions".'
        )
    if settings.metric == "memory" and sys.platform == "win32":
        raise LeastwiseError(
            'The peak memory of a command is not available on Windows. Use "time".'
        )
