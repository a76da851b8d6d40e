"""Fits a smooth curve to a small table in two or three calls of the kernels.

It answers only where the minimum is beyond doubt, and leaves all else to `attempts`,
which also words every refusal.
"""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from leastwise.fitting.nonlinear import refusals
from leastwise.fitting.nonlinear.guesses import Guesser, guess_count
from leastwise.fitting.nonlinear.objective import (
    LOOSELY,
    SAME,
    STRICTLY,
    Minimum,
    Objective,
    is_noise,
)
from leastwise.fitting.nonlinear.observed import Observed
from leastwise.fitting.nonlinear.search import is_alias
from leastwise.fitting.nonlinear.separable import (
    Separable,
    components,
    has_waves,
    is_one_wave,
    is_reversible,
)
from leastwise.fitting.nonlinear.slab import (
    SCREENED_ROWS,
    Slab,
    dealt,
    each_way_up,
    expect,
    in_range,
)
from leastwise.fitting.nonlinear.symmetry import (
    conventional,
    is_conventional,
    ordered_pairs,
    traded,
)
from leastwise.fitting.nonlinear.tangent import TangentRecord
from leastwise.models import expression as tree
from leastwise.models.evaluate import Values
from leastwise.models.expression import Field
from leastwise.problem.arguments import Problem
from leastwise.problem.sample import Sample
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.jit import Array
from leastwise.solve.many_curves import Report

MOST_ROWS = 2**14
DESCENTS = 4
#: Past this variance inflation, plain sums may stop a descent short of the minimum.
MOST_INFLATION = 1e9
#: A curve that explains this many residual variances for each parameter is no chance.
CLEAR = 50.0


class Ending(NamedTuple):
    """Where one descent stopped."""

    point: list[float]
    variances: list[float]
    report: Report


def fit_directly(
    problem: Problem, separable: Separable, numbers: Numbers, start: Mapping[str, float]
) -> TangentRecord | None:
    """Return the fit to these rows, which are all that there are; None if in doubt.

    The model must suit the kernels, and the caller silences NumPy's warnings.
    """
    own = [[start[name]] for name in separable.nonlinear if name in start]
    dof = numbers.length - len(separable.names)
    if dof < 3 or (start and len(own) < len(separable.nonlinear)):
        return None
    # Sorted for the test of the residuals; and a copy, which the record can keep.
    numbers = numbers.take(numbers.values[separable.predictors[0]][0].argsort())
    response, low = problem.rows.compute(problem.model.response, numbers)
    if low is not None or any(low is not None for _, low in numbers.values.values()):
        return None
    expect(separable, numbers.length * (1 if own else 2 * DESCENTS))
    slab = Slab(separable, numbers.values, response, numbers.root_weight)
    endings = _descents(slab, np.array(own), 1) if own else []
    lowest = _convincing(separable, endings, dof, bool(own))
    if not lowest and _has_few_minima(separable):
        guesses = _guesses(separable, numbers, response)
        height = separable.heights[0] if is_reversible(separable) else None
        endings += _descents(slab, guesses, DESCENTS, height)
        lowest = _convincing(separable, endings, dof, bool(own))
    if lowest and (thetas := traded(separable, np.array(lowest[0].point))):
        endings += _descents(slab, np.array(thetas).T, len(thetas))
        if min(e.report.squares for e in endings) < lowest[0].report.squares * (
            1 - 1e-6
        ):
            return None
    if not lowest:
        return None
    refusals.check_domain(problem.rows, separable, numbers)
    usual = (e for e in lowest if is_conventional(separable, e.point, start))
    chosen = next(usual, None) or (
        None if start else _unmirrored(separable, slab, lowest[0])
    )
    if chosen is None or (has_waves(separable) and not start):
        objective = Objective(separable, _observed(numbers, response))
        chosen = chosen or lowest[0]
        share = chosen.report.squares / numbers.length / objective.unit**2
        minimum = Minimum(share, np.array(chosen.point), True)
        if not start and is_alias(objective, minimum, start):
            return None
        if (moved := conventional(objective, minimum, start)) is not minimum:
            (chosen,) = _descents(slab, moved.point[: slab.count, None], 1)
            if not chosen.report.inflation < MOST_INFLATION:
                return None
    constraints = problem.constraints
    if constraints.ranges and not constraints.are_slack(separable.names, chosen.point):
        return None
    return TangentRecord(problem, separable, numbers, chosen.point, chosen.report)


def _descents(
    slab: Slab, thetas: Array, hands: int, height: int | None = None
) -> list[Ending]:
    """Descend from the best thetas of so many hands, and with each sign of a height."""
    groups = np.zeros(thetas.shape[1], np.int64)
    points, squares = slab.screened(groups, thetas)
    if hands < len(groups):
        best = dealt(squares, hands)
        if height is not None:
            best = np.array(
                [*{*best.tolist(), *each_way_up(squares, points[height]).tolist()}]
            )
        points, groups = points.take(best, 1), groups[: len(best)]
    points, variances, report, _ = slab.descended(groups, points)
    reports = map(Report._make, report.T.tolist())
    return list(map(Ending, points.T.tolist(), variances.T.tolist(), reports))


