"""Chooses among parameter values that give one and the same curve.

The changes that may keep a curve are tried, not derived: a sign, half a turn of a
phase, two like terms swapped, or two parameters. One is taken only if the error stays
put.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, combinations, pairwise, product
from typing import Any

import numpy as np

from leastwise.fitting.nonlinear.objective import SAME, Minimum, Objective
from leastwise.fitting.nonlinear.separable import (
    Separable,
    angles,
    components,
    like_terms,
)
from leastwise.models import expression as tree
from leastwise.models.calculus import linear_terms
from leastwise.models.evaluate import Values, evaluate
from leastwise.models.expression import Expression, Field, Parameter
from leastwise.models.program import Bound, Program
from leastwise.solve.jit import Array
from leastwise.solve.varpro import leftover_squares


def conventional(
    objective: Objective, minimum: Minimum, start: Mapping[str, float]
) -> Minimum:
    """Return the equivalent point that is nearest to the start.

    Where that leaves a choice, widths are positive, phases lie within a half turn of
    zero, like terms are in rising order and a written difference is positive. So fits
    to like data, as of groups, all take the same branch.
    """
    separable = objective.separable
    if separable.model.function or is_conventional(
        separable, minimum.point.tolist(), start
    ):
        return minimum
    minimum = _usual(objective, minimum)
    if separable.model.height:
        minimum = _upright(objective, minimum)
    if not start:
        return minimum
    return _phased(objective, _nearest(objective, minimum, start), start)


def is_conventional(
    separable: Separable, values: list[float], start: Mapping[str, float]
) -> bool:
    """Whether the signs and the order of a point show that it needs no change."""
    if not start:
        return not phases(separable) and all(marks(separable, values))
    if not start.keys() >= set(separable.nonlinear):
        return False
    wanted = [
        start.get(n, value) for n, value in zip(separable.names, values, strict=True)
    ]
    if separable.model.height and not all(marks(separable, wanted)):
        return False
    return bool(is_like(separable, values, wanted))


def is_like(separable: Separable, values: Sequence[Any], wanted: Sequence[Any]) -> Any:
    """Whether two points have the same signs and orders. Each value may be an array."""
    found, count = True, len(separable.nonlinear)
    for own, other in zip(
        marks(separable, values), marks(separable, wanted), strict=True
    ):
        found &= own == other
    for place, period in _periods(separable, values).items():
        found &= abs(values[place] - wanted[place]) <= period / 4
    # Plateaus, such as a top and a bottom, may trade places.
    linear = [(0.0, 0.0), *zip(values[count:], wanted[count:], strict=True)]
    for (a, c), (b, d) in combinations(linear, 2):
        found &= (a - b) * (c - d) >= 0
    return found


def marks(separable: Separable, values: Sequence[Any]) -> list[Any]:
    """Return the signs and orders that tell mirror images apart; usually all true.

    `values` are a point or a theta, and each may be an array.
    """
    signed, pairs, height = _marked(separable)
    found = [values[place] > 0 for place in signed]
    found += [values[larger] > values[smaller] for larger, smaller in pairs]
    if height and len(values) > len(separable.nonlinear):
        found.append(height(values)[0] > 0)
    return found


@lru_cache(maxsize=64)
def _marked(
    separable: Separable,
) -> tuple[list[int], list[tuple[int, int]], Bound | None]:
    names, height = separable.nonlinear, separable.model.height
    unsigned = [*separable.positions, *(names[k] for k in phases(separable))]
    signed = [k for k, name in enumerate(names) if name not in unsigned]
    program = Program([height], separable.names).bind({}) if height else None
    return signed, ordered_pairs(separable), program


def _upright(objective: Objective, minimum: Minimum) -> Minimum:
    """Return the equivalent point at which a named shape's height is positive."""
    separable = objective.separable
    theta, height = minimum.point[: len(separable.nonlinear)], separable.model.height
    assert height is not None

    def is_upright(found: Minimum | None) -> bool:
        values = dict(zip(separable.names, found.point, strict=True)) if found else {}
        known = values.keys() >= set(tree.names(Parameter, height))
        return known and evaluate(tree.with_params(height, values), {})[0] > 0

    signs = 1 - 2 * np.eye(len(theta))
    flipped = (_equivalent(objective, minimum, theta * each) for each in signs)
    return next(filter(is_upright, chain([minimum], flipped)), None) or minimum


@lru_cache(maxsize=64)
def flips(separable: Separable) -> list[list[int]]:
    """Return the places whose signs may change together, a rate's first.

    Each may change alone. So may all those of an inner sum, as in tanh(k*x + b).
    """
    found: list[tuple[int, ...]] = [
        (place,) for place in range(len(separable.nonlinear))
    ]
    for node in tree.walk(separable.model.prediction):
        names = tree.names(Parameter, node)
        is_inner = len(names) > 1 and set(names) <= set(separable.nonlinear)
        terms = linear_terms(node, names) if is_inner and tree.fields(node) else None
        if terms and None not in terms:
            order = sorted(names, key=lambda name: not tree.fields(terms[name]))
            found.append(tuple(map(separable.nonlinear.index, order)))
    return list(map(list, dict.fromkeys(found)))


