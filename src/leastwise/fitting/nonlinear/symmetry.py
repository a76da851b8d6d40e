"""Chooses among parameter values that give one and the same curve.

The changes that may keep a curve are tried, not derived: a sign, half a turn of a
phase, two like terms swapped, or two parameters. One is taken only if the error stays
put.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, combinations, pairwise
from typing import Any

import numpy as np

from leastwise.fitting.nonlinear.objective import SAME, Minimum, Objective
from leastwise.fitting.nonlinear.separable import (
    WAVES,
    Separable,
    components,
    like_terms,
)
from leastwise.models import expression as tree
from leastwise.models.evaluate import evaluate
from leastwise.models.expression import Expression, Operation, Parameter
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
    return _nearest(objective, minimum, start) if start else minimum


def is_conventional(
    separable: Separable, values: list[float], start: Mapping[str, float]
) -> bool:
    """Whether the signs and the order of a point show that it needs no change."""
    names, count = separable.names, len(separable.nonlinear)
    if not start:
        return not _phases(separable) and all(marks(separable, values))
    if not start.keys() >= set(separable.nonlinear):
        return False
    wanted = [start.get(name, value) for name, value in zip(names, values, strict=True)]
    if any(abs(values[k] - wanted[k]) > np.pi / 2 for k in _phases(separable)):
        return False
    if separable.model.height and not all(marks(separable, wanted)):
        return False
    # Plateaus, such as a top and a bottom, may trade places.
    linear = [(0.0, 0.0), *zip(values[count:], wanted[count:], strict=True)]
    return marks(separable, values) == marks(separable, wanted) and all(
        (a - b) * (c - d) >= 0 for (a, c), (b, d) in combinations(linear, 2)
    )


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
    unsigned = [*separable.positions, *(names[k] for k in _phases(separable))]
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


def ordered_pairs(separable: Separable) -> list[tuple[int, int]]:
    """Return pairs of places whose order tells branches apart, the larger first."""
    keys = (places[::-1, key].tolist() for places, key in like_terms(separable))
    return [*_swappable(separable), *(pair for each in keys for pair in pairwise(each))]


def with_usual_phases(separable: Separable, points: Array) -> Array:
    """Return the theta whose phases make amplitudes positive, and lie nearest to zero.

    `points` may have an axis of several, after that of the parameters.
    """
    count = len(separable.nonlinear)
    thetas = points[:count].copy()
    for place in _phases(separable):
        for term, amplitude in zip(separable.terms, points[count:], strict=False):
            if separable.nonlinear[place] in tree.names(Parameter, term):
                thetas[place] += np.pi * (amplitude < 0)
        thetas[place] = _wrapped(thetas[place], 0.0)
    return thetas


def _usual(objective: Objective, minimum: Minimum) -> Minimum:
    separable = objective.separable
    count = len(separable.nonlinear)

    def adopt(places: Any, values: Any) -> Minimum:
        theta = minimum.point[:count].copy()
        theta[places] = values
        return _equivalent(objective, minimum, theta) or minimum

    for place in np.flatnonzero(minimum.point[:count] < 0).tolist():
        minimum = adopt(place, -minimum.point[place])
    for place in _phases(separable):
        minimum = adopt(place, with_usual_phases(separable, minimum.point)[place])
    for places, key in like_terms(separable):
        firsts = minimum.point[places[:, key]]
        is_position = separable.nonlinear[places[0, key]] in separable.positions
        order = np.argsort(firsts if is_position else np.abs(firsts))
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
    for places, _ in like_terms(separable):
        own = {names[place] for place in places.ravel()}
        amplitudes = [
            place
            for place, term in enumerate(separable.terms[:-1], len(separable.nonlinear))
            if own & set(tree.names(Parameter, term))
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
    count, phases = len(separable.nonlinear), _phases(separable)
    theta, centres = minimum.point[:count], np.nan_to_num(wanted[:count])

    def changed(places: Any, values: Any) -> Minimum | None:
        other = theta.copy()
        other[places] = values
        other[phases] = _wrapped(other[phases], centres[phases])
        return _equivalent(objective, minimum, other)

    for place in phases:
        yield from (changed(place, theta[place] + turn) for turn in (0, np.pi))
    for places, _ in like_terms(separable):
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
    theta = minimum.point[: len(objective.separable.nonlinear)].copy()
    theta[[first, second]] = theta[[second, first]]
    terms = [objective.root_weight * term for term in objective.basis(list(theta))]
    if objective.beats(
        minimum.squares, float(leftover_squares(terms, objective.target)), SAME
    ):
        return None
    found = objective.projected(theta) and objective.descend(theta, 60, [first, second])
    return found if found and objective.same(found, minimum) else None


def _wrapped(phase: Array, centre: Array | float) -> Array:
    return phase - 2 * np.pi * np.rint((phase - centre) / (2 * np.pi))


@lru_cache(maxsize=64)
def _phases(separable: Separable) -> list[int]:
    """Return the places of the parameters that are added to an angle."""
    addends = {
        addend
        for node in tree.walk(separable.model.prediction)
        if isinstance(node, Operation) and node.operator in WAVES
        for addend in tree.parts(node.operands[0], "+")
    }
    return [
        place
        for place, name in enumerate(separable.nonlinear)
        if addends & {Parameter(name), tree.negate(Parameter(name))}
    ]


@lru_cache(maxsize=64)
def _swappable(separable: Separable) -> list[tuple[int, int]]:
    """Return pairs that may trade places, the one that is usually larger first.

    They stand in like expressions, as ka and ke do in exp(-ka*t) and exp(-ke*t).
    """
    nodes = set(tree.walk(separable.model.prediction))
    alike = {p for places, _ in like_terms(separable) for p in places.ravel().tolist()}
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
