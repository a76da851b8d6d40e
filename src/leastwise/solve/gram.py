"""Sums the cross-products of features over rows: the Gram matrix.

`gram` has a high and a low plane, of which the upper triangles are used. The plain
sum keeps 16 digits at the speed of memory; the double-double sum keeps 30.
"""

import math

import numpy as np

from leastwise.solve.double_double import Pair, multiply, two_sum
from leastwise.solve.features import (
    BLOCK,
    HIGH,
    LOW,
    PADDING,
    SCALE,
    SHIFT,
    count_features,
    double_double_workspace,
    fill,
    fill_double_double,
)
from leastwise.solve.jit import Array, Columns, Integers, Kernel, inlined
from leastwise.solve.jit.primitives import (
    add_products,
    add_up,
    at,
    block_rows,
    cursor,
    lanes,
    present,
    product_minus,
    shifted,
    where,
)

TILE = 3
WIDE = 96
#: The highest degree that `add_short_polynomial` sums.
SHORT_DEGREE = 3
#: The error of a double-double sum grows with the rows that are split on one grid.
LONGEST_BLOCK = 4096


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
def add_short_polynomial(
    columns: Columns, start: int, count: int, scaling: Array, gram: Array, skips: bool
) -> None:
    """Add a block of an unweighted line, quadratic or cubic straight from memory.

    If it `skips`, a row with a nan adds nothing, not even to the count.
    """
    xs, ys = cursor(columns, 1, start), cursor(columns, 3, start)
    x_scale, x_shift = scaling[SCALE, 1], scaling[SHIFT, 1]
    y_scale, y_shift = scaling[SCALE, 2], scaling[SHIFT, 2]
    last = gram.shape[2] - 1
    gaps = x1 = x2 = x3 = x4 = x5 = x6 = y0 = y1 = y2 = y3 = yy = 0.0
    for i in lanes(0, count):
        x, y = (
            shifted(at(xs, i), x_scale, x_shift),
            shifted(at(ys, i), y_scale, y_shift),
        )
        if skips:
            is_gap = (x != x) | (y != y)
            gaps = add_up(gaps, is_gap * 1.0)
            x, y = where(is_gap, 0.0, x), where(is_gap, 0.0, y)
        x1, x2 = add_up(x1, x), add_products(x2, x, x)
        y0, y1, yy = add_up(y0, y), add_products(y1, x, y), add_products(yy, y, y)
        if last > 2:
            square = x * x
            cube = square * x
            x3, x4 = add_up(x3, cube), add_products(x4, square, square)
            x5, x6 = add_products(x5, square, cube), add_products(x6, cube, cube)
            y2, y3 = add_products(y2, square, y), add_products(y3, cube, y)
    powers, responses = (count - gaps, x1, x2, x3, x4, x5, x6), (y0, y1, y2, y3)
    for a in range(last):
        for b in range(a, last):
            deposit(gram, a, b, powers[a + b], 0.0)
        deposit(gram, a, last, responses[a], 0.0)
    deposit(gram, last, last, yy, 0.0)


@inlined
def is_short(columns: Columns, degrees: Integers) -> bool:
    """Whether the rows suit `add_short_polynomial`."""
    if len(degrees) != 2 or degrees[0] > SHORT_DEGREE:
        return False
    return not (present(columns, 0) or present(columns, 2) or present(columns, 4))


