"""Variable projection: searches the nonlinear parameters, solving for the rest.

The method is Golub and Pereyra's (1973), with Kaufman's Jacobian (1975).

Callers silence NumPy's warnings, since a trial point may overflow.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import leastsq, lsq_linear

from leastwise.solve import levenberg
from leastwise.solve.jit import Array

#: A term with less than this share of its size to itself adds nothing to the rest.
INDEPENDENT = 1e-13
OUT_OF_TRIALS = 5


class Projection(NamedTuple):
    """A target split into what some terms explain and what is left."""

    coefficients: Array
    residuals: Array
    #: Orthonormal rows that span the terms.
    span: Array


def project_within(terms: Array, target: Array, limits: Array) -> Projection | None:
    """Regress with each coefficient within its limits; the span is of those inside."""
    found, (low, high) = project(terms, target), limits
    if (
        found is None
        or ((low <= found.coefficients) & (found.coefficients <= high)).all()
    ):
        return found
    if np.isnan(point := bounded_coefficients(terms, target, limits)).any():
        return None
    free = (low < point) & (point < high)
    rest = project(terms[free], target - point[~free] @ terms[~free])
    return rest and Projection(point, target - point @ terms, rest.span)


def bounded_coefficients(terms: Array, target: Array, limits: Array) -> Array:
    """Solve bounded least squares by Stark and Parker's method; a bound is exact.

    The answer is nan if a term at its bound would swamp the range of float64.
    """
    sizes = np.abs(terms).max(axis=1)
    sizes[sizes < 1e-150] = 1.0
    unit = float(np.linalg.norm(target)) or 1.0
    scaled = least, most = tuple(limits * sizes / unit)
    if not ((least < most) & (least < 1e150) & (most > -1e150)).all():
        return np.full(len(terms), np.nan)
    found = lsq_linear((terms / sizes[:, None]).T, target / unit, scaled, "bvls", 1e-15)
    inside = np.clip(found.x * unit / sizes, *limits)
    sides = found.active_mask.astype(int) + 1
    return np.asarray(np.choose(sides, [limits[0], inside, limits[1]]))


def project(terms: Array, target: Array) -> Projection | None:
    """Regress `target` on the rows of `terms`; None if anything is not finite."""
    sizes = np.abs(terms).max(axis=1, initial=1e-300)
    if not np.isfinite(sizes.sum() + target @ target):
        return None
    if not len(terms):
        return Projection(sizes, target, terms)
    left, singular, span = np.linalg.svd(terms / sizes[:, None], full_matrices=False)
    if singular[-1] <= INDEPENDENT * singular[0]:
        kept = singular > INDEPENDENT * singular[0]
        left, singular, span = left[:, kept], singular[kept], span[kept]
    along = span @ target
    return Projection(left @ (along / singular) / sizes, target - along @ span, span)


def leftover_squares(terms: Sequence[Array], target: Array) -> Array:
    """Return the residual sum of squares of many regressions, one to a row."""
    span: list[Array] = []
    for term in terms:
        term = term / np.abs(term).max(axis=-1, keepdims=True, initial=1e-300)
        for unit in span:
            term = term - unit * np.vecdot(unit, term)[..., None]
        norm = np.sqrt(np.vecdot(term, term))[..., None]
        span.append(term / np.where(norm > 1e-7, norm, np.inf))
        target = target - span[-1] * np.vecdot(span[-1], target)[..., None]
    squares = np.vecdot(target, target)
    return np.where(np.isfinite(squares), squares, np.inf)


def minimise(
    projected: Callable[[Array], Projection | None],
    derivatives: Callable[[Array, Array], Array],
    start: Array,
    most_trials: int,
    limits: Array | None = None,
) -> tuple[Array, Projection, bool] | None:
    """Run Levenberg-Marquardt, MINPACK's if unbounded; None if the start is undefined.

    `derivatives` gives the curve's derivatives from the point and the coefficients.
    Returns the point, its projection, and whether it stopped of its own accord.
    """
    if (first := projected(start)) is None:
        return None
    if not len(start):
        return start, first, True
    # MINPACK measures its steps against the point itself, which means nothing for a
    # position such as a timestamp. So it moves from zero, in units of the slopes.
    units = 1 / np.abs(derivatives(start, first.coefficients)).max(axis=1)
    units = np.where(np.isfinite(units) & (units > 0), units, np.abs(start))
    origin = np.zeros(len(start))
    latest: dict[bytes, Projection | None] = {origin.tobytes(): first}
    wall = np.full(len(first.residuals), 1e3 * np.abs(first.residuals).max())

    def place(move: Array) -> Array:
        theta: Array = start + move * units
        return theta if limits is None else np.clip(theta, *limits)

    def visit(move: Array) -> Projection | None:
        if (key := move.tobytes()) not in latest:
            latest.clear()
            latest[key] = projected(place(move))
        return latest[key]

    def residuals(move: Array) -> Array:
        return wall if (found := visit(move)) is None else found.residuals.copy()

    def jacobian(move: Array) -> Array:
        found = visit(move) or first
        rates = derivatives(place(move), found.coefficients) * units[:, None]
        sizes = np.vecdot(rates, rates)
        rates = (rates @ found.span.T) @ found.span - rates
        # What the linear parameters can undo leaves only rounding, which would be
        # followed as far as any real slope.
        rates[np.vecdot(rates, rates) < INDEPENDENT**2 * sizes] = 0.0
        return rates if np.isfinite(rates.sum()) else np.zeros_like(rates)

    if limits is not None:
        reach = (limits - start) / units
        move, _, converged = levenberg.descend(
            residuals, lambda move: -jacobian(move).T, origin, reach, most_trials
        )
        ended = np.select(
            [move <= reach[0], move >= reach[1]], list(limits), place(move)
        )
        found = projected(ended)
        return (ended, found, converged) if found else (start, first, False)
    move, *_, status = leastsq(
        residuals,
        origin,
        Dfun=jacobian,
        col_deriv=True,
        full_output=True,
        ftol=1e-14,
        xtol=1e-11,
        maxfev=most_trials,
        factor=1.0,
    )
    if (found := visit(move)) is None:
        return start, first, False
    return start + move * units, found, status != OUT_OF_TRIALS
