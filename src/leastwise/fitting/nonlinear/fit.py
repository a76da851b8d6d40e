"""A nonlinear fit: search a sample, polish on all rows, and try harder on failure."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting.adjustment import Adjustment
from leastwise.fitting.exact import no_rows, too_few_rows
from leastwise.fitting.nonlinear import refusals
from leastwise.fitting.nonlinear.candidates import (
    Candidates,
    candidates,
    reweighted,
    without_spikes,
)
from leastwise.fitting.nonlinear.curve import Curve, curve_of, linearised
from leastwise.fitting.nonlinear.landscape import Landscape
from leastwise.fitting.nonlinear.polish import Polished, polish
from leastwise.fitting.nonlinear.search import is_simple
from leastwise.fitting.nonlinear.symmetry import conventional
from leastwise.fitting.outliers import check_enough_rows
from leastwise.fitting.problem import Problem
from leastwise.fitting.result import Fit
from leastwise.fitting.rows import Rows
from leastwise.fitting.sample import Sample, gather

SAMPLE_ROWS = 2**11
#: Multiples of the usual numbers of rows and guesses, for each attempt.
EFFORTS = (1, 6)


def fit_nonlinear(problem: Problem, start: Mapping[str, float], *, huber: bool) -> Fit:
    """Return the lowest minimum that can be found, or refuse if it is no true one."""
    rows, curve = problem.rows, curve_of(problem.model)
    with np.errstate(all="ignore"):
        for effort in EFFORTS:
            sample = _sample(rows, curve, SAMPLE_ROWS * effort, huber)
            landscape = Landscape(
                curve, without_spikes(curve, sample) if huber else sample
            )
            found = candidates(landscape, start, effort, huber=huber)
            last = effort == EFFORTS[-1] or (is_simple(curve) and bool(found.minima))
            if not (found.clear or last):
                continue
            try:
                polished = _best(rows, sample, landscape, found, start, huber)
            except LeastwiseError:
                if last:
                    raise
            else:
                break
        return _record(problem, curve, polished, _notes(curve, found))


def _sample(rows: Rows, curve: Curve, size: int, huber: bool) -> Sample:
    check = partial(refusals.check_domain, rows, curve)
    sample = gather(rows, curve.model.response, size, not huber, check)
    if sample is None or not sample.n_rows:
        raise no_rows(rows)
    if sample.n_rows < len(curve.names):
        dropped = sample.numbers.n_dropped
        raise too_few_rows(sample.n_rows, dropped, curve.model.parameters)
    if huber:
        check_enough_rows(sample.n_rows, len(curve.names))
    return sample


def _best(
    rows: Rows,
    sample: Sample,
    landscape: Landscape,
    found: Candidates,
    start: Mapping[str, float],
    huber: bool,
) -> Polished:
    """Polish the preferred candidate that converges."""
    curve = landscape.curve
    if not found.minima:
        raise refusals.no_start(curve, start)
    guided = any(name in start for name in curve.nonlinear)
    if found.rugged and not (found.clear or guided):
        raise refusals.ambiguous(curve)
    failures: list[LeastwiseError] = []
    for minimum in found.minima:
        near = landscape
        if huber:
            near, minimum = reweighted(curve, sample, minimum)
        try:
            return polish(rows, near, conventional(near, minimum, start), huber=huber)
        except LeastwiseError as failure:
            failures.append(failure)
    raise failures[0]


def _notes(curve: Curve, found: Candidates) -> tuple[str, ...]:
    if (poorer := found.passed_over) is None:
        return ()
    place = ", ".join(
        f"{name} = {value:.4g}"
        for name, value in zip(curve.nonlinear, poorer.point, strict=False)
    )
    return (
        f"The start led to a clearly poorer fit, at {place}, so this is the best of a "
        "wider search. To fit one feature of the data, give only the rows near it.",
    )


def _record(
    problem: Problem, curve: Curve, polished: Polished, notes: tuple[str, ...]
) -> Fit:
    point, reading, curves, corrector = polished
    made, scale = reading.made, None
    if reading.clipping:
        local = curves.local(point)
        scale, note = reading.clipping.error_scale(
            problem.rows, lambda numbers: local(numbers)[1], len(point)
        )
        made, notes = corrector(local), (*notes, note)
    values = dict(zip(curve.names, (point + reading.step).tolist(), strict=True))
    norms = made.in_units(made.norm), made.in_units(made.total_norm)
    return Fit(
        {name: values[name] for name in curve.model.parameters},
        problem,
        linearised(curve.model, dict(zip(curve.names, point.tolist(), strict=True))),
        made.ordinary(),
        Adjustment(
            *norms, "huber" if reading.clipping else "squares", scale, None, notes
        ),
    )
