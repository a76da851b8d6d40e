"""The mean squared error of a fit as a bowl, and a readable plane through it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.inference.influence import Points
from leastwise.inference.result import Fit, record_of
from leastwise.inference.surface import mse_root, response_spread
from leastwise.problem.misfit import Misfit
from leastwise.problem.usable_rows import Numbers
from leastwise.report.pictures.lettering import digits_to_tell, number, shortened
from leastwise.solve.jit import Array
from leastwise.tables.sampling import spread

#: A valley this many times longer than wide is too thin to read until straightened.
NARROW = 12
MOST_ROWS = 2_000


@dataclass(frozen=True)
class Bowl:
    """A step d from `best` raises the error from `least` by |root d|²."""

    names: tuple[str, ...]
    best: Array
    least: float
    root: Array
    #: The |root d| of a step that is plain to see: about the spread of the response.
    radius: float
    #: Where the error is no quadratic, its rise at each row of an array of steps.
    curved: Callable[[Array], Array] | None = None

    def rise(self, steps: Array) -> Array:
        """Return how much the error rises, for steps along the last axis."""
        if self.curved:
            return self.curved(steps.reshape(-1, len(self.best))).reshape(
                steps.shape[:-1]
            )
        return np.asarray(np.square(steps @ self.root.T).sum(axis=-1))

    @property
    def steepness(self) -> Array:
        """The |root d| of a step of 1 in each parameter."""
        return np.asarray(np.hypot.reduce(np.abs(self.root), axis=0))

    @property
    def spans(self) -> Array:
        """The step in each parameter alone that is plain to see."""
        return self.radius / self.steepness

    def place(self, name: str) -> int:
        """Return the position of a parameter, or say which there are."""
        if name not in self.names:
            raise LeastwiseError(
                f"{name!r} is not a parameter.{did_you_mean(str(name), self.names)} "
                f"Choose from {shortened(', '.join(self.names), 200)}."
            )
        return self.names.index(name)


def bowl_of(fit: Fit, points: Points | None = None) -> Bowl:
    """Return a fit's bowl, for which any but linear least squares needs `points`."""
    best, least = np.array(list(fit.params.values())), fit.mse
    with np.errstate(all="ignore"):
        root, curved = (
            _on_points(fit, points)
            if points and not record_of(fit).problem.is_quadratic
            else (mse_root(record_of(fit)), None)
        )
        size = float(np.abs(root * best).max())
        radius = response_spread(record_of(fit)) or size or 1.0
        bowl = Bowl(tuple(fit.params), best, least, root, radius, curved)
        usable = np.isfinite(bowl.spans).all() and bowl.spans.all()
    if not (usable and math.isfinite(least) and 1e-140 < radius < 1e140):
        raise LeastwiseError(
            "The squared errors of this fit lie outside what float64 can hold. "
            "Rescale the data to units nearer to 1."
        )
    return bowl


def _on_points(fit: Fit, points: Points) -> tuple[Array, Callable[[Array], Array]]:
    """Return the root of the error's curvature, and its rise, from some of the rows."""
    some = spread(len(points.rows), MOST_ROWS, 0)
    weights = np.ones(len(some)) if points.weights is None else points.weights[some]
    values: Any = {field: (own[some], None) for field, own in points.predictors.items()}
    numbers = Numbers(values, np.sqrt(weights / weights.sum()), len(some))
    # Only a part of the rows would have a minimum of its own, unless it has no noise.
    response = points.response if len(some) == fit.n_obs else points.fitted
    misfit, best = (
        Misfit(fit.model, numbers, response[some]),
        np.array([*fit.params.values()]),
    )
    slopes = misfit.jacobian(best)
    slopes = slopes if isinstance(slopes, np.ndarray) else slopes.toarray()

    @np.errstate(all="ignore")
    def rise(steps: Array) -> Array:
        errors = [
            np.square(misfit.residuals(best + step)).sum() for step in (0, *steps)
        ]
        return np.asarray(np.subtract(errors[1:], errors[0]))

    return np.linalg.qr(np.nan_to_num(slopes, posinf=0, neginf=0)).R, rise


