"""Many coefficients at once: BLAS sums the products, and one inverse serves all.

First comes the PLAIN rung of `precision`, whose answer is kept by the same rule. Where
that needs more digits, `split` products give 5 more, and the answer is refined.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from leastwise.fitting.ridge.from_sums import Regression
from leastwise.fitting.ridge.split import (
    BITS,
    MOST_TERMS,
    SPLIT_CELLS,
    down_columns,
    split,
)
from leastwise.solve.double_double import Pair, add, multiply, two_sum
from leastwise.solve.features import HIGH, LOW
from leastwise.solve.jit import Array
from leastwise.solve.precision import (
    WELL_CONDITIONED,
    error_is_negligible,
    plain_rss_suffices,
)
from leastwise.solve.sums import Basis, Sums
from leastwise.tables.numeric import DOUBLE_ROUNDING

#: Each block is summed plainly, and the blocks without rounding.
BLOCK_ROWS = MOST_TERMS
#: Sums of squares within this factor of 1 need no scaling.
SAFE = 1e100
#: Split sums may leave so many roundings of the largest coefficient in the others.
MOST_ROUNDINGS = 10.0


class Rows(NamedTuple):
    """What is to be summed."""

    X: Array
    Y: Array
    weights: Array
    has_intercept: bool

    def blank_sums(self, across: Array, up: Array) -> Sums:
        """Return zeros for [1 X Y] about these centres; no two targets will meet."""
        width = 1 + len(across) + len(up)
        each = np.ones(width - 1, np.int64), np.full(width - 1, DOUBLE_ROUNDING)
        scaling = np.array([np.ones(width), [0.0, *across, *up]])
        basis = Basis(each[0], self.has_intercept, each[1])
        return Sums(basis, scaling, np.zeros((2, width, width)), len(self.X))

    def blocks(
        self, across: Array, up: Array, step: int
    ) -> Iterator[tuple[slice, Array, Array]]:
        """Yield runs of rows, as [1 X] and Y about these centres."""
        X, Y = self.X, self.Y
        room = np.ones((min(step, len(X)), X.shape[1] + 1))
        for start in range(0, len(X), step):
            rows, left = slice(start, start + step), room[: len(X) - start]
            np.subtract(X[rows], across, out=left[:, 1:])
            yield rows, left, Y[rows] - up if up.any() else Y[rows]


class Inverse(NamedTuple):
    """The inverse of a Gram matrix, from that of its Cholesky factor."""

    #: For columns that are scaled to length 1, by these `norms`.
    factor: Array
    norms: Array
    inflation: float

    def times(self, products: Array) -> Array:
        return self.factor.T @ (self.factor @ (products / self.norms)) / self.norms


@np.errstate(all="ignore")
def regress_many(
    X: Array, Y: Array, weights: Array, alpha: float, has_intercept: bool
) -> tuple[Regression, Sums] | None:
    """Return the answer and the sums behind it; None if they need more digits."""
    rows = Rows(X, Y, weights, has_intercept)
    return (_seems_easy(rows, alpha) and _plainly(rows, alpha)) or _by_splitting(
        rows, alpha
    )


def _seems_easy(rows: Rows, alpha: float) -> bool:
    """Whether a few rows leave hope for plain sums, where looking costs little."""
    X, step = rows.X, len(rows.X) // (8 * rows.X.shape[1] + 64)
    if step < 8 or rows.Y.size < 2**17:
        return True
    few = X[::step] - X[::step].mean(axis=0) * rows.has_intercept
    gram = few.T @ (few * rows.weights[::step, None]) * step
    inverse = _inverse(gram, np.full(len(gram), alpha))
    return inverse is None or inverse.inflation < 3 * WELL_CONDITIONED


def _plainly(rows: Rows, alpha: float) -> tuple[Regression, Sums] | None:
    X, Y, weights, has_intercept = rows
    across, up = (_centres(each, weights) * has_intercept for each in (X, Y))
    sums, squares = rows.blank_sums(across, up), np.zeros(len(up))
    roots = np.sqrt(weights)[:, None] if (weights != 1).any() else None
    for run, left, right in rows.blocks(across, up, BLOCK_ROWS):
        if roots is not None:
            left, right = left * roots[run], right * roots[run]
        _add(sums, 0, left.T @ left, is_first=not run.start)
        _add(sums, left.shape[1], left.T @ right, is_first=not run.start)
        squares += np.einsum("ij,ij->j", right, right)
    if not (equations := _equations(sums, squares, alpha)):
        return None
    inverse, products, _ = equations
    effects = inverse.factor @ (products / inverse.norms)
    scaled, dof = inverse.factor.T @ effects, max(len(X) - X.shape[1] - 1, 1)
    rss = squares - np.vecdot(effects.T, effects.T)
    bulk = squares + np.vecdot(scaled.T, scaled.T)
    is_whole = error_is_negligible(rss, bulk, inverse.inflation, dof)
    if not (is_whole & plain_rss_suffices(rss, bulk)).all():
        return None
    found = scaled / inverse.norms
    slopes = found[-len(across) :]
    intercepts = up + (found[0] * has_intercept - across @ slopes)
    return Regression(slopes.T.copy(), intercepts, []), sums


def _by_splitting(rows: Rows, alpha: float) -> tuple[Regression, Sums] | None:
    X, Y, weights, has_intercept = rows
    (across, wide), (up, tall) = (_extents(each, has_intercept) for each in (X, Y))
    wide, is_weighted = np.append(1.0, wide), (weights != 1).any()
    sums, squares = rows.blank_sums(across, up), np.zeros(len(up))
    step = int(
        np.clip(SPLIT_CELLS // (len(across) + len(up)), 4 * len(wide) + 128, MOST_TERMS)
    )
    exact, rest = sums.gram[:, : len(wide)]
    for run, left, right in rows.blocks(across, up, step):
        columns = weighted = split(left, wide)
        if is_weighted:
            high, low = multiply(left, 0.0, weights[run, None], 0.0)
            weighted = split(high, wide * weights.max())
            weighted.low[:] += low
        for first, other in ((0, columns), (len(wide), split(right, tall))):
            _add(sums, first, *weighted.transposed_times(other), is_first=not run.start)
        squares += np.einsum(
            "ij,ij->j", right * weights[run, None] if is_weighted else right, right
        )
    exact[:], rest[:] = two_sum(exact, rest)
    if not (equations := _equations(sums, squares, alpha)):
        return None
    inverse, products, penalties = equations
    # A low part is as long as a rounding of the largest value, in every row.
    lengths = sums.norms / np.sqrt(len(X) * weights.max())
    coarse = np.divide(
        np.append(wide, tall), lengths, where=lengths > 0, out=0 * lengths
    ).max()
    if not 2.0**-BITS * coarse * inverse.inflation <= MOST_ROUNDINGS:
        return None
    found, found_low = _refined(sums, inverse, products, penalties)
    multiples = np.append(-1.0, across)[None, sums.basis.first :]
    high, low = split(multiples).times(found)
    intercepts = ((up - high) - (low + multiples @ found_low))[0]
    return Regression(found[-len(across) :].T.copy(), intercepts, []), sums


def _refined(sums: Sums, inverse: Inverse, products: Array, penalties: Array) -> Pair:
    """Solve the normal equations, and correct for what is left of them."""
    first, size = sums.basis.first, sums.basis.first + len(penalties)
    high, low = sums.gram[:, first:size, first:]
    gram, gram_low = high[:, : len(penalties)], low[:, : len(penalties)]
    wanted = high[:, len(penalties) :], low[:, len(penalties) :]
    # The rows of a matrix share its columns' grids, so they must be of a size.
    units = np.ldexp(1.0, np.frexp(inverse.norms)[1])
    parts, found = split(gram / units), inverse.times(products)
    for _ in range(2):
        exact, rest = parts.times(found)
        left = add(*wanted, -units * exact, -units * rest - gram_low @ found)
        left = add(*left, *multiply(found, 0.0, -penalties[:, None], 0.0))
        found, found_low = two_sum(found, inverse.times(left[0]))
    return found, found_low


def _add(
    sums: Sums, column: int, products: Array, rest: Any = 0.0, *, is_first: bool
) -> None:
    """Add products to the first rows of a Gram matrix, from this column on."""
    high, low = sums.gram[:, : len(products), column : column + products.shape[1]]
    if is_first:
        high[:] = products
    else:
        high[:], error = two_sum(high, products)
        rest = rest + error
    if np.ndim(rest):
        low += rest


def _equations(
    sums: Sums, squares: Array, alpha: float
) -> tuple[Inverse, Array, Array] | None:
    """Enter the targets' squares; return the normal equations and their penalties."""
    first, size = sums.basis.first, len(sums.norms) - len(squares)
    targets = np.arange(size, size + len(squares))
    sums.gram[HIGH, targets, targets] = squares
    whole = sums.gram[HIGH, first:size, first:] + sums.gram[LOW, first:size, first:]
    gram, products = np.hsplit(whole, [size - first])
    lengths = np.append(gram.diagonal(), squares)
    if not (lengths.min() > 1 / SAFE and lengths.max() < SAFE):
        return None
    penalties = np.append(0.0, np.full(size - 1, alpha))[first:]
    inverse = _inverse(gram, penalties)
    return inverse and (inverse, products, penalties)


