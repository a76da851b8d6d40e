"""Levenberg-Marquardt within bounds, for a dense or a sparse Jacobian.

A parameter on a bound that the gradient presses it against is left out of the step.
Callers silence NumPy's warnings, since a trial point may overflow.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.sparse import diags_array
lazy from scipy.sparse.linalg import splu

from leastwise.solve.jit import Array

LEAST_DAMPING = 1e-18


class Ending(NamedTuple):
    """Where a descent stopped, and whether no further step could have helped."""

    point: Array
    squares: float
    converged: bool


def descend(
    residuals: Callable[[Array], Array],
    jacobian: Callable[[Array], Any],
    point: Array,
    limits: Array,
    most_trials: int,
    negligible: float = 0.0,
) -> Ending:
    """Go downhill until a step would gain `negligible`, or only rounding.

    `jacobian` is that of the curve, with a column for each parameter, and `residuals`
    are the data less the curve.
    """
    low, high = limits
    errors = residuals(point := np.clip(point, low, high))
    squares, damping, growth = float(errors @ errors), 1e-6, 2.0
    if not np.isfinite(squares):
        return Ending(point, np.inf, False)
    sizes = np.full(len(point), 1e-150)
    while most_trials > 0:
        slopes = jacobian(point)
        pull = slopes.T @ errors
        free = np.flatnonzero(
            ((point > low) | (pull > 0)) & ((point < high) | (pull < 0))
        )
        if not (len(free) and np.isfinite(pull).all()):
            return Ending(point, squares, not len(free))
        # A parameter that loses its effect must not take ever longer steps (Moré).
        sizes = np.maximum(sizes, np.sqrt((slopes * slopes).sum(axis=0)))
        own = slopes if len(free) == len(point) else slopes[:, free]
        solved = _damped(own, errors, sizes[free])
        enough, step = negligible + 1e-15 * squares, np.zeros(len(point))
        while (most_trials := most_trials - 1) >= 0:
            step[free] = solved(damping)
            if step @ pull <= enough:
                step[free] = solved(LEAST_DAMPING)
                if not step @ pull > enough or growth > 2:
                    return Ending(point, squares, True)
            moved = np.clip(point + step, low, high)
            trial = residuals(moved)
            if (gain := squares - float(trial @ trial)) > 0:
                # Nielsen's rule (1999), by the share of the promised gain that came.
                share = gain / float(step @ pull)
                damping *= max(1 / 10, 1 - (2 * min(share, 1.0) - 1) ** 3)
                point, errors, squares, growth = moved, trial, float(trial @ trial), 2.0
                break
            damping, growth = max(damping, LEAST_DAMPING) * growth, 2 * growth
    return Ending(point, squares, False)


def symmetric_factor(gram: Any) -> Any:
    """Return the LDL' of a sparse matrix, in an order that keeps it sparse."""
    return splu(gram.tocsc(), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})


def _damped(slopes: Any, errors: Array, sizes: Array) -> Callable[[float], Array]:
    """Return the step as a function of the damping, for columns of these sizes."""
    if isinstance(slopes, np.ndarray):
        left, singular, right = np.linalg.svd(slopes / sizes, full_matrices=False)
        along = (errors @ left) * singular
        return lambda damping: along / (singular**2 + damping) @ right / sizes
    gram, pull = slopes.T @ slopes, slopes.T @ errors
    diagonal = diags_array(sizes**2)
    return lambda damping: symmetric_factor(
        gram + max(damping, 1e-14) * diagonal
    ).solve(pull)
