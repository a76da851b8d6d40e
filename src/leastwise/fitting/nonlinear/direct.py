"""Fits a smooth curve to a small table in two or three calls of the kernels.

It answers only where the minimum is beyond doubt, and leaves all else to `attempts`,
which also words every refusal.
"""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from leastwise.fitting.constrained import at_bounds, on_bounds
from leastwise.fitting.nonlinear import refusals
from leastwise.fitting.nonlinear.between_rows import descents
from leastwise.fitting.nonlinear.candidates import DECISIVE
from leastwise.fitting.nonlinear.objective import (
    LOOSELY,
    SAME,
    STRICTLY,
    Minimum,
    Objective,
    is_noise,
)
from leastwise.fitting.nonlinear.outline import guesses, observed
from leastwise.fitting.nonlinear.peaks import overlap, peaks_of, rearranged
from leastwise.fitting.nonlinear.separable import (
    Separable,
    components,
    has_waves,
    is_one_wave,
    is_reversible,
    separable_of,
)
from leastwise.fitting.nonlinear.slab import (
    Slab,
    dealt,
    each_way_up,
    expect,
    in_range,
    suits_kernels,
)
from leastwise.fitting.nonlinear.symmetry import (
    conventional,
    flips,
    is_conventional,
    ordered_pairs,
    phases,
    traded,
    with_usual_phases,
)
from leastwise.fitting.nonlinear.tangent import TangentRecord
from leastwise.fitting.nonlinear.waves import is_alias
from leastwise.inference.record import Record
from leastwise.problem.arguments import Problem
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.jit import Array, compiler
from leastwise.solve.many_curves import Report

MOST_ROWS = 2**14
DESCENTS, MOST_FEATURES = 4, 3
#: Past this variance inflation, plain sums may stop a descent short of the minimum.
MOST_INFLATION = 1e9
#: A curve that explains this many residual variances for each parameter is no chance.
CLEAR = 50.0
#: Features with less variance inflation than this can be shared out in one way only.
RESOLVED = 30.0


class Ending(NamedTuple):
    """Where one descent stopped."""

    point: list[float]
    variances: list[float]
    report: Report
    #: R, such that R'R is the inverse of the Gram matrix.
    root: Array


def fit_directly(
    problem: Problem, separable: Separable, numbers: Numbers, start: Mapping[str, float]
) -> Record | None:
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
    guided = _descents(slab, np.array(own), 1) if own else []
    lowest = _convincing(separable, guided, dof, True) if own else []
    for endings, is_tested in () if lowest else _searches(slab, numbers, dof):
        found = guided + endings
        if lowest := _convincing(separable, found, dof, bool(own), is_tested):
            break
    if not lowest or _has_lower_twin(slab, lowest[0]):
        return None
    if not own and _can_be_rearranged(slab, numbers, lowest[0]):
        return None
    refusals.check_domain(problem.rows, separable, numbers)
    usual = (e for e in lowest if is_conventional(separable, e.point, start))
    chosen = next(usual, None) or _on_usual_branch(slab, numbers, lowest[0], start)
    if not chosen:
        return None
    if (
        has_waves(separable)
        and not _is_by_the_start(chosen, own, separable)
        and is_alias(
            separable, observed(numbers, response), np.array(chosen.point), start
        )
    ):
        return None
    constraints = problem.constraints
    if constraints.ranges and not constraints.are_slack(separable.names, chosen.point):
        return _on_bounds(problem, slab, numbers, chosen)
    return TangentRecord(
        problem, separable, numbers, chosen.point, chosen.report, chosen.root
    )


def _searches(
    slab: Slab, numbers: Numbers, dof: int
) -> Iterator[tuple[list[Ending], bool]]:
    """Yield the endings of ever more thorough searches.

    With each comes whether the best has stood up to fresh guesses at every feature.
    """
    separable, parts = slab.separable, components(slab.separable)
    can_tell = dof >= STRICTLY.fewest
    is_several = can_tell and len(parts) <= MOST_FEATURES and not has_waves(separable)
    # As NumPy, so many descents would take longer than the whole search.
    if not (_has_few_minima(separable) or (is_several and compiler.on)):
        return
    likely, thetas = guesses(separable, numbers, slab.data[-2, 0])
    if _has_few_minima(separable):
        if can_tell and (len(parts) == 1 or has_waves(separable)):
            yield _descents(slab, likely, 1), False
        height = separable.heights[0] if is_reversible(separable) else None
        yield _descents(slab, thetas, DESCENTS, height), False
        return
    # Each feature is guessed afresh, while the others stay at their best.
    masks = [[[name in part] for name in separable.nonlinear] for part in parts]
    trying, before = thetas, list[Ending]()
    for _ in range(len(parts) + 1):
        endings = _descents(slab, trying, 2)
        if not (before or any(map(_is_minimum, endings))):
            endings = _descents(slab, trying, DESCENTS**2)
        best = min(endings, key=lambda ending: ending.report.squares)
        least = before[0].report.squares if before else math.inf
        is_tested = not best.report.squares < 0.9 * least
        yield before + endings, is_tested
        if is_tested:
            return
        before, theta = [best], np.array(best.point[: slab.count])[:, None]
        trying = np.hstack([np.where(mask, thetas, theta) for mask in masks])