def traded(separable: Separable, points: Array) -> list[Array]:
    """Return thetas in which two like parameters have traded places.

    Where that nearly keeps the curve, another minimum lies close by, and may be lower.
    """
    return [swapped(separable, pair, points) for pair in _swappable(separable)]


def exchanges(separable: Separable) -> list[Any]:
    """Return pairs of places, or of the rows of them, that may trade values."""
    rows = (pairwise(alike.places) for alike in like_terms(separable))
    return [*_swappable(separable), *chain(*rows)]


def swapped(separable: Separable, pair: Any, points: Array) -> Array:
    """Return the theta of a point, or of each of several, with two places exchanged."""
    thetas = points[: len(separable.nonlinear)].copy()
    thetas[np.array(pair)] = points[np.array(pair[::-1])]
    return thetas


def ordered_pairs(separable: Separable) -> list[tuple[int, int]]:
    """Return pairs of places whose order tells branches apart, the larger first."""
    keys = (places[::-1, key].tolist() for places, key, _ in like_terms(separable))
    return [*_swappable(separable), *(pair for each in keys for pair in pairwise(each))]


def with_usual_phases(
    separable: Separable,
    points: Array,
    values: Mapping[Field, Values],
    start: Mapping[str, float],
) -> Array:
    """Return the theta whose phases make amplitudes positive, and lie nearest to zero.

    A shift along x lies in the first cycle: from zero, or from data far from there.
    A start gives an amplitude its sign instead, and a phase its neighbourhood.
    `points` may end in an axis of groups, with which the `values` then begin.
    """
    count = len(separable.nonlinear)
    thetas = points[:count].copy()
    for place, period in _periods(separable, points).items():
        name, centre = separable.nonlinear[place], 0.0
        heights = _amplitudes(separable, name)
        for height in heights:
            sign = start.get(separable.names[height]) or 1.0
            thetas[place] += period / 2 * (sign * points[height] < 0)
        if name in start:
            is_free = heights and not any(
                start.get(separable.names[h]) for h in heights
            )
            centre, period = start[name], period / 2 if is_free else period
        elif name in separable.shifts:
            x = evaluate(separable.shifts[name], values)[0]
            low = x.min(axis=-1)
            centre = low * (np.abs(low) > np.ptp(x, axis=-1)) + period / 2
        elif separable.limits is not None:
            least, most = separable.limits[:, place]
            centre = np.minimum(np.maximum(least + period / 2, 0.0), most - period / 2)
        thetas[place] = _wrapped(thetas[place], centre, period)
    return thetas


@lru_cache(maxsize=256)
def _amplitudes(separable: Separable, name: str) -> list[int]:
    """Return the places of the linear parameters whose terms have this one."""
    terms = enumerate(separable.terms[:-1], len(separable.nonlinear))
    return [place for place, term in terms if name in tree.names(Parameter, term)]


def _phased(
    objective: Objective, minimum: Minimum, start: Mapping[str, float]
) -> Minimum:
    separable, values = objective.separable, objective.sample.numbers.values
    for place in phases(separable):
        theta = minimum.point[: len(separable.nonlinear)].copy()
        theta[place] = with_usual_phases(separable, minimum.point, values, start)[place]
        minimum = _equivalent(objective, minimum, theta) or minimum
    return minimum


def _usual(objective: Objective, minimum: Minimum) -> Minimum:
    separable = objective.separable
    count = len(separable.nonlinear)

    def adopt(places: Any, values: Any) -> Minimum:
        theta = minimum.point[:count].copy()
        theta[places] = values
        return _equivalent(objective, minimum, theta) or minimum

    for flip in flips(separable):
        if minimum.point[flip[0]] < 0:
            minimum = adopt(flip, -minimum.point[flip])
    minimum = _phased(objective, minimum, {})
    for places, key, is_signed in like_terms(separable):
        firsts = minimum.point[places[:, key]]
        order = np.argsort(firsts if is_signed else np.abs(firsts))
        if (np.diff(order) < 0).any():
            minimum = adopt(places, minimum.point[places[order]])
    for larger, smaller in _swappable(separable):
        if minimum.point[larger] < minimum.point[smaller]:
            minimum = _mirrored(objective, minimum, larger, smaller) or minimum
    return minimum


def _nearest(
    objective: Objective, minimum: Minimum, start: Mapping[str, float]
) -> Minimum:
    """Take equivalent points for as long as one is nearer to the start."""
    separable = objective.separable
    names = separable.names
    named = [place for place, name in enumerate(names) if name in start]
    wanted = np.array([start.get(name, np.nan) for name in names])
    # Each parameter counts by how far it would move the curve.
    slopes = objective.jacobian(minimum.point)
    units = np.nan_to_num(np.sqrt(np.vecdot(slopes, slopes)), posinf=0.0) + 1e-300
    for places, *_ in like_terms(separable):
        own = {names[place] for place in places.ravel()}
        amplitudes = [
            *{place for name in own for place in _amplitudes(separable, name)}
        ]
        units[places] = units[places].mean(axis=0)
        units[amplitudes] = units[amplitudes].sum() / max(1, len(amplitudes))

    def distance(found: Minimum) -> float:
        return float(np.linalg.norm(((found.point - wanted) * units)[named]))

    for _ in range(4 * len(names)):
        here = distance(minimum)
        nearer = (
            m
            for m in _neighbours(objective, minimum, wanted)
            if m and distance(m) < here * (1 - 1e-9)
        )
        if (found := next(nearer, None)) is None:
            break
        minimum = found
    return minimum


