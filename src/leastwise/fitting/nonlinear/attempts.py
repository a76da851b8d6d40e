"""A nonlinear fit: search a sample, polish on all rows, and try harder on failure."""

import math
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, partial

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting.constrained import on_bounds, within_bounds
from leastwise.fitting.nonlinear import refusals
from leastwise.fitting.nonlinear.between_rows import NUDGE
from leastwise.fitting.nonlinear.candidates import (
    DECISIVE,
    Candidates,
    candidates,
    reweighted,
    without_spikes,
)
from leastwise.fitting.nonlinear.corners import (
    cornered,
    golden_section,
    jump_on_all_rows,
    lacks_slope,
    lies_on_a_row,
)
from leastwise.fitting.nonlinear.direct import MOST_ROWS, fit_directly
from leastwise.fitting.nonlinear.hinges import Hinged, hinged
from leastwise.fitting.nonlinear.objective import ROUNDING, Minimum, Objective
from leastwise.fitting.nonlinear.observed import Observed, prominence
from leastwise.fitting.nonlinear.polish import polish
from leastwise.fitting.nonlinear.separable import (
    Separable,
    has_waves,
    is_implicit,
    is_simple,
    separable_of,
)
from leastwise.fitting.nonlinear.slab import suits_kernels
from leastwise.fitting.nonlinear.symmetry import conventional
from leastwise.inference.record import HeldRecord, Record
from leastwise.inference.statistics import f_p_value
from leastwise.problem.arguments import Problem, measured_columns
from leastwise.problem.parameters import Constraints
from leastwise.problem.rows import too_few_rows
from leastwise.problem.sample import Sampling
from leastwise.problem.usable_rows import Numbers, joined
from leastwise.solve.jit import Array
from leastwise.wording import listed

SAMPLE_ROWS = 2**11
#: Multiples of the usual numbers of rows and guesses, for each attempt.
EFFORTS = (1, 6)
#: A curve that beats a constant no more than noise does this often is taken as flat.
FLAT = 0.05
UNCONFIRMED = (
    "The fit has many local minima. This is the lowest that was found, but a lower one "
    "may exist: compare it with a fit from start= values of your own."
)


@np.errstate(all="ignore")
def fit_nonlinear(
    problem: Problem, start: Mapping[str, float], numbers: Numbers | None = None
) -> Record:
    """Return the lowest minimum that can be found, or refuse if it is no true one.

    `numbers` are all the rows, if the caller has them at hand.
    """
    separable = separable_of(problem.model, problem.constraints)
    robust = problem.loss.is_robust
    is_small = numbers or (problem.rows.table.length or math.inf) <= MOST_ROWS
    if is_small and suits_kernels(separable) and not (robust or problem.has_sigma_x):
        numbers = numbers or joined(list(problem.rows.map(lambda some: some)))
        if direct := fit_directly(problem, separable_of(problem.model), numbers, start):
            return direct
    notes = []
    if is_implicit(separable):
        name = measured_columns(problem.model)[0]
        if not start.keys() >= set(separable.nonlinear):
            raise refusals.on_both_sides(name, separable)
        notes.append(
            f"{name} stands on both sides, so this is the minimum nearest to the "
            f"start, and the errors are the equation's imbalance, not those of {name}."
        )
    for effort in EFFORTS:
        sample = _sample(problem, separable, SAMPLE_ROWS * effort, start)
        tamed = without_spikes(separable, sample, effort) if robust else sample
        objective = Objective(separable, tamed)
        found = candidates(objective, start, effort, huber=robust)
        last = effort == EFFORTS[-1] or bool(separable.model.function)
        last |= is_simple(separable) and bool(found.minima) and not robust
        if (found.doubtful or not found.clear) and not last:
            continue
        try:
            chosen, record = _best(problem, sample, objective, found, start)
        except LeastwiseError as error:
            if not last:
                continue
            # A wave that was not found may yet be there.
            is_searched = found.minima and not has_waves(separable)
            if is_searched and _flatness(objective, found.minima[0]) > FLAT:
                raise refusals.flat(error) from None
            raise
        break
    chance = _flatness(objective, chosen)
    if separable.model.height and chance > FLAT:
        raise refusals.flat(None)
    if chance > FLAT / 5:
        notes.append(
            "The response may be flat: noise alone would often fit this well "
            f"(p = {chance:.2g}), and the curve's shape would then mean nothing."
        )
    is_alone = found.own is None and not hinged(separable)
    if is_alone and not has_waves(separable) and (faint := objective.faint(chosen)):
        notes.append(_faint(faint))
    if found.own and chosen is not found.own:
        notes.append(_passed_over(separable, found.own))
    record.notes = (*notes, *[UNCONFIRMED] * found.doubtful, *record.notes)
    return record


