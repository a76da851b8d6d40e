"""Looks for the lowest minimum: scores many guesses, and descends from the best."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np

from leastwise.fitting.nonlinear.curve import Curve
from leastwise.fitting.nonlinear.guesses import WAVES, Guesser, repeated
from leastwise.fitting.nonlinear.landscape import Landscape, Minimum
from leastwise.models import expression as tree
from leastwise.models.expression import Operation, Parameter
from leastwise.solve.jit import Array

MOST_ROUNDS = 8
#: Sums of squares closer than this many residual variances mark the same minimum.
SAME = 1e-4
CELLS_AT_ONCE = 2**19


def search(
    landscape: Landscape,
    held: Mapping[str, float],
    effort: int,
    known: Sequence[Minimum] = (),
) -> list[Minimum]:
    """Return the minima found from guesses that keep the `held` values, lowest first.

    Rounds go on until the lowest has been reached again and again.
    """
    curve, random = landscape.curve, np.random.default_rng(effort)
    free = sum(name not in held for name in curve.nonlinear)
    parts = [part for part in components(curve) if not part <= held.keys()]
    count = 48 * min(free, 4) ** 2 * effort + (2_000 if has_waves(curve) else 0)
    starts = 1 if is_simple(curve) and effort == 1 else 3
    found = list(known)
    for done in range(MOST_ROUNDS):
        found += _descents(landscape, held, count, starts, random)
        for part in parts if len(parts) > 1 and found else ():
            best = dict(
                zip(curve.nonlinear, min(found, key=_height).point, strict=False)
            )
            kept = {name: value for name, value in best.items() if name not in part}
            again = _descents(landscape, kept, count, 2, random)
            lowest = min(map(_height, found))
            found += [m for m in again if landscape.beats(m.squares, lowest, SAME)]
        found.sort(key=_height)
        visits = sum(
            not landscape.beats(found[0].squares, m.squares, SAME) for m in found
        )
        if visits >= starts and (effort == 1 or done):
            break
    return found


def distinct(landscape: Landscape, minima: list[Minimum]) -> list[Minimum]:
    """Return one of each minimum, lowest first."""
    kept: list[Minimum] = []
    for minimum in sorted(minima, key=_height):
        if not kept or landscape.beats(kept[-1].squares, minimum.squares, SAME):
            kept.append(minimum)
    return kept


@lru_cache(maxsize=64)
def components(curve: Curve) -> list[frozenset[str]]:
    """Return the sets of parameters that shape one term each, such as one peak."""
    terms = [*curve.terms[:-1], *tree.parts(curve.terms[-1], "+")]
    sets = (frozenset(tree.names(Parameter, term)) for term in terms)
    return [names for names in dict.fromkeys(sets) if names]


def is_simple(curve: Curve) -> bool:
    """Whether guesses lie so densely that the best one is in the best valley."""
    return len(curve.nonlinear) == 1 and not has_waves(curve)


@lru_cache(maxsize=64)
def has_waves(curve: Curve) -> bool:
    """Whether a parameter sets a frequency or phase, which makes many minima."""
    return any(
        isinstance(node, Operation)
        and node.operator in WAVES
        and tree.names(Parameter, node)
        for node in tree.walk(curve.model.prediction)
    )


def _descents(
    landscape: Landscape,
    held: Mapping[str, float],
    count: int,
    starts: int,
    random: np.random.Generator,
) -> list[Minimum]:
    shapes = np.concatenate(list(_guesses(landscape, held, count, random)))
    squares = landscape.squares(shapes)
    trials = 30 + 15 * shapes.shape[1]
    best = [place for place in np.argsort(squares)[:starts] if squares[place] < np.inf]
    minima = [landscape.descend(shapes[place], trials) for place in best]
    return [minimum for minimum in minima if minimum is not None]


def _guesses(
    landscape: Landscape,
    held: Mapping[str, float],
    count: int,
    random: np.random.Generator,
) -> Iterator[Array]:
    curve, sample = landscape.curve, landscape.sample
    step = max(CELLS_AT_ONCE // len(sample.response), 1)
    for first in range(0, count, step):
        for sized in (False, True) if repeated(curve) else (False,):
            guesser = Guesser(curve, sample, min(step, count - first), held, random)
            yield guesser.shapes(sized_like_response=sized)


def _height(minimum: Minimum) -> float:
    return minimum.squares