@dataclass(frozen=True)
class Plane:
    """Two parameters p and q, the others held at their best, as p and q + shear·p."""

    bowl: Bowl
    across: int
    up: int
    shear: float
    #: A step (du, dv) in the plane has |root d| = |triangle (dv, du)|.
    triangle: Array
    #: How many times longer than wide the valley is, before any shear.
    narrowness: float

    @property
    def labels(self) -> tuple[str, str]:
        """The names of the two axes."""
        p, q = (shortened(self.bowl.names[at], 30) for at in (self.across, self.up))
        if not self.shear:
            return p, q
        amount = number(abs(self.shear), 15)
        return p, f"{q} {'+' if self.shear > 0 else '−'} {amount}·{p}"

    @property
    def centre(self) -> Array:
        """The coordinates of the minimum."""
        return self.locate(self.bowl.best)

    def locate(self, params: Array) -> Array:
        """Return the two coordinates of one set of parameters, or of each row."""
        p, q = params[..., self.across], params[..., self.up]
        return np.stack([p, q + self.shear * p], axis=-1)

    def radii(self, du: Array, dv: Array) -> Array:
        """Return the root of the error's excess, at steps from the minimum."""
        if self.bowl.curved:
            rises = self.rises(du, dv)
            return np.sqrt(np.fmax(np.fmin(rises, 9 * self.bowl.radius**2), 0))
        (a, b), (_, d) = self.triangle
        return np.asarray(np.hypot(a * dv + b * du, d * du))

    def rises(self, dp: Array, dq: Array) -> Array:
        """Return the error's excess at steps in the two parameters themselves."""
        steps = np.zeros((*dp.shape, len(self.bowl.best)))
        steps[..., self.across], steps[..., self.up] = dp, dq
        return self.bowl.rise(steps)

    def reach(self, radius: float) -> Array:
        """Return how far the contour at a radius reaches along each axis."""
        if self.bowl.curved:
            return np.asarray(1.4 * self.bowl.spans[[self.across, self.up]])
        (a, b), (_, d) = self.triangle
        return np.array([radius / abs(d), radius * math.hypot(b / d, 1) / abs(a)])

    def remark(self) -> str:
        """Say how the plane differs from the whole landscape, if it does."""
        held = "The other parameters are held at their best." * (
            len(self.bowl.best) > 2
        )
        narrow = (
            f"The valley is {number(self.narrowness, 2)} times longer than wide, so it "
            f"is straightened by plotting {self.labels[1]}. "
        )
        return (narrow * bool(self.shear) + held).strip()


def weightiest(bowl: Bowl) -> list[str] | None:
    """Return the two parameters whose absence would raise the error most."""
    order = np.argsort(-np.abs(bowl.best) * bowl.steepness, kind="stable")
    return [bowl.names[at] for at in sorted(order[:2])] if len(order) > 1 else None


def plane_of(bowl: Bowl, pair: Sequence[str] | None) -> Plane | None:
    """Return the plane of a pair, by default the first two; None if there is one."""
    if pair is None and len(bowl.names) == 1:
        return None
    chosen = bowl.names[:2] if pair is None else pair
    if isinstance(chosen, str) or len(chosen) != 2 or chosen[0] == chosen[1]:
        raise LeastwiseError(
            f"The pair must be two different parameters, not {pair!r}. Choose from "
            f"{shortened(', '.join(bowl.names), 200)}."
        )
    across, up = map(bowl.place, chosen)
    sizes = bowl.steepness[[up, across]]
    triangle = np.linalg.qr(bowl.root[:, [up, across]] / sizes).R
    cosine, sine = abs(triangle[0, 1]), max(abs(triangle[1, 1]), 1e-16)
    triangle[1, 1] = sine
    triangle *= sizes
    narrowness, shear = (1 + cosine) / sine, 0.0
    if narrowness > NARROW and not bowl.curved:
        # Any shear near the floor's slope will do, so take one that is short to write.
        slope = triangle[0, 1] / triangle[0, 0]
        shear = float(f"{slope:.{min(digits_to_tell(slope, slope * sine), 15)}g}")
        triangle[0, 1] -= shear * triangle[0, 0]
    return Plane(bowl, across, up, shear, triangle, narrowness)
