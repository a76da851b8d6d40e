"""Profile-likelihood intervals, of a parameter or of any function of the parameters.

An end lies where the least sum of squares that the value allows has risen by t² error
variances (Bates and Watts, 1988). A stiff penalty draws the value toward a target,
and wherever it comes to rest is exactly on the profile.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.inference import statistics
from leastwise.inference.record import Ranges, Record
from leastwise.models.expression import Expression, Parameter
from leastwise.models.quantity import Derived
from leastwise.problem.misfit import MOST_DENSE, Misfit
from leastwise.problem.orthogonal import OrthogonalMisfit
from leastwise.problem.sample import Sampling
from leastwise.problem.weighting import SIGMA_X
from leastwise.solve import levenberg
from leastwise.solve.jit import Array

#: Past this many rows, only the bend of the profile is measured, on a sample.
PROFILE_ROWS = 2**11
#: An end farther off than this many times the value and its error is infinite.
UNBOUNDED = 1e5
STIFFNESS, MOST_TARGETS = 30.0, 60


class Surface(NamedTuple):
    """Residuals, in standard deviations, over coordinates that give the parameters."""

    residuals: Callable[[Array], Array]
    jacobian: Callable[[Array], Array]
    best: Array
    limits: Array
    #: The parameters are `origin + axes @ point`.
    origin: Array
    axes: Array


def wants_profile(record: Record) -> bool:
    """Whether a fit is curved or bounded, and has its own likelihood's errors."""
    problem, covariance = record.problem, record.covariance
    is_plain = not problem.loss.is_robust
    is_own = covariance.sandwich is None and 0 < covariance.scale < math.inf
    is_bounded = any(low < high for _, (low, high) in problem.constraints.ranges)
    return (problem.is_curved or is_bounded) and is_plain and is_own


def profile_intervals(record: Record, level: float) -> Ranges:
    """Return each parameter's interval, or refuse with why the tangent's must do."""
    statistics.t_quantile(level, 1)
    if level not in record.profiles:
        surface, names = likelihood_surface(record), record.problem.model.parameters
        record.profiles[level] = {
            name: interval_on(surface, record, Parameter(name), level) for name in names
        }
    return record.profiles[level]


@np.errstate(all="ignore")
def likelihood_surface(record: Record) -> Surface:
    """Return the surface of the fit's own rows."""
    problem, rows = record.problem, record.problem.rows
    model, variation = problem.model, record.variation
    if len(model.parameters) > MOST_DENSE and model.indexed:
        raise LeastwiseError(f"It has more than {MOST_DENSE} parameters.")
    if rows.weighting and problem.has_sigma_x:
        rows = rows._replace(weighting=rows.weighting._replace(gradient=None))
    how = Sampling(PROFILE_ROWS, lambda n: [record.curve.values(rows, n)], tails=True)
    kept = rows.excerpt()
    if not kept or (not kept.complete and record.sums.n_obs <= PROFILE_ROWS):
        kept = rows.sample(how)
    numbers, counts = sample = kept.thinned(how)
    best = np.array(list(record.curve.params.values()))
    sd = np.ldexp(record.covariance.scale, variation.exponent)
    numbers = numbers._replace(root_weight=numbers.weighted(np.sqrt(counts) / sd))
    response = rows.compute(model.response, numbers)[0]
    if problem.has_sigma_x:
        across = numbers.values[SIGMA_X][0] / np.sqrt(counts)
        numbers = numbers._replace(values={**numbers.values, SIGMA_X: (across, None)})
    misfit = (OrthogonalMisfit if problem.has_sigma_x else Misfit)(
        model, numbers, response
    )
    if not sample.complete:
        # Without its noise, a sample has the same minimum as all the rows.
        misfit.response = np.broadcast_to(misfit.fitted(best), numbers.length)
    elif not math.isclose(
        np.linalg.norm(misfit.residuals(best)) * record.covariance.scale,
        math.sqrt(variation.rss),
        rel_tol=1e-4,
    ):
        raise LeastwiseError(
            "Its residuals are only rounding, or its data have changed."
        )
    errors = record.covariance.standard_errors
    is_free = errors > 0
    axes = np.eye(len(best))[:, is_free]
    origin = np.where(is_free, 0.0, best)
    return Surface(
        lambda point: misfit.residuals(origin + axes @ point),
        lambda point: misfit.jacobian(origin + axes @ point)[:, is_free],
        best[is_free],
        problem.constraints.limits(model.parameters)[:, is_free],
        origin,
        axes,
    )


def tangent_surface(record: Record, used: list[int]) -> Surface:
    """Return the quadratic that the covariance of some parameters describes."""
    best = np.array(list(record.curve.params.values()))
    root = np.linalg.qr(np.nan_to_num(record.covariance.root[:, used])).R
    axes = np.zeros((len(best), count := len(root)))
    axes[used] = root.T
    limits = np.outer([-np.inf, np.inf], np.ones(count))
    return Surface(
        np.negative, lambda _: np.eye(count), np.zeros(count), limits, best, axes
    )


