"""Gradient descent: as a solver that needs no settings, and as a recorded run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from leastwise.errors import LeastwiseError
from leastwise.fitting.linear import fit_linear
from leastwise.inference.result import Fit, record_of
from leastwise.inference.surface import mse_root
from leastwise.problem.arguments import Problem, pose
from leastwise.problem.design import design_of
from leastwise.solve import gradient
from leastwise.solve.jit import Array
lazy from leastwise.report.descent_summary import descent_summary
lazy from leastwise.report.export import figure
lazy from leastwise.report.pictures.animation import animate_descent
lazy from leastwise.report.pictures.descent import three_rates
lazy from leastwise.report.summary import Summary

Status = Literal["converged", "too slow", "diverged"]

TOLERANCE = 1e-6
EPOCHS = 10_000
#: The most numbers that a recorded path may hold: epochs times parameters.
MAX_PATH = 50_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Descent:
    """A run of gradient descent from zero, judged against the exact answer."""

    #: The parameters at each epoch, the start first. A diverging run ends before it
    #: overflows.
    path: Array
    #: The mean squared error at each row of `path`.
    loss: Array
    #: None if the problem was scaled and each step chosen automatically.
    learning_rate: float | None
    exact: Fit

    @property
    def params(self) -> Mapping[str, float]:
        """Where the run ended."""
        return dict(zip(self.exact.params, self.path[-1].tolist(), strict=True))

    @property
    def epochs(self) -> int:
        """The number of steps taken."""
        return len(self.path) - 1

    @property
    def mse(self) -> float:
        """The mean squared error where the run ended."""
        return float(self.loss[-1])

    @cached_property
    def distance(self) -> float:
        """The largest relative error of a parameter, against the exact answer."""
        return float(
            np.max(np.abs(self.path[-1] - _best(self.exact)) / _sizes(self.exact))
        )

    @cached_property
    def largest_stable_rate(self) -> float:
        """The learning rate above which the textbook update diverges on these data."""
        hessian = _derivatives(self.exact)[0]
        if not np.isfinite(hessian).all():
            return 0.0
        steepest = float(np.linalg.eigvalsh(hessian)[-1])
        return 2 / steepest if steepest else math.inf

    @property
    def status(self) -> Status:
        """Whether the run "converged", was "too slow" or "diverged".

        It converged if every parameter is within 1e-6 of the exact one, relatively.
        Otherwise it diverged if the rate is unstable, and was too slow if not.
        """
        if self.distance <= TOLERANCE:
            return "converged"
        rate = self.learning_rate
        unstable = rate is not None and rate >= self.largest_stable_rate
        return "diverged" if unstable else "too slow"

    @property
    def _flattest(self) -> float:
        """The least curvature of the error, in any direction of the raw parameters."""
        record = record_of(self.exact)
        with np.errstate(all="ignore"):
            length = np.linalg.norm(record.covariance.factor, 2)
            widest = np.ldexp(length, record.variation.response_exponent)
            return float(2 / (record.variation.total_weight * widest**2))

    @property
    def elongation(self) -> float:
        """How many times longer than wide the raw error's valley is."""
        with np.errstate(all="ignore"):
            return float(
                np.sqrt(2 / (np.float64(self.largest_stable_rate) * self._flattest))
            )

    def epochs_needed(self, learning_rate: float) -> float:
        """Estimate how many epochs the textbook update needs at a stable rate."""
        with np.errstate(all="ignore"):
            # The flattest direction is the last to settle.
            flattest = np.float64(self._flattest)
            steepest = 2 / np.float64(self.largest_stable_rate)
            pace = min(learning_rate * flattest, 2 - learning_rate * steepest, 0.999)
            return float(np.log(TOLERANCE) / np.log1p(-pace)) if pace > 0 else math.inf

    def at_rate(
        self, learning_rate: float | None, epochs: int | None = None
    ) -> Descent:
        """Return another run on the same data, which are not read again."""
        return run_descent(self.exact, learning_rate, epochs)

    def to_dict(self) -> dict[str, Any]:
        """Return the run as plain values."""
        return self._summary().to_dict()

    def summary(self) -> str:
        """Say what happened, and what would do better."""
        return self._summary().text()

    def _summary(self) -> Summary:
        return descent_summary(self)

    def _repr_html_(self) -> str:
        return self._summary().html()

    def __repr__(self) -> str:
        return self.summary()

    def plot(self, ax: Axes | None = None, **options: Any) -> Figure:
        """Draw the loss by epoch, and the path on the contours of the error.

        The contours are over a `pair` of parameters, or the two that matter most.
        """
        return figure(self, ax=ax, **options)

    def plot_rates(self, ax: Axes | None = None, **options: Any) -> Figure:
        """Compare learning rates that are too small, right and too large.

        They follow from the largest stable rate. On badly scaled data no fixed rate
        converges, and the middle run is titled "near the limit, yet slow".
        """
        return figure(three_rates(self), ax=ax, **options)

    def animate(self, path: Any = None, **options: Any) -> Any:
        """Return a GIF of the curve settling beside its path; with a path, write it.

        Its `frames`, 48 by default, are spaced so that the motion is even, and may show
        parts of a step. A diverging run is followed until it leaves the picture.
        """
        return animate_descent(self, path, **options)


