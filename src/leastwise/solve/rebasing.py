"""Moves moments to another scaling, so that runs of rows framed apart can merge.

Every function takes stacks: the first axis of a scaling or a Gram matrix counts
independent problems, such as groups.
"""

from typing import Any

import numpy as np

from leastwise.solve import double_double
from leastwise.solve.features import HIGH, LOW, SCALE, SHIFT
from leastwise.solve.jit import Array, Integers

#: Stacks of scalings and of the Gram matrices summed in them.
Framed = tuple[Array, Array]


def merge_framed(left: Framed, right: Framed, degrees: Integers) -> Framed:
    """Return the moments of both runs of rows, in a scaling that suits both."""
    with np.errstate(all="ignore"):
        scalings = _common_frames(left, right, degrees)
        a, b = (rebase(*side, scalings, degrees) for side in (left, right))
        sums = double_double.add(a[:, HIGH], a[:, LOW], b[:, HIGH], b[:, LOW])
    return scalings, np.stack(sums, axis=1)


def rebase(old: Array, grams: Array, new: Array, degrees: Integers) -> Array:
    """Return the Gram matrices that the same rows would give in the new scalings."""
    variables, powers = feature_powers(degrees)
    growth = binary_exponents(new[:, SCALE]) - binary_exponents(old[:, SCALE])
    each = growth[:, variables] * powers + growth[:, :1]
    # With the problems last, each operation below runs over long rows.
    sums = np.ldexp(
        np.moveaxis(grams, 0, -1), each.T[:, None] + each.T[None, :], order="C"
    )
    rows, columns = np.triu_indices(len(powers), 1)
    sums[:, columns, rows] = sums[:, rows, columns]
    exact = double_double.two_sum(np.ldexp(old[:, SHIFT], growth).T, -new[:, SHIFT].T)
    # A run without rows may have any scaling, however far from the new one.
    step = [np.where(grams[:, HIGH, 0, 0] > 0, part, 0.0) for part in exact]
    for side in (sums, sums.swapaxes(1, 2)):
        for lowest in range(1, degrees.max() + 1):
            for power in range(degrees.max(), lowest - 1, -1):
                target = np.flatnonzero(powers == power)
                below = target - 1 if power > 1 else 0 * target
                by = (part[variables[target], None] for part in step)
                change = double_double.multiply(
                    side[HIGH, below], side[LOW, below], *by
                )
                side[:, target] = double_double.add(
                    side[HIGH, target], side[LOW, target], *change
                )
    sums[:, columns, rows] = 0.0
    return np.ascontiguousarray(np.moveaxis(sums, -1, 0))


def feature_powers(degrees: Integers) -> tuple[Integers, Integers]:
    """Return each feature's place in a scaling, and the power to which it is raised."""
    variables = np.repeat(np.arange(len(degrees) + 1), [1, *degrees])
    powers = [power for degree in degrees for power in range(1, degree + 1)]
    return variables, np.array([0, *powers])


def binary_exponents(scales: Array) -> Any:
    """Return the base-2 logarithms of powers of two."""
    return np.frexp(scales)[1] - 1


def _common_frames(left: Framed, right: Framed, degrees: Integers) -> Array:
    linear = np.flatnonzero(feature_powers(degrees)[1] <= 1)
    scalings = np.array([left[0], right[0]])
    squares = np.array([side[1][:, HIGH, linear, linear] for side in (left, right)])
    filled = squares[:, :, :1] > 0
    scalings = np.where(filled[..., None], scalings, scalings[::-1])
    scales, centres = (
        scalings[:, :, SCALE],
        scalings[:, :, SHIFT] / scalings[:, :, SCALE],
    )
    roots = scales[:, :, :1]
    masses = squares[:, :, :1] * (roots.min(axis=0) / roots) ** 2
    share = np.nan_to_num(masses[1] / masses.sum(axis=0))
    half_gap = 0.5 * centres[1] - 0.5 * centres[0]
    centre = (centres[0] + half_gap * share) + half_gap * share
    # The scale of a variable that does not vary says nothing of its spread.
    spreads = np.where(squares > 0, 0.5 / scales, 0.0)
    spread = np.maximum(spreads.max(axis=0), np.abs(half_gap))
    exponent = -np.frexp(np.where(spread > 0, spread, centre))[1]
    scale = np.ldexp(1.0, exponent.clip(-1022, 1022))
    return np.stack([scale, centre * scale], axis=1)
