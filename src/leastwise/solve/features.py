"""Turns a block of rows into features: powers of shifted, scaled variables.

Kernels share one layout.

- `columns`: the square root of the weights, then a high and a low part for each
  variable. The root and the low parts may be absent. The last variable is the response.
- `degrees`: the highest power of each variable.
- `scaling`: a row of scales (powers of two) and a row of shifts, with one entry for the
  root and then one for each variable v, which enters as t = v*scale - shift.
- Features: the constant, then t, t^2, ... for each variable, all times the root.
"""

import math

import numpy as np

from leastwise.solve.double_double import multiply, two_sum
from leastwise.solve.jit import Array, Columns, Integers, Kernel, inlined
from leastwise.solve.jit.primitives import (
    add_products,
    add_up,
    at,
    block_rows,
    cursor,
    lanes,
    present,
    row_maximum,
)

SCALE, SHIFT = 0, 1
HIGH, LOW = 0, 1
BLOCK = 512
# Keeps the rows of a work array from falling on the same cache sets.
PADDING = 8


@inlined
def scale_for(magnitude: float) -> float:
    """Return the power of two that brings a magnitude near 1."""
    return math.ldexp(1.0, min(max(-math.frexp(magnitude)[1], -1022), 1022))


@inlined
def largest(columns: Columns, index: int, start: int, count: int, off: float) -> float:
    """Return half the greatest distance of a column's values from `off`."""
    values, most = cursor(columns, index, start), 0.0
    for i in lanes(0, count):
        most = row_maximum(most, np.abs(0.5 * at(values, i) - 0.5 * off))
    return most


@inlined
def place_scaling(
    columns: Columns, start: int, stop: int, centre: bool, scaling: Array
) -> None:
    """Fill `scaling` so that these rows lie around zero, within a few units of it."""
    count, weighted = stop - start, present(columns, 0)
    root_scale = scale_for(largest(columns, 0, start, count, 0.0)) if weighted else 1.0
    scaling[SCALE, 0], scaling[SHIFT, 0] = root_scale, 0.0
    for variable in range(1, scaling.shape[1]):
        index, mean = 2 * variable - 1, 0.0
        if centre:
            # Measuring from the first value makes the mean of a constant exact.
            values = cursor(columns, index, start)
            first, total, mass = at(values, 0), 0.0, 0.0
            shrink = 0.5 / count
            for i in lanes(0, count):
                step = (0.5 * at(values, i) - 0.5 * first) * shrink
                if weighted:
                    root_weight = 0.5 * root_scale * at(cursor(columns, 0, start), i)
                    total = add_products(total, step, root_weight * root_weight)
                    mass = add_products(mass, root_weight, root_weight)
                else:
                    total = add_up(total, step)
            half = 2.0 * (total / (mass / count) if weighted else total)
            mean = (first + half) + half
        spread = largest(columns, index, start, count, mean)
        scale = scale_for(spread if spread > 0.0 else mean)
        scaling[SCALE, variable], scaling[SHIFT, variable] = scale, mean * scale


@Kernel
def choose_scaling(columns: Columns, count: int, variables: int, centre: bool) -> Array:
    """Return the scaling that suits a sample of rows."""
    scaling = np.empty((2, variables + 1))
    place_scaling(columns, 0, count, centre, scaling)
    return scaling


@inlined
def count_features(degrees: Integers) -> int:
    """Return the number of features, the constant included."""
    size = 1
    for degree in degrees:
        size += degree
    return size


@inlined
def fill(
    columns: Columns,
    start: int,
    count: int,
    degrees: Integers,
    scaling: Array,
    z: Array,
) -> None:
    """Write the features of a block, one to a row of `z`; row 0 starts as ones."""
    row = 1
    for variable in range(1, len(degrees) + 1):
        values = cursor(columns, 2 * variable - 1, start)
        scale, shift = scaling[SCALE, variable], scaling[SHIFT, variable]
        for i in lanes(0, count):
            z[row, i] = at(values, i) * scale - shift
        if present(columns, 2 * variable):
            low = cursor(columns, 2 * variable, start)
            for i in lanes(0, count):
                z[row, i] += at(low, i) * scale
        for power in range(row + 1, row + degrees[variable - 1]):
            for i in lanes(0, count):
                z[power, i] = z[power - 1, i] * z[row, i]
        row += degrees[variable - 1]
    if present(columns, 0):
        root_weight, scale = cursor(columns, 0, start), scaling[SCALE, 0]
        for i in lanes(0, count):
            z[0, i] = at(root_weight, i) * scale
        for feature in range(1, row):
            for i in lanes(0, count):
                z[feature, i] *= z[0, i]


