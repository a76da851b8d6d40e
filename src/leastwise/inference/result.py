"""The record of a fit. Nothing is computed until it is asked for."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.inference import curve, influence, predict, statistics, surface
from leastwise.inference.covariance import Estimates
from leastwise.inference.record import Adjustment
from leastwise.inference.variation import Variation, rescaled, variation_of
from leastwise.models.model import Model
from leastwise.problem.arguments import Problem
from leastwise.problem.design import Design
from leastwise.solve.jit import Array
from leastwise.solve.solution import Solution

if TYPE_CHECKING:
    from leastwise.inference.diagnostics import Remark
    from leastwise.storage import PathLike


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A model with the parameters that fit its data best, and how sure they are.

    A statistic that cannot be estimated is nan, and `notes` says why. Methods with
    `data=` read the fitted rows again and refuse them if they have changed. A loaded
    fit has no rows, so pass it a table, a path or `(x, y)`.
    """

    params: Mapping[str, float]
    problem: Problem
    #: The linear problem that was solved, or the model's tangent at `params`.
    design: Design
    solution: Solution
    adjustment: Adjustment | None = None

    @property
    def model(self) -> Model:
        """The model that was fitted."""
        return self.problem.model

    @property
    def loss(self) -> str:
        """What was minimised: "squares" or "huber"."""
        return "squares" if self.adjustment is None else self.adjustment.loss

    @property
    def n_obs(self) -> int:
        """The number of rows that were fitted."""
        return self.solution.moments.n_obs

    @property
    def n_dropped(self) -> int:
        """The number of rows left out for a missing value."""
        return self.solution.moments.n_dropped

    @property
    def dof(self) -> int:
        """The residual degrees of freedom."""
        return self.n_obs - len(self.params)

    @property
    def has_sigma(self) -> bool:
        """Whether the errors' standard deviations were given, not estimated."""
        weighting = self.problem.rows.weighting
        return weighting is not None and weighting.kind == "sigma"

    # In the solution's own units, which keep clear of overflow.

    @cached_property
    def variation(self) -> Variation:
        """The sums of squares."""
        return variation_of(self.solution, self.adjustment)

    @property
    def residual_scale(self) -> float:
        """The residual standard deviation."""
        return math.sqrt(self.variation.rss / self.dof) if self.dof else math.nan

    @property
    def error_scale(self) -> float:
        """The standard deviation that standard errors and intervals assume."""
        if self.adjustment and self.adjustment.scale is not None:
            return rescaled(self.adjustment.scale, -self.solution.exponent)
        if self.has_sigma:
            return rescaled(1.0, -self.solution.exponent)
        return self.residual_scale

    @cached_property
    def factor(self) -> Array:
        """F, such that the covariance is F F' times the square of `error_scale`."""
        design = self.design
        return self.solution.factor[design.slots] / design.multipliers[:, None]

    # The parameters.

    @cached_property
    def estimates(self) -> Estimates:
        """The parameters with their usual standard errors."""
        sizes = np.hypot.reduce(np.abs(self.factor), axis=1).tolist()
        errors = [size * self.error_scale for size in sizes]
        known = self.has_sigma and self.loss == "squares"
        return self._estimates(errors, math.inf if known else self.dof)

    def hc3(self, data: Any = None) -> Estimates:
        """Return standard errors, tests and intervals that allow for uneven noise."""
        if self.loss != "squares":
            raise LeastwiseError(
                "HC3 standard errors are for least squares. Use this fit's own, or "
                "fit again without a Huber loss."
            )
        return self._estimates(influence.hc3_stderr(self, data).tolist(), self.dof)

    def _estimates(self, errors: list[float], dof: float) -> Estimates:
        return Estimates(self.params, dict(zip(self.params, errors, strict=True)), dof)

    @property
    def stderr(self) -> Mapping[str, float]:
        """The standard error of each parameter."""
        return self.estimates.stderr

    @property
    def t_values(self) -> Mapping[str, float]:
        """Each parameter over its standard error."""
        return self.estimates.t_values

    @property
    def p_values(self) -> Mapping[str, float]:
        """The two-sided p value of each parameter being 0."""
        return self.estimates.p_values

    def conf_int(self, level: float = 0.95) -> Mapping[str, tuple[float, float]]:
        """Return the low and high end of each parameter's confidence interval."""
        return self.estimates.conf_int(level)

    @property
    def covariance(self) -> Array:
        """The covariance matrix of the parameters, in the order of `params`."""
        with np.errstate(all="ignore"):
            root = self.factor * self.error_scale
            return root @ root.T

    # The fit as a whole.

    @property
    def mse(self) -> float:
        """The mean squared error; with weights, the weighted mean."""
        return surface.mean_square(self.solution, math.sqrt(self.variation.rss))

    def mse_at(self, params: Any, data: Any = None) -> float:
        """Return the mean squared error of hand-picked parameters; others stay put."""
        return surface.mse_at(self, params, data)

    @property
    def mse_root(self) -> Array:
        """R, such that a step d from a linear fit's `params` adds |R d|² to `mse`."""
        return surface.mse_root(self)

    @property
    def residual_sd(self) -> float:
        """The estimated standard deviation of an error of weight 1."""
        return rescaled(self.residual_scale, self.solution.exponent)

    @property
    def r_squared(self) -> float:
        """The share of the response's variation that the model explains."""
        return self.variation.explained

    @property
    def adjusted_r_squared(self) -> float:
        """R², less what as many useless parameters would have explained."""
        _, _, unexplained, centred = self.variation
        total_dof = self.n_obs - centred
        return statistics.adjusted_r_squared(unexplained, total_dof, self.dof)

    @property
    def model_dof(self) -> int:
        """The number of parameters besides an intercept."""
        return len(self.params) - self.variation.centred

    @property
    def f_statistic(self) -> float:
        """F for all parameters but the intercept being 0; linear least squares only."""
        if self.adjustment is not None or math.isnan(self.r_squared):
            return math.nan
        rss, explained, unexplained, _ = self.variation
        squares = explained * rss / unexplained if rss else self.solution.tss
        variance = self.error_scale * self.error_scale
        return statistics.f_statistic(squares, self.model_dof, variance)

    @property
    def f_p_value(self) -> float:
        """The p value of `f_statistic`."""
        dof = self.estimates.dof
        return statistics.f_p_value(self.f_statistic, self.model_dof, dof)

    @property
    def chi_square(self) -> float:
        """The sum of squares of residual / sigma; nan unless sigma was given."""
        squares = rescaled(self.variation.rss, 2 * self.solution.exponent)
        return squares if self.has_sigma else math.nan

    @property
    def reduced_chi_square(self) -> float:
        """Chi-square per degree of freedom: near 1 if model and sigma are right."""
        return self.chi_square / self.dof if self.dof else math.nan

    @property
    def log_likelihood(self) -> float:
        """The log-likelihood under Gaussian errors; nan for a Huber fit."""
        rss, log_weight = self.variation.rss, self.solution.moments.log_weight
        if self.loss != "squares" or not (self.dof or self.has_sigma):
            return math.nan
        if self.has_sigma:
            squares = self.chi_square
            return statistics.known_log_likelihood(squares, self.n_obs, log_weight)
        unit = self.solution.exponent * math.log(4)
        log_rss = math.log(rss) + unit if rss else -math.inf
        return statistics.log_likelihood(log_rss, self.n_obs, log_weight)

    @property
    def aic(self) -> float:
        """Akaike's information criterion; lower is better."""
        return statistics.aic(self.log_likelihood, len(self.params))

    @property
    def bic(self) -> float:
        """The Bayesian information criterion; lower is better."""
        return statistics.bic(self.log_likelihood, len(self.params), self.n_obs)

    # New rows.

    def predict(self, new: Any) -> Any:
        """Return the model's left side at each new row; a float for a single value."""
        return predict.predict(self, new)

    def predict_interval(
        self, new: Any, level: float = 0.95, *, weights: Any = None, sigma: Any = None
    ) -> tuple[Any, Any]:
        """Return `low, high`, between which a new observation at each row will lie.

        In a weighted fit, a new row has the `weights` or `sigma` given here, else
        those in its column of the same name, else the data's geometric mean.
        """
        return predict.interval(self, new, level, {"weights": weights, "sigma": sigma})

    def confidence_interval(self, new: Any, level: float = 0.95) -> tuple[Any, Any]:
        """Return `low, high`, between which the true curve lies at each row."""
        return predict.interval(self, new, level, None)

    def band(self, predictors: Mapping[str, Any], level: float = 0.95) -> curve.Band:
        """Return the curve and both intervals, at predictors like those of `points`."""
        return curve.band(self, predictors, level)

    # The rows that were fitted: one value for each of the `n_obs`.

    def fitted(self, data: Any = None) -> Array:
        """Return the model's value at each row."""
        return influence.each_row(self, data, influence.fitted_values)

    def residuals(self, data: Any = None) -> Array:
        """Return the response less the fitted value, unweighted, at each row."""
        return influence.each_row(self, data, curve.residuals_of)

    def leverage(self, data: Any = None) -> Array:
        """Return how much each row decides its own fitted value, from 0 to 1."""
        return influence.each_row(self, data, influence.leverage)

    def cooks_distance(self, data: Any = None) -> Array:
        """Return how far leaving out each row would move the fit; above 1 is far."""
        return influence.each_row(self, data, influence.cooks_distance)

    def points(self, data: Any = None, most: int | None = None) -> influence.Points:
        """Return the rows as arrays: all, or about `most` spread over the table."""
        return influence.points(self, data, most)

    # In words, pictures and files.

    @cached_property
    def remarks(self) -> tuple["Remark", ...]:
        """Sentences on residuals that curve, fan out or hinge on one point."""
        from leastwise.inference.diagnostics import remarks_on

        return remarks_on(self)

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on what was assumed or left out, and why any statistic is nan."""
        from leastwise.inference.notes import notes_on

        return notes_on(self)

    def summary(self, level: float = 0.95, *, hc3: bool = False) -> str:
        """Return the equation, parameters, statistics, remarks and notes as text."""
        from leastwise.report.fit_text import fit_text

        return fit_text(self, level, hc3)

    def to_dict(self, level: float = 0.95, *, hc3: bool = False) -> dict[str, Any]:
        """Return all that the summary says as plain values, under these names."""
        from leastwise.report.fit_document import fit_document

        return fit_document(self, level, hc3)

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw the points, curve, bands and residuals; return the figure.

        Options: `errors="lines"` or `"squares"`, the bands' `level`, and `data`.
        """
        from leastwise.report.export import figure

        return figure(self, ax=ax, **options)

    def plot_landscape(self, ax: Any = None, *, pair: Any = None) -> Any:
        """Draw the error along each parameter, and over a `pair` of their names."""
        from leastwise.report.export import figure
        from leastwise.report.pictures.landscape import landscape_picture

        return figure(landscape_picture(self, pair), ax=ax)

    def animate(self, path: "PathLike | None" = None, **options: Any) -> Any:
        """Return a GIF that sweeps a `parameter`, by default each in turn."""
        from leastwise.report.pictures.animation import animate_sweep

        return animate_sweep(self, path, **options)

    def save(self, path: "PathLike") -> None:
        """Write the fit, without its rows, as JSON that `lw.load` reads back."""
        from leastwise.inference.saved.document import save_fit

        save_fit(self, path)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from leastwise.report.fit_text import fit_html

        return fit_html(self)