def _is_by_the_start(
    ending: Ending, own: list[list[float]], separable: Separable
) -> bool:
    """Whether a wave is hardly quicker or slower than the one that was asked for."""
    pairs = enumerate(zip(own, ending.point, strict=False))
    return bool(own) and all(
        place in phases(separable) or abs(value - asked) <= abs(asked) / 10
        for place, ([asked], value) in pairs
    )


def _has_lower_twin(slab: Slab, ending: Ending) -> bool:
    if not (thetas := traded(slab.separable, np.array(ending.point))):
        return False
    twins = _descents(slab, np.array(thetas).T, len(thetas))
    return any(e.report.squares < ending.report.squares * (1 - 1e-6) for e in twins)


def _can_be_rearranged(slab: Slab, numbers: Numbers, ending: Ending) -> bool:
    """Whether peaks that overlap fit better when they share the rows another way."""
    if len(peaks_of(slab.separable)) < 2 or not overlap(slab.separable, ending.root):
        return False
    return bool(rearranged(*_as_minimum(slab, numbers, ending)))


def _as_minimum(
    slab: Slab, numbers: Numbers, ending: Ending
) -> tuple[Objective, Minimum]:
    objective = Objective(slab.separable, observed(numbers, slab.data[-2, 0]))
    share = ending.report.squares / numbers.length / objective.unit**2
    return objective, Minimum(share, np.array(ending.point), True)


def _on_usual_branch(
    slab: Slab, numbers: Numbers, ending: Ending, start: Mapping[str, float]
) -> Ending | None:
    """Return the mirror image of an ending that `conventional` would choose."""
    separable, squares = slab.separable, ending.report.squares
    if not start and _is_unmirrored(separable, slab, ending):
        if not phases(separable):
            return ending
        theta = with_usual_phases(separable, np.array(ending.point), numbers.values, {})
        if theta.tolist() == ending.point[: slab.count]:
            return ending
        (twin,) = _descents(slab, theta[:, None], 1)
        if abs(twin.report.squares - squares) <= 1e-9 * squares and _is_minimum(twin):
            return twin
    objective, minimum = _as_minimum(slab, numbers, ending)
    if (moved := conventional(objective, minimum, start)) is not minimum:
        (ending,) = _descents(slab, moved.point[: slab.count, None], 1)
    return ending if _is_minimum(ending) else None


def _on_bounds(
    problem: Problem, slab: Slab, numbers: Numbers, free: Ending
) -> Record | None:
    """Return the fit within the bounds, if it is hardly worse than the one beyond."""
    separable = separable_of(problem.model, problem.constraints)
    # A mirror image may lie within them.
    if has_waves(separable) or ordered_pairs(separable):
        return None
    (ending,) = _descents(
        slab.of(separable), np.array(free.point[: slab.count])[:, None], 1
    )
    values = dict(zip(separable.names, ending.point, strict=True))
    held, dof = on_bounds(problem, values), numbers.length - len(values)
    is_near = ending.report.squares < free.report.squares * (1 + DECISIVE / dof)
    if not (held and is_near and ending.report.inflation < MOST_INFLATION):
        return None
    rest = problem.holding(held)
    if not suits_kernels(inner := separable_of(rest.model)):
        return None
    record = fit_directly(rest, inner, numbers, {n: values[n] for n in inner.names})
    if record is None or on_bounds(problem, record.params):
        return None
    return at_bounds(record, problem, held)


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
    points, variances, report, _, factors = descents(slab, groups, points)
    each = points.T.tolist(), variances.T.tolist(), map(Report._make, report.T.tolist())
    return list(map(Ending, *each, factors.T, strict=False))


def _is_unmirrored(separable: Separable, slab: Slab, ending: Ending) -> bool:
    """Whether its only faults are in phases, or in signs that the data demand."""
    if separable.model.height or ordered_pairs(separable):
        return False
    theta, turning = ending.point[: slab.count], phases(separable)
    negative = [f for f in flips(separable) if theta[f[0]] < 0 and f[0] not in turning]
    if not negative:
        return True
    thetas = [
        [value, *(-value if j in flip else value for flip in negative)]
        for j, value in enumerate(theta)
    ]
    groups = np.zeros(1 + len(negative), np.int64)
    own, *flipped = slab.screened(groups, np.array(thetas))[1].tolist()
    return bool(min(flipped) > 2 * own + 1e-6 * ending.report.total)


def _is_minimum(ending: Ending) -> bool:
    """Whether a descent has converged, and no parameter is held."""
    return bool(ending.report.inflation < MOST_INFLATION and sum(ending.variances) >= 0)


def _convincing(
    separable: Separable,
    endings: list[Ending],
    dof: int,
    is_guided: bool,
    is_tested: bool = False,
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
        if _is_minimum(ending) and ending.report.squares < least + SAME * variance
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
    if not (is_guided or _has_few_minima(separable)):
        if not lowest[0].report.inflation < RESOLVED:
            return []
        scrutiny = LOOSELY if is_tested else STRICTLY
    else:
        scrutiny = LOOSELY if lowest[1:] or (is_guided and is_single) else STRICTLY
    return lowest if is_noise(separable, *lowest[0][:3], dof, scrutiny) else []


def _has_few_minima(separable: Separable) -> bool:
    has_features = separable.positions or has_waves(separable)
    return not has_features or len(components(separable)) == 1 or is_one_wave(separable)
