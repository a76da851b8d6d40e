"""Levenberg-Marquardt on many small problems at once, in step with each other.

Arrays end in an axis of problems, after any of parameters and of rows. Callers silence
NumPy's warnings, since a trial point may overflow.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from leastwise.solve.jit import Array, Integers

#: A step that moves the curve by this share of the residuals' length is the last.
SETTLED = 1e-8
ROUNDING = 2.0**-50
#: Past this variance inflation, plain sums would cost a standard error its 9th digit.
MOST_INFLATION = 1e6
#: Takes a point and which problems it is for; returns the slopes, then the residuals.
Linearised = Callable[[Array, Integers], Sequence[Array]]


class Endings(NamedTuple):
    """Where each descent stopped."""

    points: Array
    squares: Array
    #: The diagonal of the inverse of each Gram matrix; nan where there is no minimum.
    variances: Array


def descend_all(
    linearised: Linearised, points: Array, sizes: Array, most: int
) -> Endings:
    """Descend from each point. `sizes` are the responses' sums of squares."""
    count = points.shape[1]
    found = Endings(
        points.copy(), np.full(count, np.inf), np.full(points.shape, np.nan)
    )
    active, damping = np.arange(count), np.zeros(count)
    gram = products(linearised(points, active))
    for _ in range(most):
        step = solve_each(gram, damping)
        effect, squares = (step * gram[:-1, -1]).sum(axis=0), gram[-1, -1]
        is_done = (effect <= SETTLED**2 * squares + ROUNDING**2 * sizes[active]) & (
            damping == 0
        )
        is_lost = ~np.isfinite(squares) | (damping > 1e8)
        if is_done.any() or is_lost.any():
            done, going = active[is_done], ~(is_done | is_lost)
            found.points[:, done], found.squares[done] = (
                (points + step)[:, is_done],
                squares[is_done],
            )
            found.variances[:, done] = _variances(gram[:-1, :-1, is_done])
            active, damping, gram = active[going], damping[going], gram[..., going]
            points, step = points[:, going], step[:, going]
            if not len(active):
                break
        trial = products(linearised(points + step, active))
        slack = 1e-13 * gram[-1, -1] + ROUNDING * np.sqrt(gram[-1, -1] * sizes[active])
        is_better = trial[-1, -1] <= gram[-1, -1] + slack
        points, gram = (
            np.where(is_better, points + step, points),
            np.where(is_better, trial, gram),
        )
        damping = np.where(
            is_better, damping / 10 * (damping > 2e-3), np.maximum(10 * damping, 1e-2)
        )
    return found


def products(columns: Sequence[Array]) -> Array:
    """Return the upper triangle of each problem's Gram matrix."""
    gram = np.zeros((len(columns), len(columns), columns[-1].shape[-1]))
    for j, left in enumerate(columns):
        for k in range(j, len(columns)):
            gram[j, k] = np.einsum("ig,ig->g", left, columns[k])
    return gram


def solve_each(gram: Array, damping: Any = 0.0) -> Array:
    """Regress the last column of each Gram matrix on the others."""
    work, width = gram[:-1].copy(), len(gram) - 1
    for j in range(width):
        work[j, j] *= 1 + damping
    for j in range(width):
        ratios = work[j, j + 1 : -1] / work[j, j]
        work[j + 1 :, j + 1 :] -= ratios[:, None] * work[j, j + 1 :]
    found = work[:, -1]
    for j in reversed(range(width)):
        found[j] /= work[j, j]
        found[:j] -= work[:j, j] * found[j]
    return found


def _variances(gram: Array) -> Array:
    width = len(gram)
    wider, variances = (
        np.zeros((width + 1, width + 1, gram.shape[-1])),
        np.empty(gram.shape[1:]),
    )
    wider[:-1, :-1] = gram
    for j in range(width):
        wider[:, -1] = np.arange(width + 1)[:, None] == j
        variances[j] = solve_each(wider)[j]
    inflation = variances * np.einsum("jjg->jg", gram)
    return np.where(
        ((inflation > 0.99) & (inflation < MOST_INFLATION)).all(axis=0),
        variances,
        np.nan,
    )
