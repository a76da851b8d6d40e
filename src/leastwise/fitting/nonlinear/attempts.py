"""A nonlinear fit: search a sample, polish on all rows, and try harder on failure."""

from collections.abc import Mapping
from functools import partial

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
from leastwise.fitting.nonlinear.polish import Polished, polish
from leastwise.fitting.nonlinear.search import is_simple
from leastwise.fitting.nonlinear.separable import Separable, linearised, separable_of
from leastwise.fitting.nonlinear.symmetry import conventional
from leastwise.inference.record import Adjustment
from leastwise.inference.result import Fit
from leastwise.problem.arguments import Problem
from leastwise.problem.loss import check_enough_rows
from leastwise.problem.rows import Rows, no_rows, too_few_rows
from leastwise.problem.sample import Sample, gather

SAMPLE_ROWS = 2**11
#: Multiples of the usual numbers of rows and guesses, for each attempt.
EFFORTS = (1, 6)
UNCONFIRMED = (
    "The fit has many local minima. This is the lowest that was found, but a lower one "
    "may exist: compare it with a fit from start= values of your own."
)


def fit_nonlinear(problem: Problem, start: Mapping[str, float], *, huber: bool) -> Fit:
    """Return the lowest minimum that can be found, or refuse if it is no true one."""
    rows, separable = problem.rows, separable_of(problem.model)
    with np.errstate(all="ignore"):
        for effort in EFFORTS:
            sample = _sample(rows, separable, SAMPLE_ROWS * effort, huber)
            tamed = without_spikes(separable, sample, effort) if huber else sample
            objective = Objective(separable, tamed)
            found = candidates(objective, start, effort, huber=huber)
            last = effort == EFFORTS[-1] or (
                is_simple(separable) and bool(found.minima)
            )
            if (found.doubtful or not found.clear) and not last:
                continue
            try:
                chosen, polished = _best(rows, sample, objective, found, start, huber)
            except LeastwiseError:
                if last:
                    raise
            else:
                break
        own = found.own
        notes = [_passed_over(separable, own)] if own and chosen is not own else []
        notes += [UNCONFIRMED] if found.doubtful else []
        return _record(problem, separable, polished, tuple(notes))


def _sample(rows: Rows, separable: Separable, size: int, huber: bool) -> Sample:
    check = partial(refusals.check_domain, rows, separable)
    sample = gather(rows, separable.model.response, size, not huber, check)
    if sample is None or not sample.n_rows:
        raise no_rows(rows)
    if sample.n_rows < len(separable.names):
        dropped = sample.numbers.n_dropped
        raise too_few_rows(sample.n_rows, dropped, separable.model.parameters)
    if huber:
        check_enough_rows(sample.n_rows, len(separable.names))
    return sample


def _best(
    rows: Rows,
    sample: Sample,
    objective: Objective,
    found: Candidates,
    start: Mapping[str, float],
    huber: bool,
) -> tuple[Minimum, Polished]:
    """Return the candidate that does best on all rows, before and after polishing."""
    separable = objective.separable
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
            reweighted(separable, sample, minimum) if huber else (objective, minimum)
        )
        try:
            polished = polish(rows, near, conventional(near, moved, start), huber=huber)
        except LeastwiseError as failure:
            failures.append(failure)
            continue
        if sample.complete or huber:
            return minimum, polished
        made = polished.reading.made
        if (norm := made.in_units(made.norm)) < lowest or best is None:
            # Only a decisive lead displaces the minimum that the caller started near.
            lead = DECISIVE * len(separable.nonlinear) / 2 / made.moments.n_obs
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
    point, reading, curves, corrector = polished
    made, scale = reading.made, None
    if reading.clipping:
        local = curves.local(point)
        scale, note = reading.clipping.error_scale(
            problem.rows, lambda numbers: local(numbers)[1], len(point)
        )
        made, notes = corrector(local), (*notes, note)
    values = dict(zip(separable.names, (point + reading.step).tolist(), strict=True))
    norms = made.in_units(made.norm), made.in_units(made.total_norm)
    return Fit(
        {name: values[name] for name in separable.model.parameters},
        problem,
        linearised(
            separable.model, dict(zip(separable.names, point.tolist(), strict=True))
        ),
        made.ordinary(),
        Adjustment(
            *norms, "huber" if reading.clipping else "squares", scale, None, notes
        ),
    )