@dataclass(frozen=True)
class GradientDescent:
    """A solver for `fit` that reaches the exact answer to 1e-6, or raises.

    By default it scales the problem and chooses each step. A `learning_rate` asks for
    the textbook update on the raw data instead.
    """

    learning_rate: float | None = None
    epochs: int | None = None

    def solve(self, problem: Problem) -> Fit:
        """Fit a problem by descent."""
        run = run_descent(_exact_fit(problem), self.learning_rate, self.epochs)
        if run.status != "converged":
            remedy = "Leave out solver= to get the exact answer"
            if self.learning_rate is not None:
                remedy = (
                    f"The largest stable rate is {run.largest_stable_rate:.3g}. Leave "
                    "out learning_rate to have the steps chosen"
                )
            happened = "diverged" if run.status == "diverged" else "did not converge"
            raise LeastwiseError(
                f"Gradient descent {happened}: after {run.epochs:,} epochs a parameter "
                f"is off by {run.distance:.1g} of its size. {remedy}."
            )
        record = record_of(run.exact)
        record.curve = replace(record.curve, params=run.params)
        return Fit(run.params, record)


def descend(
    x: Any,
    y: Any = None,
    model: str | None = None,
    *,
    learning_rate: float | None = None,
    epochs: int | None = None,
    weights: Any = None,
    sigma: Any = None,
) -> Descent:
    """Run gradient descent from zero and record it, whatever happens.

    The data and model are as for `fit`. With a `learning_rate`, each of `epochs`
    (10,000 by default) is p = p - learning_rate * dMSE/dp on the raw data. Without
    one, the problem is scaled, each step is chosen, and the run stops once its own
    gradient is no more than rounding. The exact answer only judges the run.

    The model must be linear in its parameters, and epochs times parameters may not
    exceed 50 million.
    """
    _check_settings(learning_rate, epochs, 1)
    exact = _exact_fit(pose(x, y, model, weights, sigma))
    return run_descent(exact, learning_rate, epochs)


def run_descent(exact: Fit, rate: float | None, epochs: int | None) -> Descent:
    """Descend on the sums that an exact fit holds."""
    _check_settings(rate, epochs, len(exact.params))
    epochs = EPOCHS if epochs is None else int(epochs)
    if rate is None:
        design = design_of(exact.model)
        steps = islice(gradient.conjugate_steps(record_of(exact).sums), epochs)
        each = (step[design.slots] / design.multipliers for step in steps)
        path = np.array([np.zeros(len(design.slots)), *each])
    else:
        path = gradient.textbook_path(*_derivatives(exact), float(rate), epochs)
    with np.errstate(all="ignore"):
        excess = (path - _best(exact)) @ mse_root(record_of(exact)).T
        loss = exact.mse + np.square(excess).sum(axis=1)
    finite = np.isfinite(path).all(axis=1) & (np.isfinite(loss) | ~np.isfinite(loss[0]))
    end = len(path) if finite.all() else int(np.argmin(finite))
    return Descent(path[:end], loss[:end], None if rate is None else float(rate), exact)


def _exact_fit(problem: Problem) -> Fit:
    if problem.model.terms is None:
        raise LeastwiseError(
            "Gradient descent here needs a model that is linear in its parameters, "
            f"which {problem.model.text} is not. Use fit with its default solver."
        )
    return fit_linear(problem)


def _check_settings(rate: Any, epochs: Any, n_params: int) -> None:
    if rate is not None and not (isinstance(rate, Real) and 0 < float(rate) < math.inf):
        raise LeastwiseError(
            f"The learning rate must be a number above 0, not {rate!r}. Leave it out "
            "to have the steps chosen."
        )
    most = MAX_PATH // n_params
    whole = isinstance(epochs, Integral) or (
        isinstance(epochs, float) and epochs.is_integer()
    )
    if epochs is not None and not (whole and 0 <= epochs <= most):
        raise LeastwiseError(
            f"epochs must be a whole number from 0 to {most:,}, not {epochs!r}, since "
            "every epoch is recorded."
        )


def _derivatives(exact: Fit) -> tuple[Array, Array]:
    """Return H and g, such that dMSE/dp = H p - g."""
    products = gradient.raw_mean_products(record_of(exact).sums)
    design = design_of(exact.model)
    slots, by = design.slots, design.multipliers
    with np.errstate(all="ignore"):
        hessian = 2 * products[np.ix_(slots, slots)] * np.outer(by, by)
        return hessian, 2 * products[slots, -1] * by


def _best(exact: Fit) -> Array:
    return np.array(list(exact.params.values()))


def _sizes(exact: Fit) -> Array:
    """Return what each parameter's error is relative to.

    That is its own size, unless it is so near zero that it barely affects the fit.
    """
    sums, factor = record_of(exact).sums, record_of(exact).covariance.factor
    reach = sums.norms[-1] or math.sqrt(sums.total_weight)
    negligible = 1e-6 * reach * np.hypot.reduce(np.abs(factor), axis=1)
    sizes: Array = np.maximum(np.abs(_best(exact)), negligible)
    return sizes