@inlined
def add_plain(
    columns: Columns,
    start: int,
    stop: int,
    degrees: Integers,
    scaling: Array,
    gram: Array,
) -> None:
    """Add these rows to `gram`, each block summed in double precision."""
    size = gram.shape[2]
    if is_short(columns, degrees):
        block = block_rows(4 * BLOCK)
        for first in range(start, stop, block):
            count = min(block, stop - first)
            add_short_polynomial(columns, first, count, scaling, gram, False)
        return
    block = min(block_rows(BLOCK if size < WIDE else BLOCK // 2), stop - start)
    z = np.zeros((size + TILE - 1, block + PADDING))
    z[0] = 1.0
    for first in range(start, stop, max(block, 1)):
        count = min(block, stop - first)
        fill(columns, first, count, degrees, scaling, z)
        for a in range(0, size, TILE):
            for b in range(a, size, TILE):
                add_tile(z, count, a, b, gram)


@inlined
def split_product(sums: Pair, u: Pair, v: Pair, large: float) -> Pair:
    """Add a double-double product to a coarse and a fine sum.

    Adding and removing `large` rounds the product to a grid on which sums are exact
    in any order, while they stay under a sixth of it. The rest is tiny.
    """
    rounded = shifted(u[HIGH], v[HIGH], -large) - large
    rest = shifted(u[LOW], v[HIGH], -product_minus(u[HIGH], v[HIGH], rounded))
    rest = shifted(u[HIGH], v[LOW], -rest)
    return add_up(sums[HIGH], rounded), add_up(sums[LOW], rest)


@inlined
def add_double_double_products(z: Array, count: int, norms: Array, gram: Array) -> None:
    """Add the products of all pairs of features, one feature with two at a time."""
    size = gram.shape[2]
    for a in range(size):
        squares = 0.0
        for i in lanes(0, count):
            squares = add_products(squares, z[HIGH, a, i], z[HIGH, a, i])
        norms[a] = math.sqrt(squares)
    for a in range(size):
        for b in range(a, size, 2):
            c = min(b + 1, size - 1)
            b_large, c_large = 6.0 * norms[a] * norms[b], 6.0 * norms[a] * norms[c]
            ab = ac = (0.0, 0.0)
            for i in lanes(0, count):
                u = z[HIGH, a, i], z[LOW, a, i]
                ab = split_product(ab, u, (z[HIGH, b, i], z[LOW, b, i]), b_large)
                ac = split_product(ac, u, (z[HIGH, c, i], z[LOW, c, i]), c_large)
            deposit(gram, a, b, ab[HIGH], ab[LOW])
            deposit(gram, a, b + 1, ac[HIGH], ac[LOW])


@inlined
def add_double_double_powers(z: Array, count: int, gram: Array) -> None:
    """Add an unweighted polynomial, given t and y as rows 1 and 2 of `z`.

    As t^a * t^b depends on a + b alone, only neighbouring powers are multiplied.
    Row 0 holds each power in turn, and is left as ones.
    """
    last, y_squares, eighths = gram.shape[2] - 1, 0.0, 0.0
    for i in lanes(0, count):
        square = z[HIGH, 1, i] * z[HIGH, 1, i]
        eighths = add_products(eighths, square * square, square * square)
        y_squares = add_products(y_squares, z[HIGH, 2, i], z[HIGH, 2, i])
    t_bound, y_norm = math.sqrt(math.sqrt(math.sqrt(eighths))), math.sqrt(y_squares)
    norm = math.sqrt(count)
    ys = yy = (0.0, 0.0)
    for i in lanes(0, count):
        y = z[HIGH, 2, i], z[LOW, 2, i]
        ys = split_product(ys, y, (z[HIGH, 0, i], 0.0), 6.0 * y_norm * norm)
        yy = split_product(yy, y, y, 6.0 * y_squares)
    deposit(gram, 0, 0, float(count), 0.0)
    deposit(gram, 0, last, ys[HIGH], ys[LOW])
    deposit(gram, last, last, yy[HIGH], yy[LOW])
    for k in range(1, last):
        bound = 6.0 * t_bound * norm
        odd_large, even_large, y_large = (
            bound * norm,
            bound * norm * t_bound,
            bound * y_norm,
        )
        odd = even = ys = (0.0, 0.0)
        for i in lanes(0, count):
            below = z[HIGH, 0, i], z[LOW, 0, i]
            power = multiply(below[HIGH], below[LOW], z[HIGH, 1, i], z[LOW, 1, i])
            odd = split_product(odd, power, below, odd_large)
            even = split_product(even, power, power, even_large)
            ys = split_product(ys, power, (z[HIGH, 2, i], z[LOW, 2, i]), y_large)
            z[HIGH, 0, i], z[LOW, 0, i] = power
        for gap in range(min(k + 1, last - k)):
            deposit(gram, k - gap, k + gap, even[HIGH], even[LOW])
            if gap < k:
                deposit(gram, k - gap - 1, k + gap, odd[HIGH], odd[LOW])
        deposit(gram, k, last, ys[HIGH], ys[LOW])
        norm = math.sqrt(abs(even[HIGH] + even[LOW]))
    for i in lanes(0, count):
        z[HIGH, 0, i], z[LOW, 0, i] = 1.0, 0.0


@inlined
def add_double_double(
    columns: Columns,
    start: int,
    stop: int,
    degrees: Integers,
    scaling: Array,
    z: Array,
    gram: Array,
) -> None:
    """Add these rows to `gram` in double-double precision, using the workspace `z`."""
    block, norms = min(z.shape[2] - PADDING, LONGEST_BLOCK), np.empty(gram.shape[2])
    powers = len(degrees) == 2 and not present(columns, 0)
    filled = np.ones(2, np.int64) if powers else degrees
    for first in range(start, stop, max(block, 1)):
        count = min(block, stop - first)
        fill_double_double(columns, first, count, filled, scaling, z)
        if powers:
            add_double_double_powers(z, count, gram)
        else:
            add_double_double_products(z, count, norms, gram)


@Kernel
def plain_gram(
    columns: Columns, count: int, degrees: Integers, scaling: Array
) -> Array:
    """Return the Gram matrix of these rows to about 16 digits."""
    size = count_features(degrees)
    gram = np.zeros((2, size, size))
    add_plain(columns, 0, count, degrees, scaling, gram)
    return gram


@Kernel
def gapped_gram(columns: Columns, count: int, degree: int, scaling: Array) -> Array:
    """Return `plain_gram` of the rows of a short polynomial that have no nan."""
    gram, block = np.zeros((2, degree + 2, degree + 2)), block_rows(4 * BLOCK)
    for first in range(0, count, block):
        add_short_polynomial(
            columns, first, min(block, count - first), scaling, gram, True
        )
    return gram


@inlined
def sum_double_double(
    columns: Columns, count: int, degrees: Integers, scaling: Array
) -> Array:
    """Return the Gram matrix of these rows to about 30 digits."""
    size = count_features(degrees)
    gram = np.zeros((2, size, size))
    z = double_double_workspace(size, min(block_rows(BLOCK), count))
    add_double_double(columns, 0, count, degrees, scaling, z, gram)
    return gram


double_double_gram = Kernel(sum_double_double)
