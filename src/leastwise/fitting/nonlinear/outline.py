"""Guesses for a small table, drawn once for all tables that look roughly like it."""

import math
from functools import lru_cache

import numpy as np

from leastwise.fitting.nonlinear.guesses import Guesser, guess_count
from leastwise.fitting.nonlinear.observed import Observed
from leastwise.fitting.nonlinear.separable import (
    Separable,
    has_waves,
    is_one_wave,
)
from leastwise.fitting.nonlinear.slab import SCREENED_ROWS
from leastwise.fitting.nonlinear.waves import periodogram, swept
from leastwise.models import expression as tree
from leastwise.models.evaluate import Values
from leastwise.models.expression import Field
from leastwise.problem.sample import Sample
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.jit import Array

#: The guesses that are tried first.
LIKELY = 64


def guesses(
    separable: Separable, numbers: Numbers, response: Array
) -> tuple[Array, Array]:
    """Return a few likely thetas, and all, for rows in the order of their predictor.

    Drawing them costs more than the fit. So they are drawn for a rounded outline of
    the data, and serve again for all data with that outline.
    """
    if len(separable.model.inputs) > 1:
        few = np.arange(0, numbers.length, numbers.length // SCREENED_ROWS + 1)
        thetas = _drawn(separable, observed(numbers.take(few), response[few]))
        return thetas[:, :LIKELY], thetas
    levels: tuple[float, ...] = (1.0,)
    if _follows_response(separable):
        some = response[np.arange(5) * (len(response) - 1) // 4].tolist()
        levels = _rounded(some, 4)
    x = numbers.values[separable.predictors[0]][0]
    low, middle, high = x.item(0), x.item(len(x) // 2), x.item(-1)
    rows, ends, is_geometric = SCREENED_ROWS, _rounded([low, high], 16), False
    if has_waves(separable):
        # Guesses at a wave go up to the quickest that so many rows can show.
        rows = min(1 << (len(x) // 2).bit_length(), rows)
    elif is_geometric := low >= 0 and 0 < middle < high / 8:
        least = x.item(x.searchsorted(0.0, "right")) / 2
        ends = math.frexp(least)[1], math.frexp(high)[1]
    thetas, rates = _guesses_for(separable, ends, levels, rows, is_geometric)
    first = 0
    if rates is not None and low < high:
        sweeps, power = periodogram(x, response, rows // 2)
        first = max(
            rates.searchsorted(sweeps[power.argmax()] / (high - low)) - LIKELY // 2, 0
        )
    return thetas[:, first : first + LIKELY], thetas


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
    is_geometric: bool,
) -> tuple[Array, Array | None]:
    """Draw for x between two ends, or powers of 2, and y through a few levels.

    Guesses at one wave come in rising order of their radians per unit of x, with those.
    """
    x, shares = np.linspace([ends[0], 0], [ends[1], len(levels) - 1], rows).T
    values: dict[Field, Values] = {
        separable.predictors[0]: (2**x if is_geometric else x, None)
    }
    response = np.interp(shares, np.arange(len(levels)), levels)
    thetas = _drawn(separable, observed(Numbers(values, None, len(x)), response))
    if not is_one_wave(separable):
        return thetas, None
    rates = swept(separable, values, thetas[..., None])[0] / np.ptp(x)
    order = np.argsort(np.broadcast_to(rates, thetas.shape[1]))
    return thetas.take(order, 1), np.sort(rates, None)


def _drawn(separable: Separable, sample: Observed) -> Array:
    count = guess_count(separable, min(len(separable.nonlinear), 2), 1)
    random = np.random.default_rng(0)
    guesser = Guesser(separable, sample, count, {}, random, sample.response)
    return np.ascontiguousarray(guesser.thetas().T)


def observed(numbers: Numbers, response: Array) -> Observed:
    """Return rows as a sample that is complete."""
    return Observed(Sample(numbers, np.ones(numbers.length)), response)
