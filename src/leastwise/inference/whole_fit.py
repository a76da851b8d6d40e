"""Tests of a fit as a whole: F, and the likelihood."""

import math

import numpy as np

from leastwise.inference import statistics
from leastwise.inference.curve import LinearCurve
from leastwise.inference.record import Record


def model_dof(record: Record) -> int:
    """Return the number of parameters besides an intercept."""
    return int(record.variation.n_params - record.variation.centred)


def f_statistic(record: Record) -> float:
    """Return F for all parameters but the intercept being 0, where there is one."""
    variation, covariance, count = (
        record.variation,
        record.covariance,
        model_dof(record),
    )
    if not (record.has_f_test and count) or math.isnan(variation.r_squared):
        return math.nan
    if covariance.sandwich is None:
        return statistics.ratio(
            float(variation.explained) / count, covariance.scale * covariance.scale
        )
    assert isinstance(record.curve, LinearCurve)
    first, whitener = record.sums.basis.first, covariance.whitener
    coefficients = record.curve.coefficients.sum(axis=0)
    effects = np.linalg.solve(whitener[:, first:].T, coefficients[first:])
    directions = np.eye(len(effects))
    if variation.centred:
        constant = whitener @ record.sums.gram.sum(axis=0)[0, :-1]
        directions = np.linalg.qr(constant[:, None], mode="complete")[0][:, 1:]
    return covariance.wald(effects, directions) / count


def log_likelihood(record: Record) -> float:
    """Return the log-likelihood under Gaussian errors; nan where there is none."""
    variation, log_weight = record.variation, record.sums.log_weight
    if record.problem.loss.is_robust or not (variation.dof or variation.has_sigma):
        return math.nan
    if variation.has_sigma:
        squares = float(variation.chi_square)
        return statistics.known_log_likelihood(squares, variation.n_obs, log_weight)
    return statistics.log_likelihood(
        float(variation.log_rss), variation.n_obs, log_weight
    )
