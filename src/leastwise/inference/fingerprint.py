"""Finds the rows that a fit was made from, and refuses any others."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.models.expression import Variable
from leastwise.problem import new_rows, passes
from leastwise.problem.arguments import read_weighting
from leastwise.problem.rows import Rows
from leastwise.solve.features import HIGH, SHIFT
from leastwise.solve.jit import Array
from leastwise.solve.moments import Moments
from leastwise.tables.memory import MemoryTable
from leastwise.tables.recognise import named_table
from leastwise.tables.renamed import with_aliases
from leastwise.tables.sampled import SampledTable
from leastwise.tables.table import Batch, Kind, Table

if TYPE_CHECKING:
    from leastwise.inference.result import Fit

#: Relative rounding allowed in a sum, and in a value that a function has computed.
SUM_ROUNDING, VALUE_ROUNDING = 1e-13, 1e-14


class AbsentTable(Table):
    """Stands for the data of a saved fit, of which only the description is left."""

    def __init__(
        self,
        names: Sequence[str],
        units: Mapping[str, str],
        notes: Sequence[str],
        length: int | None,
    ) -> None:
        self.names, self.units, self.notes, self.length = names, units, notes, length

    def kind(self, name: str) -> Kind:
        raise self.refusal()

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        raise self.refusal()

    @staticmethod
    def refusal() -> LeastwiseError:
        """Say that rows are needed, and how to give them."""
        return LeastwiseError(
            "A saved fit holds no rows. Pass the data that were fitted, as "
            "data=table, data='file.csv' or data=(x, y)."
        )


def row_count(table: Table) -> int | None:
    """Return the number of rows, usable or not, if that is known by now."""
    return table.counted if isinstance(table, SampledTable) else table.length


def fitted_rows(fit: "Fit", data: Any = None) -> Rows:
    """Return the fit's own rows, or those in `data`, once they prove unchanged."""
    rows = fit.problem.rows if data is None else _given_rows(fit, data)
    if isinstance(rows.table, AbsentTable):
        raise rows.table.refusal()
    design, (_, scaling, then, *_) = fit.design, fit.solution
    for precise in (False, True):
        passes.expect(design, then.n_obs, precise)
        now = passes.reduce_rows(rows, design, scaling, precise)
        if now.n_obs == then.n_obs and _agree(now, then, _slack(fit)):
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


def _given_rows(fit: "Fit", data: Any) -> Rows:
    old, weights = fit.problem.rows.weighting, None
    if isinstance(data, tuple) and len(data) in (2, 3):
        predictors, response, weights = (*data, None)[:3]
        table: Table = _named(fit, predictors, response)
    elif (found := named_table(data)) is not None:
        table = with_aliases(found, fit.problem.labels)
    else:
        raise LeastwiseError(
            "data= must hold the response too. Pass a table, a path or (x, y)."
        )
    rows = new_rows.rows_in(fit.problem, table, every=True)
    if old is None:
        return rows
    if weights is None and old.name not in rows.table.names:
        raise LeastwiseError(
            f"The fit was made with {old.kind}, which the data lack. Give them a "
            f"column {old.name!r}, or pass data=(x, y, {old.kind})."
        )
    given: dict[str, Any] = {"weights": None, "sigma": None}
    given[old.kind] = old.name if weights is None else weights
    return rows._replace(weighting=read_weighting(rows.table, **given))


def _named(fit: "Fit", predictors: Any, response: Any) -> MemoryTable:
    """Give two arrays the names that the model has for them."""
    model = fit.model
    table = new_rows.new_rows(fit.problem, predictors).table
    others = [name for name in model.columns if name not in model.predictors]
    if len(others) != 1 or not isinstance(table, MemoryTable):
        raise LeastwiseError(
            f"The fit needs the columns {', '.join(model.columns)}. Pass them as one "
            "dict, dataframe or file."
        )
    return MemoryTable({**table.sources, others[0]: response}, table.labelled)


def _slack(fit: "Fit") -> Array:
    """Return, for each feature, the size of change that rounding could explain."""
    design, solution = fit.design, fit.solution
    norms = np.sqrt(solution.moments.gram[HIGH].diagonal())
    computed = [not isinstance(variable, Variable) for variable in design.variables]
    # A computed term is rounded before it is shifted, and libraries round differently.
    reach = np.repeat(computed * np.abs(solution.scaling[SHIFT, 1:]), design.degrees)
    slack: Array = SUM_ROUNDING * norms
    slack[1:] += VALUE_ROUNDING * reach * (norms[0] + norms[1:])
    if fit.model.terms is None:
        # Derivatives pass through many functions, each with its rounding.
        slack[1:-1] += 1e-9 * norms[1:-1]
    return slack


def _agree(now: Moments, then: Moments, slack: Array) -> bool:
    norms = np.sqrt(then.gram[HIGH].diagonal())
    with np.errstate(all="ignore"):
        allowed = np.outer(slack, norms + slack) + np.outer(norms, slack)
        change = np.triu(np.abs((now.gram - then.gram).sum(axis=0)))
    return bool((change <= allowed).all())