def _inverse(gram: Array, penalties: Array) -> Inverse | None:
    """Invert a matrix, which is overwritten, with these added to its diagonal."""
    norms = np.sqrt(gram.diagonal() + penalties)[:, None]
    gram /= norms
    gram /= norms.T
    np.fill_diagonal(gram, 1.0)
    if not _invert_factor(gram):
        return None
    return Inverse(gram, norms, np.einsum("ij,ij->j", gram, gram).max())


def _invert_factor(gram: Array) -> bool:
    """Turn a matrix into the inverse of its lower Cholesky factor, if it has one.

    Halves are joined by NumPy's products. SciPy has threads of its own for a large
    matrix, which would contend with NumPy's.
    """
    if (half := len(gram) // 2) <= 32:
        triangle, fault = lapack.dpotrf(gram, 1)
        gram[:] = lapack.dtrtri(triangle, 1, overwrite_c=True)[0]
        return not fault
    first, across, second = gram[:half, :half], gram[half:, :half], gram[half:, half:]
    if not _invert_factor(first):
        return False
    below = across @ first.T
    second -= below @ below.T
    if not _invert_factor(second):
        return False
    across[:], gram[:half, half:] = second @ (below @ -first), 0.0
    return True


def _centres(matrix: Array, weights: Array) -> Array:
    """Return rough means; or zeros, which spare a copy, where those are as good."""
    step = len(matrix) // 64 + 1
    few, shares = matrix[::step], weights[::step] / weights[::step].sum()
    means = shares @ few
    return np.asarray(means * (means**2 > 0.75 * (shares @ np.square(few))).any())


def _extents(matrix: Array, has_intercept: bool) -> tuple[Array, Array]:
    """Return centres that can be taken off exactly, and the greatest sizes after that.

    A difference is exact between numbers within a factor of two (Sterbenz).
    """
    low, high = (down_columns(each, matrix) for each in (np.minimum, np.maximum))
    centres = low / 2 + high / 2
    centres *= has_intercept & (high - low <= np.abs(centres) / 2)
    return centres, np.maximum(high - centres, centres - low)
