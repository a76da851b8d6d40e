"""Solves the normal equations in double-double precision, and judges the result.

Eliminating G = L D L' regresses each feature on those before it. The response comes
last, so its row of L^-1 holds the coefficients and its pivot is the residual sum of
squares. `work` has four planes:

- HIGH and LOW: L^-1 below the diagonal and D on it. A dependent feature has pivot 0.
- RAW and RAW + 1: L^-1 transposed, for powers of the variables before their shifts.
"""

import math

import numpy as np

from leastwise.solve.double_double import add, divide, multiply, two_sum
from leastwise.solve.features import HIGH, LOW, SCALE, SHIFT
from leastwise.solve.jit import Array, Integers, Kernel, inlined
from leastwise.solve.jit.primitives import lanes

RAW = 2
SOLVED, NEEDS_DOUBLE_DOUBLE, DEPENDENT, OUT_OF_RANGE = 0, 1, 2, 3

#: Relative error of a plainly summed Gram matrix.
PLAIN_ERROR = 3e-16
#: Below this share of a feature's size, what is left of it has too few digits.
RESOLUTION = 3e-11
#: Below this share of the total, the residual sum of squares is lost in the moments.
NEARLY_PERFECT = 1e-19
#: A feature this small in its scaling may have lost digits to underflow.
SMALLEST_NORM = 1e-100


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
    for i in lanes(start, stop):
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
        for i in lanes(k, size):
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
        for i in lanes(0, k):
            work[RAW, i, k], work[RAW + 1, i, k] = work[HIGH, k, i], work[LOW, k, i]
    base = 0
    for variable in range(len(degrees)):
        shift = scaling[SHIFT, variable + 1]
        for settled in range(degrees[variable] if shift != 0.0 else 0):
            for power in range(degrees[variable], settled, -1):
                below = base + power - 1 if power > 1 else 0
                add_multiple(work, RAW, below, base + power, 0, size, -shift, 0.0)
        base += degrees[variable]


@inlined
def plain_suffices(gram: Array, first: int, dof: int, work: Array) -> bool:
    """Whether errors of PLAIN_ERROR in the Gram matrix leave the answer whole.

    The residual sum of squares must keep 11 digits. Each coefficient must keep 13.5,
    or, in a well-conditioned design, err by under 1e-9 of its standard error.
    """
    last = gram.shape[2] - 1
    rss, bulk, inflation = work[HIGH, last, last], gram[HIGH, last, last], 1.0
    for j in range(first, last):
        bulk += work[HIGH, last, j] ** 2 * gram[HIGH, j, j]
        inverse = 1.0 / work[HIGH, j, j]
        for k in range(j + 1, last):
            inverse += work[HIGH, k, j] ** 2 / work[HIGH, k, k]
        inflation = max(inflation, inverse * gram[HIGH, j, j])
    if not (PLAIN_ERROR * bulk <= 1e-11 * rss and PLAIN_ERROR * inflation <= 1e-12):
        return False
    error = PLAIN_ERROR * math.sqrt(bulk * inflation)
    if inflation <= 100.0 and error * error * dof <= 1e-18 * rss:
        return True
    for j in range(first, last):
        variance = 0.0
        for k in range(j, last):
            variance += work[RAW, j, k] ** 2 / work[HIGH, k, k]
        if not error * math.sqrt(variance) <= 3e-14 * abs(work[RAW, j, last]):
            return False
    return True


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
def solve_into(
    gram: Array,
    degrees: Integers,
    scaling: Array,
    roundings: Array,
    first: int,
    work: Array,
    coefficients: Array,
) -> int:
    """Solve into a zeroed `work`, and return the status.

    `first` is 0 with an intercept and 1 without. `roundings` is the relative rounding
    in each variable's values. `coefficients` needs an entry for each feature.
    """
    for k in range(gram.shape[2]):
        squares = gram[HIGH, k, k]
        if not math.isfinite(squares) or 0.0 < squares < SMALLEST_NORM**2:
            return OUT_OF_RANGE
    rounding_floor(gram, degrees, scaling, roundings, coefficients)
    independent = factorise(gram, first, coefficients, work)
    unshift(degrees, scaling, work)
    fits = read_coefficients(degrees, scaling, first, work, coefficients)
    return DEPENDENT if not independent else SOLVED if fits else OUT_OF_RANGE


@Kernel
def solve_gram(
    gram: Array,
    degrees: Integers,
    scaling: Array,
    roundings: Array,
    first: int,
    plain_dof: int,
) -> tuple[int, Array, Array]:
    """Return the status, work and coefficients.

    `plain_dof` is the residual degrees of freedom if the Gram matrix was summed
    plainly, and otherwise negative.
    """
    size = gram.shape[2]
    work, coefficients = np.zeros((4, size, size)), np.zeros(size)
    status = solve_into(gram, degrees, scaling, roundings, first, work, coefficients)
    if plain_dof >= 0 and not (
        status == SOLVED and plain_suffices(gram, first, plain_dof, work)
    ):
        status = NEEDS_DOUBLE_DOUBLE
    return status, work, coefficients
