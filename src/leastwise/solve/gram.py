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
    add_with_cross_terms,
    at,
    block_rows,
    by_entry,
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
    rest = product_minus(u[HIGH], v[HIGH], rounded)
    return add_up(sums[HIGH], rounded), add_with_cross_terms(sums[LOW], rest, u, v)


@inlined
def split_term(sums: Pair, u: Pair, large: float) -> Pair:
    """As `split_product`, where the other factor is 1."""
    rounded = (u[HIGH] + large) - large
    rest = (u[HIGH] - rounded) + u[LOW]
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
def deposit_power(gram: Array, k: int, odd: Pair, even: Pair, ys: Pair) -> None:
    """Add the sums of t^(2k - 1), t^2k and t^k * y wherever they belong."""
    last = gram.shape[2] - 1
    for gap in range(min(k + 1, last - k)):
        deposit(gram, k - gap, k + gap, even[HIGH], even[LOW])
        if gap < k:
            deposit(gram, k - gap - 1, k + gap, odd[HIGH], odd[LOW])
    deposit(gram, k, last, ys[HIGH], ys[LOW])


@inlined
def add_double_double_powers(z: Array, count: int, gram: Array) -> None:
    """Add an unweighted polynomial, given t and y as rows 1 and 2 of `z`.

    As t^a * t^b depends on a + b alone, only neighbouring powers are multiplied.
    Row 0 holds each higher power in turn, and is left as ones.
    """
    last, t_squares, y_squares = gram.shape[2] - 1, 0.0, 0.0
    for i in lanes(0, count):
        t_high, y_high = z[HIGH, 1, i], z[HIGH, 2, i]
        t_squares = add_products(t_squares, t_high, t_high)
        y_squares = add_products(y_squares, y_high, y_high)
    norm, y_norm = math.sqrt(t_squares), math.sqrt(y_squares)
    bound = 6.0 * math.sqrt(count)
    odd = even = ys = y_sum = yy = (0.0, 0.0)
    for i in lanes(0, count):
        t, y = (z[HIGH, 1, i], z[LOW, 1, i]), (z[HIGH, 2, i], z[LOW, 2, i])
        odd = split_term(odd, t, bound * norm)
        y_sum = split_term(y_sum, y, bound * y_norm)
        even = split_product(even, t, t, 6.0 * t_squares)
        ys = split_product(ys, t, y, 6.0 * norm * y_norm)
        yy = split_product(yy, y, y, 6.0 * y_squares)
    deposit(gram, 0, 0, float(count), 0.0)
    deposit(gram, 0, last, y_sum[HIGH], y_sum[LOW])
    deposit(gram, last, last, yy[HIGH], yy[LOW])
    deposit_power(gram, 1, odd, even, ys)
    if last == 2:
        return
    eighths = 0.0
    for i in lanes(0, count):
        z[HIGH, 0, i], z[LOW, 0, i] = z[HIGH, 1, i], z[LOW, 1, i]
        square = z[HIGH, 1, i] * z[HIGH, 1, i]
        fourth = square * square
        eighths = add_products(eighths, fourth, fourth)
    t_bound = math.sqrt(math.sqrt(math.sqrt(eighths)))
    for k in range(2, last):
        bound = 6.0 * t_bound * norm
        odd = even = ys = (0.0, 0.0)
        for i in lanes(0, count):
            below = z[HIGH, 0, i], z[LOW, 0, i]
            power = multiply(below[HIGH], below[LOW], z[HIGH, 1, i], z[LOW, 1, i])
            odd = split_product(odd, power, below, bound * norm)
            even = split_product(even, power, power, bound * norm * t_bound)
            ys = split_product(ys, power, (z[HIGH, 2, i], z[LOW, 2, i]), bound * y_norm)
            z[HIGH, 0, i], z[LOW, 0, i] = power
        deposit_power(gram, k, odd, even, ys)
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
    filled = by_entry(np.array([1, 1])) if powers else degrees
    for first in range(start, stop, max(block, 1)):
        count = min(block, stop - first)
        fill_double_double(columns, first, count, filled, scaling, z)
        if powers:
            add_double_double_powers(z, count, by_entry(gram))
        else:
            add_double_double_products(z, count, norms, by_entry(gram))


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
