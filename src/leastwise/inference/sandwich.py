"""Covariances that hold when the errors are uneven, follow each other or cluster."""

import math
from copy import copy
from functools import partial, reduce
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.inference import influence, statistics
from leastwise.inference.fingerprint import fitted_rows
from leastwise.inference.record import Record
from leastwise.models.equation import unknown_column
from leastwise.models.expression import Labels
from leastwise.problem.rows import Rows
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.jit import Array
from leastwise.tables.grouping import group_rows, stack
from leastwise.tables.table import Batch
from leastwise.tables.view import with_column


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
    each = influence.each_piece(record, rows, partial(_score, record, rows))
    meat, earlier = np.zeros((width, width)), np.zeros((width, lags))
    for scores in chain(each, [np.zeros((width, lags))]):
        run = np.hstack([np.zeros((width, 1)), earlier, scores])
        totals = np.cumsum(run, axis=1)
        moving = totals[:, lags + 1 :] - totals[:, : -lags - 1]
        meat, earlier = meat + moving @ moving.T, run[:, run.shape[1] - lags :]
    meat *= statistics.ratio(variation.n_obs, variation.dof * (lags + 1))
    return _with(record, meat, variation.dof, "HAC")


def clustered(record: Record, groups: Any, data: Any) -> Record:
    """Allow for errors that go together within groups: CR1 (Liang and Zeger, 1986)."""
    rows, variation = _rows(record, data, "Clustered"), record.variation
    table, name = rows.table, groups
    if not isinstance(groups, str):
        table, name = with_column(table, "cluster", groups, "the clusters")
    elif groups not in table.names:
        raise unknown_column(groups, table.names)
    key, width = Labels(name), record.curve.features.size

    def summed(keys: Batch, scores: Array) -> tuple[Batch, Array]:
        grouping = group_rows(keys)
        codes, count = grouping.codes(), len(grouping.firsts)
        return keys.pick(grouping.firsts), np.array(
            [np.bincount(codes, s, count) for s in scores]
        )

    def of_batch(batch: Batch) -> list[tuple[Batch, Array]]:
        parts = []
        for piece in filter(lambda p: p.length, rows.read(batch).pieces(width)):
            keys = batch.pick(piece.places - batch.start, [key])
            if keys.gaps.any():
                where = table.locate(int(piece.places[np.argmax(keys.gaps)]))
                raise LeastwiseError(
                    f"The cluster is missing at {where}. Give it one, or fit without "
                    "that row."
                )
            parts.append(summed(keys, _score(record, rows, piece)))
        return parts

    fields = tuple(dict.fromkeys([*rows.needed, key]))
    keys, parts = zip(*chain.from_iterable(table.map(fields, of_batch)), strict=True)
    totals = summed(stack(keys), np.hstack(parts))[1]
    if (count := totals.shape[1]) < 2:
        raise LeastwiseError(
            "All rows are in one cluster. Choose a column that varies."
        )
    correction = (
        count / (count - 1) * statistics.ratio(variation.n_obs - 1, variation.dof)
    )
    return _with(record, totals @ totals.T * correction, count - 1, "clustered")


def _score(record: Record, rows: Rows, numbers: Numbers) -> Array:
    errors = influence.scaled_residuals(record, rows, numbers)
    return np.asarray(influence.whitened(record, rows, numbers) * errors)


def _rows(record: Record, data: Any, name: str) -> Rows:
    if record.problem.loss.is_robust:
        raise LeastwiseError(
            f"{name} standard errors are for least squares. Use this fit's own, or fit "
            "again without a Huber loss."
        )
    return fitted_rows(record, data)


def _with(record: Record, meat: Array, dof: float, name: str) -> Record:
    other = copy(record)
    other.profiles = {}
    other.covariance = record.covariance.sandwiched(meat, dof, name)
    return other
