"""Sums the cross-products of features over rows: the Gram matrix.

`gram` has a high and a low plane, of which the upper triangles are used. The plain
sum keeps 16 digits at the speed of memory; the twofold sum keeps 30.
"""

import math

import numpy as np

from leastwise.solve.features import (
    BLOCK,
    HIGH,
    LOW,
    PADDING,
    SCALE,
    SHIFT,
    count_features,
    fill,
    fill_twofold,
    twofold_workspace,
)
from leastwise.solve.jit import Array, Columns, Integers, Kernel, inlined
from leastwise.solve.primitives import (
    add_products,
    add_up,
    at,
    block_rows,
    cursor,
    lanes,
    present,
    product_minus,
)
from leastwise.solve.twofold import two_sum

TILE = 3
WIDE = 96
#: Up to this many products, twofold sums cost less than a pass spared is worth.
SMALL_WORK = 9_000
HIGHEST_PLAIN_DEGREE = 3


@inlined
def plain_is_worth_trying(count: int, degrees: Integers) -> bool:
    """Whether a plain sum over so many rows may be enough, and would save time."""
    large = count * count_features(degrees) ** 2 > SMALL_WORK
    return large and degrees.max() <= HIGHEST_PLAIN_DEGREE


@inlined
def deposit(gram: Array, row: int, column: int, high: float, low: float) -> None:
    """Add to one entry without losing the rounding error."""
    if row <= column < gram.shape[2]:
        gram[HIGH, row, column], error = two_sum(gram[HIGH, row, column], high)
        gram[LOW, row, column] += error + low


@inlined
def add_tile(z: Array, count: int, a: int, b: int, gram: Array) -> None:
    """Add the nine products of three features with three others, in registers."""
    s00 = s01 = s02 = s10 = s11 = s12 = s20 = s21 = s22 = 0.0
    for i in lanes(0, count):
        u0, u1, u2 = z[a, i], z[a + 1, i], z[a + 2, i]
        v0, v1, v2 = z[b, i], z[b + 1, i], z[b + 2, i]
        s00 = add_products(s00, u0, v0)
        s01 = add_products(s01, u0, v1)
        s02 = add_products(s02, u0, v2)
        s10 = add_products(s10, u1, v0)
        s11 = add_products(s11, u1, v1)
        s12 = add_products(s12, u1, v2)
        s20 = add_products(s20, u2, v0)
        s21 = add_products(s21, u2, v1)
        s22 = add_products(s22, u2, v2)
    sums = (s00, s01, s02, s10, s11, s12, s20, s21, s22)
    for k in range(TILE * TILE):
        deposit(gram, a + k // TILE, b + k % TILE, sums[k], 0.0)


@inlined
def add_line(
    columns: Columns, start: int, count: int, frame: Array, gram: Array
) -> None:
    """Add a block of an unweighted line straight from memory, with no staging."""
    xs, ys = cursor(columns, 1, start), cursor(columns, 3, start)
    x_scale, x_shift = frame[SCALE, 1], frame[SHIFT, 1]
    y_scale, y_shift = frame[SCALE, 2], frame[SHIFT, 2]
    sx = sy = sxx = sxy = syy = 0.0
    for i in lanes(0, count):
        x, y = at(xs, i) * x_scale - x_shift, at(ys, i) * y_scale - y_shift
        sx, sy = add_up(sx, x), add_up(sy, y)
        sxx = add_products(sxx, x, x)
        sxy = add_products(sxy, x, y)
        syy = add_products(syy, y, y)
    sums = (float(count), sx, sy, 0.0, sxx, sxy, 0.0, 0.0, syy)
    for k in range(9):
        deposit(gram, k // 3, k % 3, sums[k], 0.0)


@inlined
def add_plain(
    columns: Columns,
    start: int,
    stop: int,
    degrees: Integers,
    frame: Array,
    gram: Array,
) -> None:
    """Add these rows to `gram`, each block summed in double precision."""
    size = gram.shape[2]
    if size == 3 and not (
        present(columns, 0) or present(columns, 2) or present(columns, 4)
    ):
        block = block_rows(4 * BLOCK)
        for first in range(start, stop, block):
            add_line(columns, first, min(block, stop - first), frame, gram)
        return
    block = min(block_rows(BLOCK if size < WIDE else BLOCK // 2), stop - start)
    z = np.zeros((size + TILE - 1, block + PADDING))
    z[0] = 1.0
    for first in range(start, stop, max(block, 1)):
        count = min(block, stop - first)
        fill(columns, first, count, degrees, frame, z)
        for a in range(0, size, TILE):
            for b in range(a, size, TILE):
                add_tile(z, count, a, b, gram)


@inlined
def add_twofold_product(
    z: Array, count: int, a: int, b: int, bound: float, gram: Array
) -> None:
    """Add the product of two features, whose partial sums stay within `bound`.

    Adding and removing a large constant rounds each product to a coarse grid, on
    which sums are exact in any order. What is rounded off is tiny and sums plainly.
    """
    large = 6.0 * bound
    coarse = fine = crossed = crossed_back = 0.0
    for i in lanes(0, count):
        u, v = z[HIGH, a, i], z[HIGH, b, i]
        rounded = product_minus(u, v, -large) - large
        coarse = add_up(coarse, rounded)
        fine = add_up(fine, product_minus(u, v, rounded))
        crossed = add_products(crossed, u, z[LOW, b, i])
        crossed_back = add_products(crossed_back, v, z[LOW, a, i])
    deposit(gram, a, b, coarse, fine + (crossed + crossed_back))


@inlined
def add_twofold(
    columns: Columns,
    start: int,
    stop: int,
    degrees: Integers,
    frame: Array,
    z: Array,
    gram: Array,
) -> None:
    """Add these rows to `gram` in twofold precision, using the workspace `z`."""
    size, block = gram.shape[2], z.shape[2] - PADDING
    # In a polynomial, t^a * t^b depends on a + b alone.
    last_power = size - 2 if len(degrees) == 2 else 0
    norms = np.empty(size)
    for first in range(start, stop, max(block, 1)):
        count = min(block, stop - first)
        fill_twofold(columns, first, count, degrees, frame, z)
        for a in range(size):
            squares = 0.0
            for i in lanes(0, count):
                squares = add_products(squares, z[HIGH, a, i], z[HIGH, a, i])
            norms[a] = math.sqrt(squares)
        for a in range(size):
            for b in range(a, size):
                if b - a < 2 or b > last_power:
                    add_twofold_product(z, count, a, b, norms[a] * norms[b], gram)
    for gap in range(2, last_power + 1):
        for a in range(last_power + 1 - gap):
            gram[HIGH, a, a + gap] = gram[HIGH, a + 1, a + gap - 1]
            gram[LOW, a, a + gap] = gram[LOW, a + 1, a + gap - 1]


@Kernel
def plain_gram(columns: Columns, count: int, degrees: Integers, frame: Array) -> Array:
    """Return the Gram matrix of these rows to about 16 digits."""
    size = count_features(degrees)
    gram = np.zeros((2, size, size))
    add_plain(columns, 0, count, degrees, frame, gram)
    return gram


@inlined
def sum_twofold(columns: Columns, count: int, degrees: Integers, frame: Array) -> Array:
    """Return the Gram matrix of these rows to about 30 digits."""
    size = count_features(degrees)
    gram = np.zeros((2, size, size))
    z = twofold_workspace(size, min(block_rows(BLOCK), count))
    add_twofold(columns, 0, count, degrees, frame, z, gram)
    return gram


twofold_gram = Kernel(sum_twofold)
