"""Finds minima that derivatives cannot: at a corner, a jump or the edge of the domain.

There the error has no slope to follow in one parameter, though it rises on both sides
or ends on one. That parameter is found by its values alone, the others following.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from leastwise.fitting.nonlinear.between_rows import NUDGE, lowest_nearby
from leastwise.fitting.nonlinear.hinges import hinged
from leastwise.fitting.nonlinear.objective import SAME, Minimum, Objective
from leastwise.fitting.nonlinear.separable import Separable
from leastwise.fitting.nonlinear.slab import Slab, expect
from leastwise.inference.record import Record
from leastwise.models import expression as tree
from leastwise.models.evaluate import evaluate, is_small_integer
from leastwise.models.expression import Operation, Parameter
from leastwise.problem.rows import Rows
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.jit import Array

GOLDEN = (3 - math.sqrt(5)) / 2
#: How many gaps between rows on each side of a corner are always tried in its place.
NEAREST = 12
TRIALS = 40
#: Among all rows, a jump is sought within so many gaps of the sample, so many times.
WIDEST, MOST_MOVES = 48, 8


def best_nearby(objective: Objective, minimum: Minimum) -> Minimum:
    """Try each corner at and between the nearby rows, each of which makes a valley."""
    separable, sample = objective.separable, objective.sample
    if not (curve := hinged(separable)):
        return minimum
    expect(separable, 2 * NEAREST * len(sample.response))
    slab = Slab(
        separable, sample.numbers.values, sample.response, objective.root_weight
    )
    start = np.zeros(1, np.int64), minimum.point[:, None]
    theta = lowest_nearby(slab, curve, *start, NEAREST).points[: slab.count, 0]
    found = objective.descend(theta, TRIALS)
    is_no_worse = found and not objective.beats(minimum.squares, found.squares, 0)
    return found if found and is_no_worse else minimum


def cornered(objective: Objective, minimum: Minimum) -> tuple[str, Minimum] | None:
    """Return a parameter that has no slope to follow, and the minimum along it."""
    separable = objective.separable
    names = sorted(
        separable.nonlinear,
        key=lambda n: (n not in separable.corners, n not in separable.positions),
    )
    # A narrow peak that is moved a little looks like a break, but is none.
    smooth = separable.positions.keys() - _breaking(separable)
    for name in names if objective.dof > 1 else ():
        if name in smooth:
            continue
        is_near = lacks_slope(objective, minimum, name, 1e-2)
        if is_near and (found := _along(objective, minimum, name)):
            return name, found
    return None


def _breaking(separable: Separable) -> tuple[str, ...]:
    """Return the parameters inside a function that has a corner or an edge."""
    rough = (
        node
        for node in tree.walk(separable.model.prediction)
        if isinstance(node, Operation)
        and node.operator not in ("+", "*", "/", "exp", "tanh", "atan", "erf")
        and not (node.operator == "^" and is_small_integer(node.operands[1]))
    )
    return tree.names(Parameter, *rough)


def lacks_slope(
    objective: Objective, minimum: Minimum, name: str, within: float = 1e-4
) -> bool:
    """Whether the curve breaks, ends or turns back as one parameter moves a little."""
    separable = objective.separable
    if name in separable.corners:
        return True
    place = separable.nonlinear.index(name)
    scale = abs(minimum.point[place])
    if name in separable.positions:
        scale = np.ptp(_places(objective, name))
    step = np.where(np.arange(len(minimum.point)) == place, within * scale, 0.0)
    left, here, right = (objective.fitted(minimum.point + k * step) for k in (-1, 0, 1))
    bend, rise = np.linalg.norm(left - 2 * here + right), np.linalg.norm(right - left)
    return not bend <= rise


def golden_section(
    height: Callable[[float], float], low: float, best: float, high: float, steps: int
) -> float:
    """Narrow a bracket about the lowest value found (Kiefer, 1953)."""
    lowest = height(best)
    for _ in range(steps):
        far = high if high - best > best - low else low
        if (trial := best + GOLDEN * (far - best)) == best:
            break
        if (found := height(trial)) < lowest:
            low, high = (best, high) if trial > best else (low, best)
            best, lowest = trial, found
        else:
            low, high = (low, trial) if trial > best else (trial, high)
    return best


def _along(objective: Objective, minimum: Minimum, name: str) -> Minimum | None:
    """Return the lowest point along one parameter, if the error is walled in there."""
    separable = objective.separable
    place, count = separable.nonlinear.index(name), len(separable.nonlinear)
    lowest, (least, most) = minimum, separable.constraints.limits([name])[:, 0]

    def profile(value: float) -> Minimum | None:
        theta = lowest.point[:count].copy()
        theta[place] = value
        is_allowed = least <= value <= most
        return objective.descend(theta, TRIALS, [place]) if is_allowed else None

    def height(value: float) -> float:
        nonlocal lowest
        if (found := profile(value)) and found.squares < lowest.squares:
            lowest = found
        return found.squares if found else math.inf

    start = float(minimum.point[place])
    rows = _places(objective, name) if name in separable.positions else None
    # Past this, a parameter is not being pinned down but is drifting.
    reach = abs(start) / 2 if rows is None else float(np.ptp(rows)) / 2
    height(start)
    ends = []
    for sign in (-1, 1):
        for step in reach * 4.0 ** np.arange(-10, 1):
            if objective.beats(lowest.squares, height(start + sign * step), 0.1):
                ends.append(start + sign * step)
                break
        else:
            return None
    best = golden_section(height, ends[0], float(lowest.point[place]), ends[1], 80)
    if rows is not None:
        # A corner or an edge lies exactly on a row, and a jump anywhere between two.
        at = int(np.searchsorted(rows, best))
        pair = rows[max(at - 1, 0) : at + 1]
        for value in (
            pair.mean(),
            pair[np.argmin(np.abs(pair - best))],
            rows[at : at + 2].mean(),
        ):
            found = profile(float(value))
            if found and not objective.beats(
                lowest.squares, found.squares, SAME * 1e-4
            ):
                return found
    return lowest


def jump_on_all_rows(
    rows: Rows,
    objective: Objective,
    name: str,
    value: float,
    holding: Callable[[float], Record],
) -> float:
    """Take a jump from its place in the sample to the best gap among all the rows.

    While the rest of the curve stays, each row that it crosses adds its own amount to
    the error, so one pass prices every gap nearby. Then the rest is fitted again.
    """
    separable, places = objective.separable, _places(objective, name)
    model, (least, most) = separable.model, separable.constraints.limits([name])[:, 0]

    def crossed(params: dict[str, float], ends: Array, numbers: Numbers) -> Array:
        at = evaluate(separable.corners[name], numbers.values)[0]
        near = numbers.take(np.flatnonzero((ends[0] <= at) & (at <= ends[1])))
        response, squares = rows.compute(model.response, near)[0], []
        for beyond in (-np.inf, np.inf):
            curve = tree.with_params(model.prediction, {**params, name: beyond})
            squares.append(
                near.weighted(response - evaluate(curve, near.values)[0]) ** 2
            )
        at = evaluate(separable.corners[name], near.values)[0]
        return np.array([at, squares[1] - squares[0]])

    for _ in range(MOST_MOVES):
        middle = places.searchsorted(value)
        ends = places.take([middle - WIDEST, middle + WIDEST], mode="clip")
        task = partial(crossed, dict(holding(value).params), ends)
        at, costs = np.hstack(list(rows.map(task)))
        at, which = np.unique(at, return_inverse=True)
        errors = np.bincount(which, costs).cumsum()[:-1]
        errors[(at[1:] <= least) | (at[:-1] >= most)] = np.inf
        if not (errors < np.inf).any():
            break
        best = errors.argmin()
        was, value = value, float(np.clip(at[best] / 2 + at[best + 1] / 2, least, most))
        if value == was:
            break
    return value


def lies_on_a_row(objective: Objective, name: str, value: float) -> bool:
    """Whether a corner may lie on a row: of the sample, or one that it leaves out."""
    is_near = np.abs(_places(objective, name) - value) <= 2 * NUDGE * abs(value)
    return bool(is_near.any() or not objective.sample.rows.complete)


def _places(objective: Objective, name: str) -> Array:
    """Return the values at which a position falls on a row, in order."""
    values = objective.separable.on_rows(name, objective.sample.numbers.values)
    return np.unique(values[np.isfinite(values)])
