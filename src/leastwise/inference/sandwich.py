"""Covariances that hold when the errors are uneven, or follow each other."""

import math
from collections.abc import Iterator
from copy import copy
from functools import reduce
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.inference import influence, statistics
from leastwise.inference.fingerprint import fitted_rows
from leastwise.inference.record import Record
from leastwise.problem.rows import Rows
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.jit import Array


def hc3(record: Record, data: Any) -> Record:
    """Allow for uneven noise (MacKinnon and White, 1985)."""
    rows = _rows(record, data, "HC3")

    def products(numbers: Numbers) -> Array:
        basis = influence.whitened(record, rows, numbers)
        errors = influence.scaled_residuals(record, rows, numbers)
        scores = basis * statistics.deleted_residuals(
            errors, statistics.leverage(basis)
        )
        return np.asarray(scores @ scores.T)

    meat = reduce(np.add, influence.each_piece(record, rows, products))
    return _with(record, meat, record.variation.dof, "HC3")


def hac(record: Record, lags: Any, data: Any) -> Record:
    """Allow for errors that follow each other in row order (Newey and West, 1987)."""
    variation, rows = record.variation, _rows(record, data, "HAC")
    if lags is None:
        lags = math.floor(4 * (variation.n_obs / 100) ** (2 / 9))
    if isinstance(lags, bool) or not (
        isinstance(lags, Integral) and 0 <= int(lags) < variation.n_obs
    ):
        raise LeastwiseError(
            f"lags is {lags!r:.40}. Give a whole number from 0 to "
            f"{variation.n_obs - 1:,}, or leave it out."
        )
    # Bartlett's weights on the lagged products come from squaring moving sums.
    lags, width = int(lags), variation.n_params
    meat, earlier = np.zeros((width, width)), np.zeros((width, lags))
    for scores in chain(_scores(record, rows), [np.zeros((width, lags))]):
        run = np.hstack([np.zeros((width, 1)), earlier, scores])
        totals = np.cumsum(run, axis=1)
        moving = totals[:, lags + 1 :] - totals[:, : -lags - 1]
        meat, earlier = meat + moving @ moving.T, run[:, run.shape[1] - lags :]
    meat *= statistics.ratio(variation.n_obs, variation.dof * (lags + 1))
    return _with(record, meat, variation.dof, "HAC")


def _scores(record: Record, rows: Rows) -> Iterator[Array]:
    def scores(numbers: Numbers) -> Array:
        errors = influence.scaled_residuals(record, rows, numbers)
        return influence.whitened(record, rows, numbers) * errors

    return influence.each_piece(record, rows, scores)


def _rows(record: Record, data: Any, name: str) -> Rows:
    if record.problem.loss.is_robust:
        raise LeastwiseError(
            f"{name} standard errors are for least squares. Use this fit's own, or fit "
            "again without a Huber loss."
        )
    return fitted_rows(record, data)


def _with(record: Record, meat: Array, dof: float, name: str) -> Record:
    other = copy(record)
    other.covariance = record.covariance.sandwiched(meat, dof, name)
    return other