def _neighbours(
    objective: Objective, minimum: Minimum, wanted: Array
) -> Iterator[Minimum | None]:
    separable = objective.separable
    count, periods = len(separable.nonlinear), _periods(separable, minimum.point)
    theta = minimum.point[:count]
    usual = with_usual_phases(
        separable, minimum.point, objective.sample.numbers.values, {}
    )
    centres = np.where(np.isnan(wanted[:count]), usual, wanted[:count])

    def changed(places: Any, values: Any) -> Minimum | None:
        other = theta.copy()
        other[places] = values
        for place, period in periods.items():
            other[place] = _wrapped(other[place], centres[place], period)
        return _equivalent(objective, minimum, other)

    for place, period in periods.items():
        yield from (changed(place, theta[place] + turn) for turn in (0, period / 2))
    for places, *_ in like_terms(separable):
        for pair in map(list, combinations(range(len(places)), 2)):
            yield changed(places[pair], theta[places[pair[::-1]]])
    # A sign can only be wrong where a start says so, or through a linear parameter.
    is_open = np.isfinite(wanted[count:]).any()
    signs = [p for p in range(count) if is_open or theta[p] * wanted[p] < 0]
    yield from (changed(place, -theta[place]) for place in signs)
    for part in components(separable):
        own = sorted(separable.nonlinear.index(name) for name in part)
        for pair in map(list, combinations(own, 2)):
            if set(pair) & set(signs):
                yield changed(pair, -theta[pair])
    for first, second in _swappable(separable):
        yield _mirrored(objective, minimum, first, second)


def _equivalent(objective: Objective, minimum: Minimum, theta: Array) -> Minimum | None:
    if (found := objective.projected(theta)) is None:
        return None
    if objective.beats(
        minimum.squares, float(found.residuals @ found.residuals), SAME * 1e-3
    ):
        return None
    return minimum._replace(point=np.concatenate([theta, found.coefficients]))


def _mirrored(
    objective: Objective, minimum: Minimum, first: int, second: int
) -> Minimum | None:
    """Swap two parameters: that may keep the curve, but for a common factor."""
    theta = swapped(objective.separable, (first, second), minimum.point)
    terms = [objective.root_weight * term for term in objective.basis(list(theta))]
    if objective.beats(
        minimum.squares, float(leftover_squares(terms, objective.target)), SAME
    ):
        return None
    found = objective.projected(theta) and objective.descend(theta, 60, [first, second])
    return found if found and objective.same(found, minimum) else None


def _wrapped(phase: Any, centre: Any, period: Any) -> Any:
    return phase - period * np.rint((phase - centre) / period)


def _periods(separable: Separable, values: Any) -> dict[int, Any]:
    """Return the change in each phase that makes a whole turn, at this point."""
    return {
        place: 2 * np.pi / np.abs(slope(list(values))[0])
        for place, slope in phases(separable).items()
    }


@lru_cache(maxsize=64)
def phases(separable: Separable) -> dict[int, Bound]:
    """Return the rate of each place that turns an angle alike in all rows."""
    found = {}
    for angle, (place, name) in product(
        angles(separable), enumerate(separable.nonlinear)
    ):
        slope = (linear_terms(angle, [name]) or {}).get(name)
        if slope is not None and not tree.fields(slope):
            found[place] = Program([slope], separable.names).bind({})
    return found


@lru_cache(maxsize=64)
def _swappable(separable: Separable) -> list[tuple[int, int]]:
    """Return pairs that may trade places, the one that is usually larger first.

    They stand in like expressions, as ka and ke do in exp(-ka*t) and exp(-ke*t).
    """
    nodes = set(tree.walk(separable.model.prediction))
    alike = {p for places, *_ in like_terms(separable) for p in places.ravel().tolist()}
    alone = defaultdict[Expression, set[int]](set)
    for node in nodes:
        names = tree.names(Parameter, node)
        if len(names) == 1 and names[0] in separable.nonlinear and tree.fields(node):
            alone[tree.with_params(node, {names[0]: 0.5})].add(
                separable.nonlinear.index(names[0])
            )
    pairs = {
        pair
        for places in alone.values()
        for pair in combinations(sorted(places - alike), 2)
    }

    def is_written(a: int, b: int) -> bool:
        above, below = (Parameter(separable.nonlinear[place]) for place in (a, b))
        return tree.add(above, tree.negate(below)) in nodes

    return [(a, b) if is_written(a, b) else (b, a) for a, b in sorted(pairs)]
