"""`measure`: the cost of a function or a command at several sizes."""

from collections.abc import Callable, Iterator
from typing import Any, Unpack, overload

from leastwise.errors import LeastwiseError
from leastwise.measuring.campaign import Campaign
from leastwise.measuring.experiment import Experiment
from leastwise.measuring.jobs import Builder, Function, OneSize, SeveralSizesBuilder
from leastwise.measuring.measurements import Measurements
from leastwise.measuring.probes.shell import Command
from leastwise.measuring.protocol import NoInput, Stop
from leastwise.measuring.settings import Options
from leastwise.measuring.sweeping import sweep_all
from leastwise.measuring.sweeps import Sweeps

#: The largest size takes about this share of the budget each time it is measured, and
#: the largest trace this share.
REACH, TRACE_REACH = 1 / 40, 1 / 25
ENOUGH_SIZES = 14
MOST_ROUNDS = 30
#: With fewer sizes than this, an exception leaves nothing worth keeping.
FEW_SIZES = 5

Goal = Callable[[Campaign], Iterator[bool]]
"""Tries the steps that it wants, best first, yielding whether each was taken."""


@overload
def measure(
    func: Function | Command, make: OneSize | None = None, **options: Unpack[Options]
) -> Measurements: ...


@overload
def measure(
    func: Function | Command, make: SeveralSizesBuilder, **options: Unpack[Options]
) -> Sweeps: ...


def measure(
    func: Function | Command, make: Builder | None = None, **options: Unpack[Options]
) -> Any:
    """Measure `func(make(n))` at several sizes; building the input is never timed.

    `func` is a function, "FILE.py:FUNCTION", or a `Command`, which needs no `make`.
    `make` is a function of n, "FILE.py:FUNCTION", or the name of a built-in input, such
    as "n", "random" or "text". It returns the one argument, or `args(...)` for several.
    The result is `Measurements`, or `Sweeps` if the builder takes two or three sizes.

    Options:
        sizes: the sizes to measure; by default they are found from the budget.
        budget: seconds in all, input building included (10).
        metric: "time", "cpu", "memory", "steps", "instructions", or a function
            that returns a running total, such as `lambda: len(queries)`.
        isolate: run the code in a copy of this process, which can be stopped (True).
        seed: for the built-in inputs, `random` and `numpy.random` (0).
        max_memory: the worker's cap in bytes (4 GB, or half of what there is).
        name: what the result is called; by default the function's name.
        progress: show a bar on standard error; by default only on a terminal.

    A hang, a crash, an exception or Ctrl-C ends the growth and keeps what was measured;
    `notes` says so. With next to nothing measured, `LeastwiseError` is raised.
    """

    def run(experiment: Experiment, _: bool = True) -> Measurements:
        return pursue(experiment, survey).measurements()

    experiment = Experiment.of(func, make, options)
    names = experiment.size_names()
    return sweep_all(experiment, names, run) if names else run(experiment)


def pursue(experiment: Experiment, goal: Goal) -> Campaign:
    """Take the step that the goal wants most, until it wants none that can be taken."""
    with experiment.campaign() as campaign:
        try:
            while any(goal(campaign)):
                pass
        except KeyboardInterrupt:
            if not campaign.sizes:
                raise
            campaign.interrupted = True
    _require_enough(campaign)
    return campaign


def survey(campaign: Campaign) -> Iterator[bool]:
    """Find the sizes, trace them, and measure them in interleaved rounds."""
    budget = campaign.settings.budget
    # Growth is tried before every step: a repeat may show that a stall had ended it.
    yield campaign.grow(REACH * budget)
    yield campaign.fill(ENOUGH_SIZES)
    if campaign.settings.metric.timed:  # Counts hardly vary.
        yield campaign.repeat(until=2)
        yield campaign.trace(
            TRACE_REACH * budget, largest=max(campaign.sizes, default=0)
        )
        yield campaign.spent < budget / 3 and campaign.repeat(until=5)
        yield campaign.spent < budget / 5 and campaign.repeat(until=MOST_ROUNDS)


def _require_enough(campaign: Campaign) -> None:
    failure, count = campaign.failure, len(campaign.sizes)
    if failure and failure.stop is Stop.ERROR and count < FEW_SIZES:
        raise LeastwiseError(failure.text)
    if not count and (campaign.refusal):
        raise NoInput(campaign.refusal.text)
    if not count:
        cause = failure.text if failure else "No size gave a value within the budget."
        raise LeastwiseError(
            f"Nothing could be measured. {cause}\nCheck that the code works on its "
            "own, then try a larger budget or other sizes."
        )
