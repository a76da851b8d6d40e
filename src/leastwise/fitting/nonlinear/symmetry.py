"""Chooses among parameter values that give one and the same curve."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from leastwise.fitting.nonlinear.guesses import WAVES
from leastwise.fitting.nonlinear.objective import SAME, Minimum, Objective
from leastwise.fitting.nonlinear.search import components
from leastwise.fitting.nonlinear.separable import Separable
from leastwise.models import expression as tree
from leastwise.models.expression import Expression, Number, Operation, Parameter
from leastwise.solve.jit import Array


def conventional(
    objective: Objective, minimum: Minimum, start: Mapping[str, float]
) -> Array:
    """Return the equivalent point that is most like the start.

    Without one, widths are positive, phases lie within a half turn of zero and like
    terms are in rising order.
    """
    separable, names = objective.separable, objective.separable.nonlinear
    point = minimum.point
    wanted = np.array([start.get(name, np.nan) for name in names])

    def adopt(theta: Array) -> Array:
        if (found := objective.projected(theta)) is None:
            return point
        squares = float(found.residuals @ found.residuals)
        if objective.beats(minimum.squares, squares, SAME * 1e-3):
            return point
        return np.concatenate([theta, found.coefficients])

    if len(names) > 1 or names[0] in start or point[0] < 0:
        for place in range(len(names)):
            if (point[place] < 0) != (wanted[place] < 0):
                theta = point[: len(names)].copy()
                theta[place] *= -1
                point = adopt(theta)
    for place in _phases(separable):
        theta, centre = point[: len(names)].copy(), np.nan_to_num(wanted[place])
        linear = zip(
            separable.linear, separable.terms, point[len(names) :], strict=False
        )
        for name, term, amplitude in linear:
            shifts = names[place] in tree.names(Parameter, term)
            theta[place] += np.pi * (shifts and amplitude * start.get(name, 1.0) < 0)
        theta[place] = (theta[place] - centre + np.pi) % (2 * np.pi) - np.pi + centre
        point = adopt(theta)
    for places in map(np.array, _like_terms(separable)):
        theta = point[: len(names)].copy()
        given = wanted[places[:, 0]]
        order = np.argsort(given) if np.isfinite(given).all() else np.arange(len(given))
        found = theta[places[:, 0]]
        rising = np.argsort(found if np.isfinite(given).all() else np.abs(found))
        theta[places[order]] = point[places[rising]]
        point = adopt(theta)
    return point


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
def _like_terms(separable: Separable) -> list[list[list[int]]]:
    """Return, for each set of interchangeable terms, each one's parameters' places."""
    kinds: dict[frozenset[Expression], list[list[int]]] = defaultdict(list)
    terms = [*separable.terms[:-1], *tree.parts(separable.terms[-1], "+")]
    for part in components(separable):
        own = [term for term in terms if set(tree.names(Parameter, term)) == part]
        names = tree.names(Parameter, *own)
        blanks: dict[Expression, Expression] = {
            Parameter(name): Number(place + 0.5) for place, name in enumerate(names)
        }
        kind = frozenset(tree.substitute(term, blanks) for term in own)
        kinds[kind].append([separable.nonlinear.index(name) for name in names])
    return [places for places in kinds.values() if len(places) > 1]
