"""Keeps parameters within bounds, by holding on its bound each one that would leave."""

from collections.abc import Callable, Mapping
from contextlib import suppress

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting.huber import fit_huber
from leastwise.fitting.linear import fit_linear
from leastwise.inference.record import HeldRecord, Record
from leastwise.inference.result import record_of
from leastwise.models.expression import Parameter
from leastwise.models.model import Model
from leastwise.problem.arguments import Problem
from leastwise.solve.varpro import bounded_coefficients
from leastwise.wording import listed

#: Fits the other parameters, with these held.
Holding = Callable[[Mapping[str, float]], Record]


def fit_linear_within(problem: Problem) -> Record:
    """Fit a model that is linear in its parameters, under any loss and bounds."""

    def holding(held: Mapping[str, float]) -> Record:
        rest = problem.holding(held) if problem.constraints.ranges else problem
        return record_of((fit_huber if rest.loss.is_robust else fit_linear)(rest))

    free, names = holding({}), problem.model.parameters
    if not problem.constraints.ranges:
        return free
    best, limits = (
        np.array(list(free.curve.params.values())),
        problem.constraints.limits(names),
    )
    root = np.asarray(np.linalg.inv(free.covariance.factor), float)
    point = bounded_coefficients(root.T, root @ best, limits)
    held = on_bounds(problem, dict(zip(names, point.tolist(), strict=True)))
    return within_bounds(
        problem, lambda h: holding(h) if h else free, held, is_sure=problem.is_linear
    )


def about_the_mean(record: Record) -> Record:
    """Measure R² against the response's mean, not against the terms that were held."""
    problem, own = record.problem, record.variation
    level = Model("", problem.model.response, Parameter("mean"))
    flat = record_of(fit_linear(Problem(level, problem.rows))).variation
    total = float(np.ldexp(flat.rss, 2 * (flat.exponent - own.exponent)))
    record.variation = own._replace(
        total=total, explained=total - own.rss, centred=True
    )
    return record


def on_bounds(problem: Problem, values: Mapping[str, float]) -> dict[str, float]:
    """Return those values that are on or past a bound, each as that bound."""
    return {
        name: min(max(values[name], low), high)
        for name, (low, high) in problem.constraints.ranges
        if name in values and not low < values[name] < high
    }


def within_bounds(
    problem: Problem, holding: Holding, held: dict[str, float], *, is_sure: bool
) -> Record:
    """Settle which bounds hold, from a guess; if that `is_sure`, none is let go."""
    untried = [] if is_sure else list(held)
    while True:
        if len(held) == len(problem.model.parameters):
            raise LeastwiseError(
                f"Every parameter ends on a bound ({_places(held)}), so the data lie "
                "outside what the bounds allow. Widen them."
            )
        record = holding(held)
        if past := on_bounds(problem, record.curve.params):
            held = held | dict([next(iter(past.items()))])
        elif not untried:
            break
        else:
            name = untried.pop()
            others = {k: value for k, value in held.items() if k != name}
            with suppress(LeastwiseError):
                if name not in on_bounds(problem, holding(others).curve.params):
                    held = others
    return at_bounds(record, problem, held)


def at_bounds(record: Record, problem: Problem, held: Mapping[str, float]) -> Record:
    """Take the record of the other parameters to that of all, with these on bounds."""
    whole = HeldRecord(record, problem, held, is_fitted=True)
    whole.notes = (*record.notes, *bound_notes(held))
    return whole


def bound_notes(held: Mapping[str, float]) -> tuple[str, ...]:
    """Say which parameters ended on their bounds."""
    if not held:
        return ()
    return (
        f"The fit ends on a bound, with {_places(held)}. A parameter there has no "
        "standard error (nan), and the others' are those with it fixed.",
    )


def _places(held: Mapping[str, float]) -> str:
    return listed((f"{name} = {value:g}" for name, value in held.items()), most=8)