@np.errstate(all="ignore")
def interval_on(
    surface: Surface, record: Record, expression: Expression, level: float
) -> tuple[float, float]:
    """Return the ends of a quantity's profile on a surface."""
    quantity = Derived(expression, record.problem.model.parameters)
    best = surface.origin + surface.axes @ surface.best
    value, gradient = quantity.value(best), quantity.gradient(best)
    error = record.covariance.of_combination(gradient)
    reach = statistics.t_quantile(level, record.covariance.dof)
    if not 1e-12 * abs(value) < error < math.inf:
        return value - reach * error, value + reach * error
    slopes = surface.jacobian(surface.best)
    sizes = np.linalg.norm(slopes, axis=0)
    along = np.linalg.lstsq((slopes / sizes).T, gradient @ surface.axes / sizes, 1e-15)[
        0
    ]
    drift = np.linalg.lstsq(slopes / sizes, along, 1e-15)[0] / sizes / (along @ along)
    # On a sample, this undoes the difference between its errors and the fit's own.
    reach *= error / float(np.linalg.norm(along))
    first = reach * float(np.linalg.norm(along))
    low, high = (
        _end(surface, quantity, value, sign * first, drift, reach) for sign in (-1, 1)
    )
    return low, high


class _Stop(NamedTuple):
    """A place on the profile, by the target's distance from the estimate."""

    distance: float
    #: The root of the rise in the sum of squares.
    height: float
    value: float
    point: Array


def _end(
    surface: Surface,
    quantity: Derived,
    centre: float,
    distance: float,
    drift: Array,
    reach: float,
) -> float:
    least = float(np.square(surface.residuals(surface.best)).sum())
    far = UNBOUNDED * (abs(distance) + abs(centre))
    last = inside = _Stop(0.0, 0.0, centre, surface.best)
    outside = None
    for _ in range(MOST_TARGETS):
        starts = [inside.point + drift * (distance - inside.distance), inside.point]
        if outside:
            part = (distance - inside.distance) / (outside.distance - inside.distance)
            starts.append(inside.point + part * (outside.point - inside.point))
        stiffness = STIFFNESS * reach / abs(distance)
        point, value = _drawn(surface, quantity, centre + distance, stiffness, starts)
        rise = float(np.square(surface.residuals(point)).sum()) - least
        before, last = last, _Stop(distance, math.sqrt(max(rise, 0.0)), value, point)
        share = statistics.ratio(reach - last.height, last.height - before.height)
        if abs(last.height - reach) < 1e-4 * reach:
            return value + (value - before.value) * min(max(share, -1.0), 1.0)
        if last.height > reach:
            outside = last
        elif abs(value - centre) > far:
            return math.copysign(math.inf, distance)
        elif abs((value - centre) / distance - 1) > 0.2 and not outside:
            # A bound or the edge of the domain is in the way, or a valley without end.
            is_endless = abs(value - centre) > far / UNBOUNDED * 30
            return math.copysign(math.inf, distance) if is_endless else value
        else:
            drift = (point - inside.point) / (distance - inside.distance)
            inside = last
        distance += (distance - before.distance) * share
        if outside is None:
            growth = distance / inside.distance
            distance = inside.distance * (growth if 1 < growth < 5 else 5)
        elif (
            last is inside
            and outside.distance / inside.distance < 1.02
            and (outside.height > 1.2 * inside.height)
        ):
            # So steep a rise may only mean that the descent there lost its way.
            distance, outside = outside.distance, None
        elif (
            not 0
            < (distance - inside.distance) / (outside.distance - inside.distance)
            < 1
        ):
            distance = (inside.distance + outside.distance) / 2
            if abs(outside.distance / distance - 1) < 1e-7:
                break
    return inside.value if inside.distance else math.nan


def _drawn(
    surface: Surface,
    quantity: Derived,
    target: float,
    stiffness: float,
    starts: list[Array],
) -> tuple[Array, float]:
    """Return the best point at which the quantity is near a target, and its value."""

    def params(point: Array) -> Array:
        return surface.origin + surface.axes @ point

    def residuals(point: Array) -> Array:
        miss = target - quantity.value(params(point))
        return np.append(surface.residuals(point), stiffness * miss)

    def jacobian(point: Array) -> Array:
        slopes = stiffness * quantity.gradient(params(point)) @ surface.axes
        return np.vstack([surface.jacobian(point), slopes])

    def height(point: Array) -> float:
        return float(np.nan_to_num(np.square(residuals(point)).sum(), nan=np.inf))

    start = min((np.clip(each, *surface.limits) for each in starts), key=height)
    point = levenberg.descend(
        residuals, jacobian, start, surface.limits, 300, 1e-9
    ).point
    return point, quantity.value(params(point))
