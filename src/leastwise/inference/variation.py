"""The sums of squares of a fit, and each statistic that follows from them.

Every field may be an array with an entry for each group, so one fit and `by=` share
these definitions. Sums of squares stay in a scaled unit, in which none can overflow.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from leastwise.solve.features import SCALE
from leastwise.solve.jit import Array
from leastwise.solve.sums import Sums, binary_exponents


def _statistic(compute: Callable[[Any], Any]) -> Any:
    """Make a property that is nan or infinite, in silence, where it is undefined."""
    return property(np.errstate(all="ignore")(compute), doc=compute.__doc__)


class Variation(NamedTuple):
    """How much of the response's variation a fit explains, and how much it leaves."""

    rss: Any
    explained: Any
    #: About the mean if `centred`, and otherwise about zero; 0 or nan if there is none.
    total: Any
    centred: Any
    n_obs: Any
    n_params: Any
    total_weight: Any
    #: The response was scaled by 2 to this power, and the roots of the weights by that.
    response_exponent: Any
    weight_exponent: Any
    #: Whether the errors' standard deviations were given, not estimated.
    has_sigma: bool

    @property
    def dof(self) -> Any:
        """The residual degrees of freedom."""
        return self.n_obs - self.n_params

    @property
    def exponent(self) -> Any:
        """The binary exponent of the unit in which weighted residuals are held."""
        return -self.response_exponent - self.weight_exponent

    @_statistic
    def r_squared(self) -> Any:
        """The share of the variation that is explained."""
        return self.explained / np.where(self.total > 0, self.total, np.nan)

    @_statistic
    def unexplained(self) -> Any:
        """1 - R², without the cancellation."""
        return self.rss / np.where(self.total > 0, self.total, np.nan)

    @_statistic
    def adjusted_r_squared(self) -> Any:
        """R² with each sum of squares divided by its degrees of freedom."""
        return 1 - self.unexplained * (self.n_obs - self.centred) / self._freedom

    @_statistic
    def residual_scale(self) -> Any:
        """The residual standard deviation, in the scaled unit."""
        return np.sqrt(self.rss / self._freedom)

    @_statistic
    def error_scale(self) -> Any:
        """The standard deviation that least squares' standard errors assume, scaled."""
        return np.ldexp(1.0, -self.exponent) if self.has_sigma else self.residual_scale

    @_statistic
    def residual_sd(self) -> Any:
        """The estimated standard deviation of an error of weight 1."""
        return np.ldexp(self.residual_scale, self.exponent)

    @_statistic
    def mse(self) -> Any:
        """The mean squared error; with weights, the weighted mean."""
        return self.mean_square(np.sqrt(self.rss))

    @_statistic
    def chi_square(self) -> Any:
        """The sum of squares of residual / sigma; nan unless sigma was given."""
        return np.ldexp(self.rss, 2 * self.exponent) * (1 if self.has_sigma else np.nan)

    @_statistic
    def reduced_chi_square(self) -> Any:
        """Chi-square per degree of freedom."""
        return self.chi_square / self._freedom

    @_statistic
    def log_rss(self) -> Any:
        """The logarithm of the residual sum of squares, in the data's units."""
        return np.log(self.rss) + self.exponent * np.log(4)

    @property
    def _freedom(self) -> Any:
        return np.where(self.dof > 0, self.dof, np.nan)

    @np.errstate(all="ignore")
    def mean_square(self, norm: Any) -> Any:
        """Return the weighted mean square of scaled residuals that have this length."""
        rms = np.ldexp(norm / np.sqrt(self.total_weight), -self.response_exponent)
        return rms * rms

    @np.errstate(all="ignore")
    def scaled(self, residuals: Array, root_weight: Array | None) -> Array:
        """Return residuals, weighted, in the scaled unit."""
        roots = (
            1.0 if root_weight is None else np.ldexp(root_weight, self.weight_exponent)
        )
        return np.asarray(np.ldexp(residuals, self.response_exponent) * roots)


def variation_of(
    sums: Sums,
    n_params: Any,
    has_sigma: bool,
    rss: Any,
    explained: Any,
    centred: Any = True,
    total: Any = None,
) -> Variation:
    """Return the variation of a fit to these sums, in their scaling."""
    exponents = binary_exponents(sums.scaling[..., SCALE, :])
    return Variation(
        rss,
        explained,
        rss + explained if total is None else total,
        centred,
        sums.n_obs,
        n_params,
        sums.total_weight,
        exponents[..., -1],
        exponents[..., 0],
        has_sigma,
    )