def _flatness(objective: Objective, minimum: Minimum) -> float:
    """Return the p value of the F test against a constant; 0 where there is none."""
    spread, count = objective.spread_squares, len(minimum.point) - 1
    if not objective.separable.predictors or not objective.separable.nonlinear:
        return 0.0
    if spread < ROUNDING:
        return float(bool(objective.separable.model.height))
    if (
        count < 1
        or objective.dof < 3
        or not spread / 20 < minimum.squares < 1.01 * spread
    ):
        return 0.0
    f = max(spread / minimum.squares - 1, 0.0) * objective.dof / count
    return 0.0 if f > 50 else f_p_value(f, count, objective.dof)


def _sample(
    problem: Problem, separable: Separable, size: int, start: Mapping[str, float]
) -> Observed:
    rows, model, tails = problem.rows, problem.model, not problem.loss.is_robust

    def scores(numbers: Numbers) -> list[Array]:
        refusals.check_domain(rows, separable, numbers)
        response = rows.compute(model.response, numbers)[0]
        if separable.along is None or (rows.table.length or math.inf) <= size:
            return [response]
        return [prominence(numbers, response, separable.along), response]

    sample = rows.sample(Sampling(size, scores, tails))
    if sample.n_rows < len(model.parameters):
        raise too_few_rows(sample.n_rows, sample.numbers.n_dropped, model.parameters)
    if model.function:
        refusals.check_row_by_row(separable, sample, start)
    problem.loss.check_rows(sample.n_rows, len(model.parameters))
    return Observed(sample, rows.compute(model.response, sample.numbers)[0])


def _best(
    problem: Problem,
    sample: Observed,
    objective: Objective,
    found: Candidates,
    start: Mapping[str, float],
) -> tuple[Minimum, Record]:
    """Return the candidate that does best on all rows, before and after polishing."""
    separable, loss = objective.separable, problem.loss
    if not found.minima:
        refusals.check_domain(problem.rows, separable, sample.numbers, strict=True)
        some = np.ones(len(separable.nonlinear))
        if has_waves(separable) and objective.descend(some, 1):
            # The curve is defined, so every minimum was too quick for the rows to show.
            raise refusals.ambiguous(separable)
        raise refusals.no_start(separable, start)
    guided = any(name in start for name in separable.nonlinear)
    if found.rugged and not (found.clear or guided):
        raise refusals.ambiguous(separable)
    failures: list[LeastwiseError] = []
    polished: list[tuple[float, Minimum, Record]] = []
    for minimum in found.minima:
        near, moved = (
            reweighted(separable, sample, minimum, loss)
            if loss.is_robust
            else (objective, minimum)
        )
        try:
            record = _bounded(problem, near, conventional(near, moved, start))
        except LeastwiseError as failure:
            failures.append(failure)
            continue
        if sample.rows.complete or loss.is_robust:
            return minimum, record
        # Only a decisive lead displaces the minimum that the caller started near.
        lead = (
            DECISIVE
            * len(separable.nonlinear)
            / record.sums.n_obs
            * (minimum is found.own)
        )
        polished.append((record.variation.log_rss - lead, minimum, record))
    if not polished:
        raise failures[0]
    return min(polished, key=lambda each: each[0])[1:]


def _bounded(problem: Problem, objective: Objective, minimum: Minimum) -> Record:
    """Polish a minimum, holding the parameters that end on a bound."""
    if not problem.constraints.ranges:
        return _settled(problem, objective, minimum)
    values = dict(zip(objective.separable.names, minimum.point.tolist(), strict=True))
    is_sure = objective.sample.rows.complete and not (
        problem.loss.is_robust or problem.has_sigma_x
    )
    holding = partial(_holding, problem, objective, minimum)
    return within_bounds(problem, holding, on_bounds(problem, values), is_sure=is_sure)


def _holding(
    problem: Problem, objective: Objective, minimum: Minimum, held: Mapping[str, float]
) -> Record:
    """Fit the other parameters, from where they are at this minimum."""
    rest = problem.holding(held)
    outer, names = objective.separable, objective.separable.names
    # A corner is found by a search, which must not leap a bound to a lower valley.
    free = outer.corners.keys() - held.keys()
    ranges = tuple(pair for pair in outer.constraints.ranges if pair[0] in free)
    inner = separable_of(rest.model, Constraints(ranges))
    point = minimum.point[[names.index(name) for name in inner.names]]
    near = Objective(inner, objective.sample)
    return _settled(rest, near, minimum._replace(point=point))


