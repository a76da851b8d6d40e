"""`Fit`: the result as its user sees it. Nothing is computed until it is asked for."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from leastwise.errors import LeastwiseWarning
from leastwise.inference import (
    confidence,
    influence,
    prediction,
    sandwich,
    statistics,
    surface,
    whole_fit,
)
from leastwise.inference.record import Record, Remark
from leastwise.models.model import Model
from leastwise.solve.jit import Array
lazy from leastwise.inference.inversion import invert
lazy from leastwise.inference.notes import notes_on
lazy from leastwise.inference.questions import Estimate, WaldTest, derive, wald_test
lazy from leastwise.inference.remarks import remarks_on
lazy from leastwise.inference.saved.document import save_fit
lazy from leastwise.report.export import figure
lazy from leastwise.report.fit_summary import fit_frame, fit_summary
lazy from leastwise.report.pictures.animation import animate_sweep
lazy from leastwise.report.pictures.landscape import landscape_picture
lazy from leastwise.report.summary import Summary
lazy from leastwise.storage import PathLike


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A model with the parameters that fit its data best, and how sure they are.

    A statistic that cannot be estimated is nan, and `notes` says why. Methods with
    `data=` read the fitted rows again and refuse them if they have changed. A loaded
    fit has no rows, so pass it a table, a path or `(x, y)`.
    """

    params: Mapping[str, float]
    _record: Record

    @property
    def model(self) -> Model:
        """The model that was fitted; its `text` is the equation or the formula."""
        return self._record.problem.model

    @property
    def loss(self) -> str:
        """What was minimised: "squares" or "huber"."""
        return self._record.problem.loss.name

    @property
    def n_obs(self) -> int:
        """The number of rows that were fitted."""
        return int(self._record.sums.n_obs)

    @property
    def n_dropped(self) -> int:
        """The number of rows left out for a missing value."""
        return int(self._record.sums.n_dropped)

    @property
    def dof(self) -> int:
        """The residual degrees of freedom."""
        return int(self._record.variation.dof)

    # The parameters.

    @cached_property
    def stderr(self) -> Mapping[str, float]:
        """The standard error of each parameter."""
        return self._by_name(self._record.param_covariance.standard_errors)

    @property
    def t_values(self) -> Mapping[str, float]:
        """Each parameter over its standard error."""
        t = {n: statistics.ratio(p, self.stderr[n]) for n, p in self.params.items()}
        return t | dict.fromkeys(self._record.problem.constraints.fixed, float("nan"))

    @property
    def p_values(self) -> Mapping[str, float]:
        """The two-sided p value of each parameter being 0."""
        t, dof = list(self.t_values.values()), self._record.covariance.dof
        return self._by_name(statistics.t_p_value(t, dof))

    def conf_int(
        self, level: float = 0.95, *, method: str = "profile"
    ) -> Mapping[str, tuple[float, float]]:
        """Return the low and high end of each parameter's confidence interval.

        For a nonlinear model it follows the likelihood, and an end that the data do
        not bound is infinite. `method="tangent"` gives the symmetric interval.
        """
        ends, _, why = confidence.of_parameters(self._record, level, method)
        if why:
            warnings.warn(why, LeastwiseWarning, stacklevel=2)
        return dict(ends)

    @property
    def covariance(self) -> Array:
        """The covariance matrix of the parameters, in the order of `params`."""
        return self._record.param_covariance.matrix

    def hc3(self, data: Any = None) -> Fit:
        """Return the fit with errors, tests and intervals that allow uneven noise."""
        return Fit(self.params, sandwich.hc3(self._record, data))

    def hac(self, lags: int | None = None, data: Any = None) -> Fit:
        """Return the fit with Newey-West errors, for autocorrelated noise."""
        return Fit(self.params, sandwich.hac(self._record, lags, data))

    def clustered(self, groups: Any, data: Any = None) -> Fit:
        """Return the fit with errors for noise that rows of one group share.

        `groups` is a column's name, or a label for each row of the table.
        """
        return Fit(self.params, sandwich.clustered(self._record, groups, data))

    def derive(self, expression: str) -> Estimate:
        """Return a function of the parameters, such as "log(2)/k", with its error."""
        return derive(self._record, expression)

    def test(self, *claims: str) -> WaldTest:
        """Test whether claims such as "a = b" and "c = 0" can hold together."""
        return wald_test(self._record, claims)

    def inverse(
        self,
        y: float,
        replicates: int | None = 1,
        *,
        at: Mapping[str, Any] | None = None,
        between: tuple[float, float] | None = None,
        weights: float | None = None,
        sigma: float | None = None,
    ) -> Estimate:
        """Return the x at which the model's left side is y.

        `y` is the mean of `replicates` new readings, or with None is exact. `at` gives
        any other predictors, and `between` chooses among several answers. `weights`
        or `sigma` is that of one reading, where the fit cannot work it out.
        """
        amounts = {"weights": weights, "sigma": sigma}
        return invert(self._record, y, replicates, at, between, amounts)

    def _by_name(self, values: Array) -> dict[str, float]:
        return dict(zip(self.params, values.tolist(), strict=True))

    # The fit as a whole.

    @property
    def mse(self) -> float:
        """The mean squared error; with weights, the weighted mean."""
        return float(self._record.variation.mse)

    def mse_at(self, params: Any, data: Any = None) -> float:
        """Return the mean squared error of hand-picked parameters; others stay put."""
        return surface.mse_at(self._record, params, data)

    @property
    def residual_sd(self) -> float:
        """The estimated standard deviation of an error of weight 1."""
        return float(self._record.variation.residual_sd)

    @property
    def r_squared(self) -> float:
        """The share of the response's variation that the model explains."""
        return float(self._record.variation.r_squared)

    @property
    def adjusted_r_squared(self) -> float:
        """R², less what as many useless parameters would have explained."""
        return float(self._record.variation.adjusted_r_squared)

    @property
    def f_statistic(self) -> float:
        """F for all parameters but the intercept being 0; linear least squares only."""
        return whole_fit.f_statistic(self._record)

    @property
    def f_p_value(self) -> float:
        """The p value of `f_statistic`."""
        above, below = whole_fit.model_dof(self._record), self._record.covariance.dof
        return statistics.f_p_value(self.f_statistic, above, below)

    @property
    def chi_square(self) -> float:
        """The sum of squares of residual / sigma; nan unless sigma was given."""
        return float(self._record.variation.chi_square)

    @property
    def reduced_chi_square(self) -> float:
        """Chi-square per degree of freedom: near 1 if model and sigma are right."""
        return float(self._record.variation.reduced_chi_square)

    @property
    def log_likelihood(self) -> float:
        """The log-likelihood under Gaussian errors; nan for a Huber fit."""
        return whole_fit.log_likelihood(self._record)

    @property
    def aic(self) -> float:
        """Akaike's information criterion; lower is better."""
        return statistics.aic(self.log_likelihood, self._record.variation.n_params)

    @property
    def bic(self) -> float:
        """The Bayesian information criterion; lower is better."""
        count = self._record.variation.n_params
        return statistics.bic(self.log_likelihood, count, self.n_obs)

    # New rows.

    def predict(self, new: Any) -> Any:
        """Return the model's left side at each new row; a float for a single value.

        A row outside the range of the data draws a `LeastwiseWarning`.
        """
        return prediction.predict(self._record, new)

    def predict_interval(
        self, new: Any, level: float = 0.95, *, weights: Any = None, sigma: Any = None
    ) -> tuple[Any, Any]:
        """Return `low, high`, between which a new observation at each row will lie.

        In a weighted fit, a new row has the `weights` or `sigma` given here, else
        those in its column of the same name. It needs one, unless all rows had the
        same.
        """
        return prediction.interval(
            self._record, new, level, {"weights": weights, "sigma": sigma}
        )

    def confidence_interval(self, new: Any, level: float = 0.95) -> tuple[Any, Any]:
        """Return `low, high`, between which the true curve lies at each row."""
        return prediction.interval(self._record, new, level, None)

    # The rows that were fitted: one value for each of the `n_obs`.

    def fitted(self, data: Any = None, *, aligned: bool = False) -> Any:
        """Return the model's value at each fitted row.

        If rows of pandas data were left out, it is a Series on the others' index.
        With `aligned`, every row of the table has a value: nan if it was not fitted.
        """
        return influence.in_place(self._record, data, influence.fitted_values, aligned)

    def residuals(self, data: Any = None, *, aligned: bool = False) -> Any:
        """Return the response less the fitted value, laid out as `fitted` is."""
        return influence.in_place(self._record, data, influence.residuals, aligned)

    def leverage(self, data: Any = None) -> Array:
        """Return how much each row decides its own fitted value, from 0 to 1."""
        return influence.each_row(self._record, data, influence.leverage)

    def cooks_distance(self, data: Any = None) -> Array:
        """Return how far leaving out each row would move the fit; above 1 is far."""
        return influence.each_row(self._record, data, influence.cooks_distance)

    def points(self, data: Any = None, most: int | None = None) -> influence.Points:
        """Return the rows as arrays: all, or about `most` spread over the table."""
        return influence.points(self._record, data, most)

    # In words, pictures and files.

    @cached_property
    def remarks(self) -> tuple[Remark, ...]:
        """Sentences on residuals that curve, fan out, drift or hinge on one point."""
        return remarks_on(self._record)

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on what was assumed or left out, and why any statistic is nan."""
        return notes_on(self._record)

    def summary(self, level: float = 0.95, *, hc3: bool = False) -> str:
        """Return the equation, parameters, statistics, remarks and notes as text."""
        return self._summary(level, hc3).text()

    def to_dict(self, level: float = 0.95, *, hc3: bool = False) -> dict[str, Any]:
        """Return all that the summary says as plain values, under these names."""
        return self._summary(level, hc3).to_dict()

    def to_frame(self, level: float = 0.95) -> Any:
        """Return the table of parameters, in the dataframe library of the data."""
        return fit_frame(self, level)

    def _summary(self, level: float = 0.95, hc3: bool = False) -> Summary:
        return fit_summary(self.hc3() if hc3 else self, level)

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw the points, curve, bands and residuals; return the figure.

        Options: `errors="lines"` or `"squares"`, the bands' `level`, `data`,
        `xscale` and `yscale` ("linear" or "log"), and `to`, an x to carry the curve to.

        At most 300 errors are drawn, error bars for up to 1,000 rows, and curves for up
        to 60 levels. With weights or sigma the residuals are weighted, and there is a
        prediction band only if the weight is even or an expression.

        Over 5,000 rows are drawn as a density, shaded by the logarithm of the count so
        that a lone row still shows. Over a million rows, or fewer with over ten terms,
        an even sample and the most extreme rows are drawn; the subtitle counts them.
        """
        return figure(self, ax=ax, **options)

    def plot_landscape(
        self, ax: Any = None, *, pair: Any = None, data: Any = None
    ) -> Any:
        """Draw the error along each parameter, and over a `pair` of their names.

        The other parameters are held at their best. A linear fit needs no rows for
        this, and a nonlinear one uses up to 2,000. Huber and `sigma_x` fits have none.

        When x lies far from zero, as years do, the valley is a thin diagonal line. If
        it is over 12 times longer than wide, the vertical axis follows its floor and
        the subtitle says so: `b + 2,010·m`, the line's height in 2010, replaces `b`.
        """
        return figure(landscape_picture(self, pair, data), ax=ax)

    def animate(self, path: PathLike | None = None, **options: Any) -> Any:
        """Return a GIF that sweeps a `parameter`, or else the first three in turn."""
        return animate_sweep(self, path, **options)

    def save(self, path: PathLike) -> None:
        """Write the fit, without its rows, as JSON that `lw.load` reads back."""
        save_fit(self.params, self._record, self.remarks, path)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return self._summary().html()


def record_of(fit: Fit) -> Record:
    """Return what stands behind a fit, for the reports and pictures of it."""
    return fit._record
