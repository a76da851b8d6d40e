"""Solves the normal equations by LDL' elimination in double-double precision.

Eliminating G = L D L' regresses each feature on those before it. The response comes
last, so its row of L^-1 holds the coefficients and its pivot is the residual sum of
squares. `work` has four planes:

- HIGH and LOW: L^-1 below the diagonal and D on it. A dependent feature has pivot 0.
- RAW and RAW + 1: L^-1 transposed, for powers of the variables before their shifts.

`first` is the first feature that is fitted: 0 with an intercept, and 1 without.
"""

import math

import numpy as np

from leastwise.solve.double_double import add, divide, multiply, two_sum
from leastwise.solve.features import HIGH, LOW, SCALE, SHIFT
from leastwise.solve.jit import Array, Integers, inlined
from leastwise.solve.jit.primitives import add_products, entries, lanes

RAW = 2

#: Below this share of a feature's size, what is left of it has too few digits.
RESOLUTION = 3e-11


@inlined
def add_multiple(
    work: Array,
    plane: int,
    target: int,
    source: int,
    start: int,
    stop: int,
    factor: float,
    factor_low: float,
) -> None:
    """Add a multiple of part of one double-double row to another."""
    lower = plane + 1
    for i in entries(start, stop):
        high, low = multiply(
            work[plane, source, i], work[lower, source, i], factor, factor_low
        )
        work[plane, target, i], work[lower, target, i] = add(
            work[plane, target, i], work[lower, target, i], high, low
        )


@inlined
def rounding_floor(
    gram: Array, degrees: Integers, scaling: Array, roundings: Array, floor: Array
) -> None:
    """Write, for each feature, the size of change that rounding alone could make."""
    constant = math.sqrt(gram[HIGH, 0, 0])
    floor[0], row = RESOLUTION * constant, 1
    for variable in range(len(degrees)):
        for power in range(degrees[variable]):
            norm = math.sqrt(abs(gram[HIGH, row, row]))
            floor[row] = RESOLUTION * norm
            if power == 0:
                raw = norm + abs(scaling[SHIFT, variable + 1]) * constant
                floor[row] += roundings[variable] * raw
            row += 1


@inlined
def factorise(gram: Array, first: int, floor: Array, work: Array) -> bool:
    """Fill the HIGH and LOW planes; return whether every feature is independent."""
    size, independent = gram.shape[2], True
    for k in range(first, size):
        for i in entries(k, size):
            work[HIGH, k, i], work[LOW, k, i] = two_sum(
                gram[HIGH, k, i], gram[LOW, k, i]
            )
    for k in range(first, size - 1):
        pivot, pivot_low, noise = work[HIGH, k, k], work[LOW, k, k], floor[k]
        for j in range(first, k):
            noise += abs(work[HIGH, k, j]) * floor[j]
        if not pivot > noise * noise:
            work[HIGH, k, k], independent = 0.0, False
            continue
        for row in range(k + 1, size):
            high, low = divide(
                -work[HIGH, k, row], -work[LOW, k, row], pivot, pivot_low
            )
            add_multiple(work, HIGH, row, k, first, k, high, low)
            work[HIGH, row, k], work[LOW, row, k] = high, low
            add_multiple(work, HIGH, row, k, row, size, high, low)
    work[HIGH, size - 1, size - 1] = max(work[HIGH, size - 1, size - 1], 0.0)
    return independent


@inlined
def unshift(degrees: Integers, scaling: Array, work: Array) -> None:
    """Fill the RAW planes, expanding each (v - shift)^k by synthetic division."""
    size = work.shape[2]
    for k in range(size):
        work[RAW, k, k] = 1.0
        for i in entries(0, k):
            work[RAW, i, k], work[RAW + 1, i, k] = work[HIGH, k, i], work[LOW, k, i]
    base = 0
    for variable in range(len(degrees)):
        shift = scaling[SHIFT, variable + 1]
        for settled in range(degrees[variable] if shift != 0.0 else 0):
            for power in range(degrees[variable], settled, -1):
                row = base + power
                below = row - 1 if power > 1 else 0
                add_multiple(work, RAW, below, row, row, size, -shift, 0.0)
        base += degrees[variable]


@inlined
def read_coefficients(
    degrees: Integers, scaling: Array, first: int, work: Array, out: Array
) -> bool:
    """Write the coefficients in the data's units; return whether they fit a float."""
    last = work.shape[2] - 1
    response = math.frexp(scaling[SCALE, len(degrees)])[1] - 1
    variable, power, fits = 0, 0, True
    for row in range(last):
        exponent = power * (math.frexp(scaling[SCALE, variable])[1] - 1) - response
        scaled = 0.0 - work[RAW, row, last] if row >= first else 0.0
        out[row] = np.ldexp(scaled, exponent)
        vanished = abs(out[row]) < 1e-310 and abs(scaled) > 1e-12
        fits = fits and math.isfinite(out[row]) and not vanished
        if variable == 0 or power == degrees[variable - 1]:
            variable, power = variable + 1, 0
        power += 1
    return fits


@inlined
def overlap_with_constant(gram: Array, work: Array) -> float:
    """Return the share of a constant that features without an intercept explain."""
    explained = 0.0
    for k in range(1, gram.shape[2] - 1):
        overlap = gram[HIGH, 0, k]
        for i in lanes(1, k):
            overlap = add_products(overlap, work[HIGH, k, i], gram[HIGH, 0, i])
        if work[HIGH, k, k] > 0.0:
            explained += overlap * overlap / work[HIGH, k, k]
    return float(explained / gram[HIGH, 0, 0])
