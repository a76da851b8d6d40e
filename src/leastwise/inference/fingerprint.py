"""Finds the rows that a fit was made from, and refuses any others."""

from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.inference.record import Record
from leastwise.models.expression import Variable
from leastwise.problem import new_rows, passes
from leastwise.problem.rows import Rows
from leastwise.problem.weighting import read_weighting
from leastwise.solve.features import SHIFT
from leastwise.solve.jit import Array
from leastwise.solve.sums import Sums
from leastwise.tables.memory import MemoryTable
from leastwise.tables.recognise import named_table
from leastwise.tables.table import Table
from leastwise.tables.view import with_aliases

#: Relative rounding allowed in a sum, and in a value that a function has computed.
SUM_ROUNDING, VALUE_ROUNDING = 1e-13, 1e-14


def fitted_rows(record: Record, data: Any = None) -> Rows:
    """Return the fit's own rows, or those in `data`, once they prove unchanged."""
    rows = record.problem.rows if data is None else _given_rows(record, data)
    features, then = record.curve.features, record.sums
    for precise in (False, True):
        passes.expect(features, then.n_obs, precise)
        now = passes.sum_rows(rows, features, then.basis, then.scaling, precise)
        if now.n_obs == then.n_obs and _agree(now, then, _slack(record)):
            return rows
    counts = f" ({now.n_obs:,} rows, not {then.n_obs:,})" * (now.n_obs != then.n_obs)
    if data is None:
        raise LeastwiseError(
            f"The data have changed since they were fitted{counts}. Fit them again, "
            "or pass the original as data=."
        )
    raise LeastwiseError(
        f"These are not the data that were fitted{counts}. Pass the original, or use "
        "predict() for other rows."
    )


def _given_rows(record: Record, data: Any) -> Rows:
    old, weights = record.problem.rows.weighting, None
    if isinstance(data, tuple) and len(data) in (2, 3):
        predictors, response, weights = (*data, None)[:3]
        table: Table = _named(record, predictors, response)
    elif (found := named_table(data)) is not None:
        table = with_aliases(found, record.problem.labels)
    else:
        raise LeastwiseError(
            "data= must hold the response too. Pass a table, a path or (x, y)."
        )
    rows = new_rows.rows_in(record.problem, table, every=True)
    if old is None:
        return rows
    if weights is None and not set(old.amounts.columns) <= set(rows.table.names):
        raise LeastwiseError(
            f"The fit was made with {old.keyword}, which the data lack. Give them a "
            f"column {old.amounts.columns[0]!r}, or pass data=(x, y, {old.keyword})."
        )
    given = {old.keyword: old.amounts.text if weights is None else weights}
    sigma_x = old.sigma_x and old.sigma_x.text
    table, new = read_weighting(rows.table, **given, sigma_x=sigma_x)
    assert new
    return rows._replace(table=table, weighting=old._replace(amounts=new.amounts))


def _named(record: Record, predictors: Any, response: Any) -> MemoryTable:
    """Give two arrays the names that the model has for them."""
    model = record.problem.model
    table = new_rows.new_rows(record.problem, predictors).table
    others = [name for name in model.columns if name not in model.predictors]
    if len(others) != 1 or not isinstance(table, MemoryTable):
        raise LeastwiseError(
            f"The fit needs the columns {', '.join(model.columns)}. Pass them as one "
            "dict, dataframe or file."
        )
    return MemoryTable({**table.sources, others[0]: response}, table.labelled)


def _slack(record: Record) -> Array:
    """Return, for each feature, the size of change that rounding could explain."""
    design, norms = record.curve.features, record.sums.norms
    computed = [not isinstance(variable, Variable) for variable in design.variables]
    # A computed term is rounded before it is shifted, and libraries round differently.
    reach = np.repeat(computed * np.abs(record.sums.scaling[SHIFT, 1:]), design.degrees)
    slack: Array = SUM_ROUNDING * norms
    slack[1:] += VALUE_ROUNDING * reach * (norms[0] + norms[1:])
    if not record.problem.is_linear:
        # Derivatives pass through many functions, each with its rounding.
        slack[1:-1] += 1e-9 * norms[1:-1]
    return slack


def _agree(now: Sums, then: Sums, slack: Array) -> bool:
    norms = then.norms
    with np.errstate(all="ignore"):
        allowed = np.outer(slack, norms + slack) + np.outer(norms, slack)
        change = np.triu(np.abs((now.gram - then.gram).sum(axis=0)))
    return bool((change <= allowed).all())