def _settled(problem: Problem, objective: Objective, minimum: Minimum) -> Record:
    """Polish a minimum; where derivatives fail, hold the parameter that has none."""
    try:
        return polish(problem, objective, minimum.point)
    except LeastwiseError:
        if (curve := hinged(objective.separable)) and curve.maps:
            with suppress(LeastwiseError):
                if record := _rewritten(problem, objective, minimum, curve):
                    return record
            raise
        at_limit = refusals.at_the_edge(objective, minimum.point)
        is_bare = len(minimum.point) < 2 and (not curve or curve.jumps)
        if at_limit or is_bare or not (corner := cornered(objective, minimum)):
            raise
        with suppress(LeastwiseError):
            name, lowest = corner
            if lacks_slope(objective, lowest, name):
                return _at_corner(problem, objective, name, lowest)
            # The descent had only stuck at an edge, near a minimum like any other.
            return polish(problem, objective, lowest.point)
        raise


def _rewritten(
    problem: Problem, objective: Objective, minimum: Minimum, curve: Hinged
) -> Record | None:
    """Settle a corner by way of the curve in which one parameter places it."""
    other, there = curve.separable, minimum._replace(point=curve.there(minimum.point))
    near = Objective(other, objective.sample)
    params = _settled(problem._replace(model=other.model), near, there).params
    found = np.array([params[name] for name in other.names])
    for name in other.corners:
        if lies_on_a_row(near, name, params[name]):
            found[other.names.index(name)] -= NUDGE * abs(params[name])
    point = curve.back(found)
    # The written curve may have a second corner among the rows, as a cut parabola has.
    size = (np.abs(point) @ np.abs(objective.jacobian(point))).max()
    gap = np.abs(objective.fitted(point) - near.fitted(found)).max()
    is_same = gap <= 1e-10 + 1e-15 * size
    return polish(problem, objective, point, stay=True) if is_same else None


def _at_corner(
    problem: Problem, objective: Objective, name: str, minimum: Minimum
) -> Record:
    separable = objective.separable

    @cache
    def holding(value: float) -> Record:
        if len(minimum.point) == 1:
            return polish(problem, objective, np.array([value]), stay=True)
        return _holding(problem, objective, minimum, {name: value})

    def height(value: float) -> float:
        try:
            return float(holding(value).variation.log_rss)
        except LeastwiseError:
            return math.inf

    value = float(minimum.point[separable.names.index(name)])
    curve = hinged(separable)
    is_jump = curve and curve.is_whole and name in curve.jumps
    # The sample's corner is only near that of all the rows.
    is_rough = not (objective.sample.rows.complete or problem.loss.is_robust)
    if is_rough and is_jump and not problem.has_sigma_x:
        value = jump_on_all_rows(problem.rows, objective, name, value, holding)
    elif is_rough:
        ends = []
        for sign in (-1.0, 1.0):
            step, here = sign * 1e-6 * (abs(value) or 1.0), height(value)
            while height(value + step) <= here and abs(step) < 1e6 * (
                abs(value) or 1.0
            ):
                step *= 4
            ends.append(value + step)
        value = golden_section(height, ends[0], value, ends[1], 60)
    if len(minimum.point) == 1:
        return holding(value)
    record = HeldRecord(holding(value), problem, {name: value}, is_fitted=True)
    if name in separable.corners:
        # A corner still has a slope on each side, and so a standard error.
        with suppress(LeastwiseError):
            point = np.array([record.curve.params[each] for each in separable.names])
            return polish(problem, objective, point, stay=True)
    record.notes = (
        *record.notes,
        f"The minimum lies where the curve has no usable slope in {name}: at a jump, a "
        f"turning point or the edge of where it is defined. So {name} has no standard "
        "error (nan), and the others' are those with it fixed there.",
    )
    return record


def _faint(heights: list[str]) -> str:
    return (
        f"The data barely show the part of the curve that {listed(heights)} "
        f"{'scale' if heights[1:] else 'scales'}. It may be fitting noise, or a share "
        "of its neighbour, and other local minima may fit as well. Try the equation "
        "without it, or give start= values where you know it to lie."
    )


def _passed_over(separable: Separable, poorer: Minimum) -> str:
    pairs = zip(separable.nonlinear, poorer.point, strict=False)
    place = ", ".join(f"{name} = {value:.4g}" for name, value in pairs)
    return (
        f"The start led to a poorer fit, at {place}, so this is the best of a wider "
        "search. To fit one feature of the data, give only the rows near it."
    )