def _unmirrored(separable: Separable, slab: Slab, ending: Ending) -> Ending | None:
    """Return an ending whose only fault is in signs that the data plainly demand."""
    theta = ending.point[: slab.count]
    unsigned = [*map(abs, theta), *ending.point[slab.count :]]
    if (
        separable.model.height
        or ordered_pairs(separable)
        or not is_conventional(separable, unsigned, {})
    ):
        return None
    negative = [k for k, value in enumerate(theta) if value < 0]
    thetas = [
        [value, *(-value if j == k else value for k in negative)]
        for j, value in enumerate(theta)
    ]
    groups = np.zeros(1 + len(negative), np.int64)
    own, *flipped = slab.screened(groups, np.array(thetas))[1].tolist()
    return ending if min(flipped) > 2 * own + 1e-6 * ending.report.total else None


def _convincing(
    separable: Separable, endings: list[Ending], dof: int, is_guided: bool
) -> list[Ending]:
    """Return those that reached the lowest minimum, if no lower one is to be expected.

    If `is_guided`, the first is from the caller's start, and must be among them.
    """
    if not (endings and in_range(endings[0].report)):
        return []
    least, total = min([e.report.squares for e in endings]), endings[0].report.total
    variance = least / dof + 1e-26 * total
    lowest = [
        ending
        for ending in endings
        if ending.report.inflation < MOST_INFLATION
        and ending.report.squares < least + SAME * variance
    ]
    if not lowest or (is_guided and lowest[0] is not endings[0]):
        return []
    if total - least < CLEAR * len(separable.names) * variance:
        return []
    is_single = len(components(separable)) == 1
    if (
        len(lowest) > 2
        and is_single
        and not (separable.positions or has_waves(separable))
    ):
        return lowest
    scrutiny = LOOSELY if lowest[1:] or (is_guided and is_single) else STRICTLY
    return lowest if is_noise(separable, *lowest[0], dof, scrutiny) else []


def _has_few_minima(separable: Separable) -> bool:
    has_features = separable.positions or has_waves(separable)
    return not has_features or len(components(separable)) == 1 or is_one_wave(separable)


def _guesses(separable: Separable, numbers: Numbers, response: Array) -> Array:
    """Return thetas for rows that are in the order of their first predictor.

    Drawing them costs more than the fit. So they are drawn for a rounded outline of
    the data, and serve again for all data with that outline.
    """
    if len(separable.model.inputs) > 1:
        few = np.arange(0, numbers.length, numbers.length // SCREENED_ROWS + 1)
        return _drawn(separable, _observed(numbers.take(few), response[few]))
    levels: tuple[float, ...] = (1.0,)
    if _follows_response(separable):
        some = response[np.arange(5) * (len(response) - 1) // 4].tolist()
        levels = _rounded(some, 4)
    x = numbers.values[separable.predictors[0]][0]
    low, middle, high = x.item(0), x.item(len(x) // 2), x.item(-1)
    # Guesses at a wave go up to the quickest that so many rows can show.
    rows = SCREENED_ROWS
    if has_waves(separable):
        rows = min(1 << (len(x) // 2).bit_length(), rows)
    elif low >= 0 and 0 < middle < high / 8:
        ends = x.item(x.searchsorted(0.0, "right")) / 2, high
        powers = tuple(math.frexp(end)[1] for end in ends)
        return _guesses_for(separable, powers, levels, rows, is_geometric=True)
    return _guesses_for(
        separable, _rounded([low, high], 16), levels, rows, is_geometric=False
    )


def _rounded(values: list[float], steps: int) -> tuple[float, ...]:
    """Move values to the middles of about so many steps that span them."""
    step = math.ldexp(1 / steps, math.frexp(max(values) - min(values))[1])
    return tuple([(value // step + 0.5) * step for value in values])


@lru_cache(maxsize=64)
def _follows_response(separable: Separable) -> bool:
    """Whether a part of the curve has no linear parameter to give it its size."""
    return bool(tree.names(tree.Parameter, separable.terms[-1]))


@lru_cache(maxsize=256)
def _guesses_for(
    separable: Separable,
    ends: tuple[float, ...],
    levels: tuple[float, ...],
    rows: int,
    *,
    is_geometric: bool,
) -> Array:
    """Draw for x between two ends, or powers of 2, and y through a few levels."""
    x, shares = np.linspace([ends[0], 0], [ends[1], len(levels) - 1], rows).T
    values: dict[Field, Values] = {
        separable.predictors[0]: (2**x if is_geometric else x, None)
    }
    response = np.interp(shares, np.arange(len(levels)), levels)
    return _drawn(separable, _observed(Numbers(values, None, len(x)), response))


def _drawn(separable: Separable, sample: Observed) -> Array:
    count = guess_count(separable, min(len(separable.nonlinear), 2), 1)
    random = np.random.default_rng(0)
    guesser = Guesser(separable, sample, count, {}, random, sample.response)
    return np.ascontiguousarray(guesser.thetas().T)


def _observed(numbers: Numbers, response: Array) -> Observed:
    return Observed(Sample(numbers, np.ones(numbers.length)), response)
