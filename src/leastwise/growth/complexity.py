"""`complexity`: measure until the class of growth is clear."""

from dataclasses import replace
from typing import Unpack

from leastwise.errors import LeastwiseError
from leastwise.growth.classes import exceeds
from leastwise.growth.classify import classify
from leastwise.growth.goals import UntilClear
from leastwise.growth.verdict import Verdict
from leastwise.measuring.experiment import Experiment
from leastwise.measuring.jobs import Builder, Function
from leastwise.measuring.measure import pursue
from leastwise.measuring.measurements import Measurements
from leastwise.measuring.metrics import STEPS, TIME
from leastwise.measuring.probes.shell import Command
from leastwise.measuring.settings import Options


def complexity(
    func: Function | Command, make: Builder | None = None, **options: Unpack[Options]
) -> Verdict:
    """Measure `func(make(n))` until its growth is clear or the budget is spent.

    Takes the arguments of `measure`. A count of "steps" is checked against time, and is
    not conclusive where time grows faster.
    """
    return verdict_on(find_growth(Experiment.of(func, make, options)))


def find_growth(experiment: Experiment) -> Measurements:
    """Return the measurements on which `complexity` rests."""
    budget = experiment.settings.budget
    if experiment.settings.metric != STEPS:
        return _measure_until_clear(experiment)
    steps = _measure_until_clear(experiment.changed(budget=budget / 2))
    if steps.method.interrupted:
        return steps
    left = budget - (steps.method.seconds or 0)
    times = _measure_until_clear(experiment.changed(metric=TIME, budget=left))
    return _checked_against_time(steps, times)


def verdict_on(measurements: Measurements) -> Verdict:
    """Classify, and where that is refused say why so little was measured."""
    try:
        return classify(measurements)
    except LeastwiseError as error:
        reasons = measurements.notes or ["A larger budget would allow more sizes."]
        raise LeastwiseError("\n".join([str(error), *reasons])) from None


def _measure_until_clear(experiment: Experiment) -> Measurements:
    return pursue(experiment, UntilClear()).measurements()


def _checked_against_time(steps: Measurements, times: Measurements) -> Measurements:
    try:
        by_steps, by_time = classify(steps), classify(times)
    except LeastwiseError:
        note = "Too little was timed to check these counts: they are a lower bound."
    else:
        if not exceeds(by_time.best, by_steps.best):
            return replace(steps, lines=times.lines)
        note = (
            f"Time grows as {' or '.join(by_time.candidates)}. Work inside C executes "
            "no lines, so the count of steps is only a lower bound."
        )
    method = replace(steps.method, lower_bound=True)
    return replace(steps, method=method, lines=times.lines, notes=(*steps.notes, note))
