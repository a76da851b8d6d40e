"""A nonlinear fit: search a sample, polish on all rows, and try harder on failure."""

from collections.abc import Mapping

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting.nonlinear import refusals
from leastwise.fitting.nonlinear.candidates import (
    DECISIVE,
    Candidates,
    candidates,
    reweighted,
    without_spikes,
)
from leastwise.fitting.nonlinear.objective import Minimum, Objective
from leastwise.fitting.nonlinear.observed import Observed
from leastwise.fitting.nonlinear.polish import Polished, polish
from leastwise.fitting.nonlinear.search import is_simple
from leastwise.fitting.nonlinear.separable import (
    Separable,
    separable_of,
    tangent_design,
)
from leastwise.fitting.nonlinear.symmetry import conventional
from leastwise.inference.curve import Curve
from leastwise.inference.record import iterated_record
from leastwise.inference.result import Fit
from leastwise.problem.arguments import Problem
from leastwise.problem.rows import too_few_rows
from leastwise.problem.sample import Sampling
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.jit import Array

SAMPLE_ROWS = 2**11
#: Multiples of the usual numbers of rows and guesses, for each attempt.
EFFORTS = (1, 6)
UNCONFIRMED = (
    "The fit has many local minima. This is the lowest that was found, but a lower one "
    "may exist: compare it with a fit from start= values of your own."
)


def fit_nonlinear(problem: Problem, start: Mapping[str, float]) -> Fit:
    """Return the lowest minimum that can be found, or refuse if it is no true one."""
    separable, huber = separable_of(problem.model), problem.loss.is_robust
    with np.errstate(all="ignore"):
        for effort in EFFORTS:
            sample = _sample(problem, separable, SAMPLE_ROWS * effort)
            tamed = without_spikes(separable, sample, effort) if huber else sample
            objective = Objective(separable, tamed)
            found = candidates(objective, start, effort, huber=huber)
            last = effort == EFFORTS[-1] or (
                is_simple(separable) and bool(found.minima)
            )
            if (found.doubtful or not found.clear) and not last:
                continue
            try:
                chosen, polished = _best(problem, sample, objective, found, start)
            except LeastwiseError:
                if last:
                    raise
            else:
                break
        own = found.own
        notes = [_passed_over(separable, own)] if own and chosen is not own else []
        notes += [UNCONFIRMED] if found.doubtful else []
        return _record(problem, separable, polished, tuple(notes))


def _sample(problem: Problem, separable: Separable, size: int) -> Observed:
    rows, names = problem.rows, problem.model.parameters

    def response(numbers: Numbers) -> list[Array]:
        refusals.check_domain(rows, separable, numbers)
        return [rows.compute(problem.model.response, numbers)[0]]

    sample = rows.sample(Sampling(size, response, tails=not problem.loss.is_robust))
    if sample.n_rows < len(names):
        raise too_few_rows(sample.n_rows, sample.numbers.n_dropped, names)
    problem.loss.check_rows(sample.n_rows, len(names))
    return Observed(sample, rows.compute(problem.model.response, sample.numbers)[0])


def _best(
    problem: Problem,
    sample: Observed,
    objective: Objective,
    found: Candidates,
    start: Mapping[str, float],
) -> tuple[Minimum, Polished]:
    """Return the candidate that does best on all rows, before and after polishing."""
    separable, huber = objective.separable, problem.loss.is_robust
    if not found.minima:
        raise refusals.no_start(separable, start)
    guided = any(name in start for name in separable.nonlinear)
    if found.rugged and not (found.clear or guided):
        raise refusals.ambiguous(separable)
    failures: list[LeastwiseError] = []
    best: tuple[Minimum, Polished] | None = None
    lowest = np.inf
    for minimum in found.minima:
        near, moved = (
            reweighted(separable, sample, minimum, problem.loss)
            if huber
            else (objective, minimum)
        )
        try:
            polished = polish(problem, near, conventional(near, moved, start))
        except LeastwiseError as failure:
            failures.append(failure)
            continue
        if sample.rows.complete or huber:
            return minimum, polished
        made = polished.last.made
        if (norm := made.norms[0]) < lowest or best is None:
            # Only a decisive lead displaces the minimum that the caller started near.
            lead = DECISIVE * len(separable.nonlinear) / 2 / made.sums.n_obs
            best, lowest = (
                (minimum, polished),
                norm * (1 - lead * (minimum is found.own)),
            )
    if best is None:
        raise failures[0]
    return best


def _passed_over(separable: Separable, poorer: Minimum) -> str:
    pairs = zip(separable.nonlinear, poorer.point, strict=False)
    place = ", ".join(f"{name} = {value:.4g}" for name, value in pairs)
    return (
        f"The start led to a poorer fit, at {place}, so this is the best of a wider "
        "search. To fit one feature of the data, give only the rows near it."
    )


def _record(
    problem: Problem, separable: Separable, polished: Polished, notes: tuple[str, ...]
) -> Fit:
    point, last, solver = polished
    made, scale, more = solver.conclude(point, last)
    values = dict(zip(separable.names, (point + last.step).tolist(), strict=True))
    params = {name: values[name] for name in problem.model.parameters}
    at = dict(zip(separable.names, point.tolist(), strict=True))
    design, tangent = tangent_design(problem.model, at), made.of_response()
    curve = Curve(problem.model, params, design, tangent.sums.scaling)
    return Fit(
        params,
        iterated_record(
            problem, curve, design, tangent, made.norms, scale, notes + more
        ),
    )
