"""Many coefficients at once: BLAS sums the products, and one inverse serves all.

That is the PLAIN rung of `precision`, and the answer is kept by the same rule.
"""

import numpy as np
from scipy.linalg import lapack

from leastwise.fitting.ridge.from_sums import Regression
from leastwise.solve.double_double import two_sum
from leastwise.solve.features import HIGH, LOW
from leastwise.solve.jit import Array
from leastwise.solve.precision import error_is_negligible, plain_rss_suffices
from leastwise.solve.sums import Basis, Sums
from leastwise.tables.numeric import DOUBLE_ROUNDING

#: Each block is summed plainly, and the blocks without rounding.
BLOCK_ROWS = 2048
#: Sums of squares within this factor of 1 need no scaling.
SAFE = 1e100


@np.errstate(all="ignore")
def regress_many(
    X: Array, Y: Array, weights: Array, alpha: float, has_intercept: bool
) -> tuple[Regression, Sums] | None:
    """Return the answer and the sums behind it; None if they need more digits."""
    n_obs, count = X.shape
    across, up = (_centres(each, weights) * has_intercept for each in (X, Y))
    high, low, squares = _products(X, Y, across, up, np.sqrt(weights))
    first, size = int(not has_intercept), count + 1
    gram, products = np.hsplit(
        high[first:, first:] + low[first:, first:], [size - first]
    )
    lengths = np.append(gram.diagonal(), squares)
    if not (lengths.min() > 1 / SAFE and lengths.max() < SAFE):
        return None
    gram[np.arange(-count, 0), np.arange(-count, 0)] += alpha
    norms = np.sqrt(gram.diagonal())[:, None]
    triangle, fault = lapack.dpotrf((gram / norms / norms.T).T, 1, overwrite_a=True)
    if fault:
        return None
    factor = lapack.dtrtri(triangle, 1, overwrite_c=True)[0]
    effects = factor @ (products / norms)
    scaled, inflation = factor.T @ effects, np.vecdot(factor.T, factor.T).max()
    rss = squares - np.vecdot(effects.T, effects.T)
    bulk = squares + np.vecdot(scaled.T, scaled.T)
    is_whole = error_is_negligible(rss, bulk, inflation, max(n_obs - size, 1))
    if not (is_whole & plain_rss_suffices(rss, bulk)).all():
        return None
    found = (scaled / norms).T
    slopes = np.ascontiguousarray(found[:, -count:])
    intercepts = up + (found[:, 0] * has_intercept - slopes @ across)
    # The products of two targets are never read, and stay zero.
    width, targets = high.shape[1], np.arange(size, high.shape[1])
    whole = np.zeros((2, width, width))
    whole[HIGH, :size], whole[LOW, :size] = np.triu(high), np.triu(low)
    whole[HIGH, targets, targets] = squares
    degrees, roundings = (
        np.ones(width - 1, np.int64),
        np.full(width - 1, DOUBLE_ROUNDING),
    )
    scaling = np.array([np.ones(width), [0.0, *across, *up]])
    sums = Sums(Basis(degrees, has_intercept, roundings), scaling, whole, n_obs)
    return Regression(slopes, intercepts, []), sums


def _centres(matrix: Array, weights: Array) -> Array:
    """Return rough means; or zeros, which spare a copy, where those are as good."""
    step = len(matrix) // 64 + 1
    few, shares = matrix[::step], weights[::step] / weights[::step].sum()
    means = shares @ few
    return np.asarray(means * (means**2 > 0.75 * (shares @ np.square(few))).any())


def _products(
    X: Array, Y: Array, across: Array, up: Array, roots: Array
) -> tuple[Array, Array, Array]:
    """Return both parts of [1 X]' [1 X Y] about these centres, and Y's squares."""
    size, is_weighted = X.shape[1] + 1, (roots != 1).any()
    high, low = np.zeros((2, size, size + Y.shape[1]))
    squares, room = np.zeros(Y.shape[1]), np.ones((min(BLOCK_ROWS, len(X)), size))
    for start in range(0, len(X), BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        left, right = room[: len(X) - start], Y[rows] - up if up.any() else Y[rows]
        np.subtract(X[rows], across, out=left[:, 1:])
        if is_weighted:
            left, right = left * roots[rows, None], right * roots[rows, None]
        products = np.hstack([left.T @ left, left.T @ right])
        high, error = two_sum(high, products) if start else (products, 0.0)
        low += error
        squares += np.einsum("ij,ij->j", right, right)
    return high, low, squares
