"""Each statistic as the textbooks define it. `dof` is infinite for a known variance."""

import math
from numbers import Real
from typing import Any

import numpy as np
lazy from scipy import special

from leastwise.errors import LeastwiseError
from leastwise.solve.jit import Array

#: A row whose leverage is this near 1 is fitted exactly, whatever its value.
FULL_LEVERAGE = 1 - 1e-12


def ratio(above: float, below: float) -> float:
    """Divide as IEEE 754 does: 1/0 is infinite and 0/0 is nan."""
    return above / below if below else above * math.inf


def log_likelihood(log_rss: float, n_obs: int, log_weight: float = 0.0) -> float:
    """The Gaussian log-likelihood at the variance that maximises it, rss / n."""
    return (log_weight - n_obs * (math.log(2 * math.pi / n_obs) + log_rss + 1)) / 2


def known_log_likelihood(chi_square: float, n_obs: int, log_weight: float) -> float:
    """The Gaussian log-likelihood where each row's variance is 1 / weight."""
    return (log_weight - n_obs * math.log(2 * math.pi) - chi_square) / 2


def aic(log_likelihood: float, n_params: int) -> float:
    """Akaike's information criterion; lower is better."""
    return -2 * log_likelihood + 2 * n_params


def bic(log_likelihood: float, n_params: int, n_obs: int) -> float:
    """The Bayesian information criterion; lower is better."""
    return -2 * log_likelihood + n_params * math.log(n_obs)


def leverage(whitened: Array) -> Array:
    """The hat matrix's diagonal, from terms made orthonormal and set one to a row."""
    return np.asarray(np.minimum(np.einsum("ij,ij->j", whitened, whitened), 1.0))


def cooks_distance(standardised: Array, leverage: Array, n_params: int) -> Array:
    """How far leaving out each row moves the fit; `standardised` is residual / sd."""
    return deleted_residuals(standardised, leverage) ** 2 * leverage / n_params


def deleted_residuals(residuals: Array, leverage: Array) -> Array:
    """Each row's residual from the fit to all the other rows."""
    return residuals / np.where(leverage < FULL_LEVERAGE, 1 - leverage, np.nan)


def t_p_value(t: Any, dof: float) -> Any:
    """The two-sided tail of Student's t."""
    return 2 * special.stdtr(dof, -np.abs(t))


def f_p_value(f: float, model_dof: int, dof: float) -> float:
    """The upper tail of Fisher's F."""
    if math.isinf(dof):
        return chi_square_p_value(f * model_dof, model_dof)
    return float(special.fdtrc(model_dof, dof, f))


def chi_square_p_value(chi_square: float, dof: int) -> float:
    """The upper tail of chi-square."""
    return float(special.chdtrc(dof, chi_square)) if dof else math.nan


def t_quantile(level: float, dof: float) -> float:
    """How many standard errors either side hold this share of Student's t."""
    if not (isinstance(level, Real) and 0 < level < 1):
        raise LeastwiseError(
            f"The level must lie between 0 and 1, but it is {level!r:.40}. "
            "For a 95% interval, give 0.95."
        )
    return -float(special.stdtrit(dof, (1 - float(level)) / 2))