@inlined
def fill_double_double(
    columns: Columns,
    start: int,
    count: int,
    degrees: Integers,
    scaling: Array,
    z: Array,
) -> None:
    """As `fill`, with a high and a low plane in `z`."""
    row = 1
    for variable in range(1, len(degrees) + 1):
        values = cursor(columns, 2 * variable - 1, start)
        scale, shift = scaling[SCALE, variable], scaling[SHIFT, variable]
        for i in lanes(0, count):
            z[HIGH, row, i], z[LOW, row, i] = two_sum(at(values, i) * scale, -shift)
        if present(columns, 2 * variable):
            low = cursor(columns, 2 * variable, start)
            for i in lanes(0, count):
                z[HIGH, row, i], z[LOW, row, i] = two_sum(
                    z[HIGH, row, i], z[LOW, row, i] + at(low, i) * scale
                )
        for power in range(row + 1, row + degrees[variable - 1]):
            below = power - 1
            for i in lanes(0, count):
                z[HIGH, power, i], z[LOW, power, i] = multiply(
                    z[HIGH, below, i], z[LOW, below, i], z[HIGH, row, i], z[LOW, row, i]
                )
        row += degrees[variable - 1]
    if present(columns, 0):
        root_weight, scale = cursor(columns, 0, start), scaling[SCALE, 0]
        for i in lanes(0, count):
            z[HIGH, 0, i] = at(root_weight, i) * scale
        for feature in range(1, row):
            for i in lanes(0, count):
                z[HIGH, feature, i], z[LOW, feature, i] = multiply(
                    z[HIGH, feature, i], z[LOW, feature, i], z[HIGH, 0, i], 0.0
                )


@inlined
def double_double_workspace(rows: int, block: int) -> Array:
    """Return room for `fill_double_double`, with the constant in place."""
    z = np.empty((2, rows, block + PADDING))
    for i in lanes(0, block):
        z[HIGH, 0, i], z[LOW, 0, i] = 1.0, 0.0
    return z


@Kernel
def features(columns: Columns, count: int, degrees: Integers, scaling: Array) -> Array:
    """Return the features of these rows, one feature to a row."""
    z = np.ones((count_features(degrees), count))
    fill(columns, 0, count, degrees, scaling, z)
    return z


@Kernel
def combine(
    columns: Columns, degrees: Integers, scaling: Array, coefficients: Array, out: Array
) -> None:
    """Write the features times their double-double `coefficients`, summed, to `out`."""
    combine_from(columns, 0, degrees, scaling, coefficients, out)


@inlined
def combine_from(
    columns: Columns,
    first: int,
    degrees: Integers,
    scaling: Array,
    coefficients: Array,
    out: Array,
) -> None:
    """As `combine`, for the rows from `first` on."""
    size, block = count_features(degrees), min(block_rows(BLOCK), len(out))
    z = double_double_workspace(size + 1, block)
    for start in range(0, len(out), max(block, 1)):
        count = min(block, len(out) - start)
        fill_double_double(columns, first + start, count, degrees, scaling, z)
        for i in lanes(0, count):
            z[HIGH, size, i], z[LOW, size, i] = (
                coefficients[HIGH, 0],
                coefficients[LOW, 0],
            )
        for row in range(1, size):
            by, by_low = coefficients[HIGH, row], coefficients[LOW, row]
            for i in lanes(0, count):
                high, low = multiply(z[HIGH, row, i], z[LOW, row, i], by, by_low)
                z[HIGH, size, i], error = two_sum(z[HIGH, size, i], high)
                z[LOW, size, i] += error + low
        done = out[start : start + count]
        for i in lanes(0, count):
            done[i] = z[HIGH, size, i] + z[LOW, size, i]
