"""Reads a batch as numbers: drops missing rows and refuses impossible ones."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import LeastwiseError
from leastwise.models import expression as tree
from leastwise.models.evaluate import Values, evaluate
from leastwise.models.expression import Expression, Operation, Variable
from leastwise.models.spelling import spell
from leastwise.solve.jit import Array
from leastwise.tables import numeric
from leastwise.tables.table import Batch, Column, Table
from leastwise.wording import counted, listed

MOST_CELLS = 2**22


class Weighting(NamedTuple):
    """Relative weights or absolute standard deviations, from a column or an array."""

    kind: Literal["weights", "sigma"]
    name: str
    #: The values for all rows, if they are not the table's column `name`.
    column: Column | None = None


class Numbers(NamedTuple):
    """The usable rows of one batch."""

    values: dict[str, Values]
    #: The square roots of the weights.
    root_weight: Array | None
    length: int
    batch: Batch
    #: Which rows of the batch these are; None for all of them.
    kept: NDArray[np.intp] | None = None
    n_dropped: int = 0

    def row(self, index: int) -> int:
        """Return the table's own number for one of these rows."""
        return self.batch.start + int(index if self.kept is None else self.kept[index])

    def pieces(self, width: int) -> Iterator["Numbers"]:
        """Yield the rows in runs short enough to write out `width` terms for."""
        step = max(MOST_CELLS // width, 1)
        if self.length <= step:
            yield self
            return
        for start in range(0, self.length, step):
            yield self.take(np.arange(start, min(start + step, self.length)))

    def take(self, rows: NDArray[np.intp], dropped: int = 0) -> "Numbers":
        """Return some of these rows."""
        values = {
            name: (high[rows], None if low is None else low[rows])
            for name, (high, low) in self.values.items()
        }
        root_weight = None if self.root_weight is None else self.root_weight[rows]
        kept = rows if self.kept is None else self.kept[rows]
        return Numbers(
            values, root_weight, len(rows), self.batch, kept, self.n_dropped + dropped
        )


class Rows(NamedTuple):
    """Some columns of a table, and how each becomes numbers."""

    table: Table
    columns: tuple[str, ...]
    weighting: Weighting | None
    origins: Mapping[str, np.datetime64]
    levels: Mapping[str, Sequence[str]]

    @property
    def needed(self) -> tuple[str, ...]:
        """The columns to ask the table for."""
        weighting = self.weighting
        if not weighting or weighting.column or weighting.name in self.columns:
            return self.columns
        return (*self.columns, weighting.name)

    def read(self, batch: Batch, *, trusting: bool = False) -> Numbers:
        """Return the usable rows; with `trusting`, nan and inf may be among them."""
        values = {
            name: self.convert(name, batch.columns[name]) for name in self.columns
        }
        masks = [column.missing for column in batch.columns.values()]
        weights = None
        if self.weighting:
            column = self._weight_column(batch)
            weights = numeric.number_values(column.values)[0]
            masks.append(column.missing)
        numbers = Numbers(values, weights, batch.length, batch)
        odd = [] if trusting else [n for n in values if not _finite(values[n][0])]
        masks += [np.isnan(values[name][0]) for name in odd]
        usual_weights = weights is None or _positive(weights)
        if weights is not None and not usual_weights:
            if trusting:
                return self.read(batch)
            masks.append(np.isnan(weights))
        if absent := [mask for mask in masks if mask is not None]:
            kept = np.flatnonzero(~np.logical_or.reduce(absent))
            numbers = numbers.take(kept, batch.length - len(kept))
        if not usual_weights:
            numbers = self._without_weightless(numbers)
        for name in odd:
            infinite = np.isinf(numbers.values[name][0])
            self._refuse(numbers, infinite, f"{name} is infinite", "make it nan")
        for name in self.levels.keys() & values.keys():
            unknown = numbers.values[name][0] == numeric.UNKNOWN_LEVEL
            if unknown.any():
                codes, _, labels = batch.columns[name]
                code = codes[numbers.row(int(np.argmax(unknown))) - batch.start]
                level = f"{labels[code]!r:.60}" if labels else code
                cause = f"{name} has a level, {level}, that the fit has not seen"
                remedy = f"use one of {self.levels[name]}"[:200]
                self._refuse(numbers, unknown, cause, remedy)
        if self.weighting and numbers.root_weight is not None:
            absolute = self.weighting.kind == "sigma"
            return numbers._replace(
                root_weight=(np.reciprocal if absolute else np.sqrt)(
                    numbers.root_weight
                )
            )
        return numbers

    def convert(self, name: str, column: Column) -> Values:
        """Return one column's values as the model sees them."""
        if name in self.origins:
            return numeric.day_values(column.values, self.origins[name])
        if name in self.levels:
            return numeric.level_values(column, self.levels[name])
        return numeric.number_values(column.values)

    def compute(
        self,
        term: Expression,
        numbers: Numbers,
        exact: bool = False,
        quick: bool = False,
    ) -> Values:
        """Evaluate a term on every row, refusing a row where it is undefined."""
        if isinstance(term, Variable):
            return numbers.values[term.name]
        high, low = evaluate(term, numbers.values, exact=exact, quick=quick)
        shape = (numbers.length,)
        if np.ndim(high) == 0:
            high, low = np.broadcast_to(high, shape), None
        if not _finite(high):
            raise self._undefined(term, numbers, int(np.argmin(np.isfinite(high))))
        return high, low

    def _weight_column(self, batch: Batch) -> Column:
        assert self.weighting
        _, name, column = self.weighting
        if column is None:
            return batch.columns[name]
        return column.take(slice(batch.start, batch.start + batch.length))

    def _without_weightless(self, numbers: Numbers) -> Numbers:
        assert self.weighting
        assert numbers.root_weight is not None
        (kind, name, _), weights = self.weighting, numbers.root_weight
        self._refuse(
            numbers, np.isinf(weights), f"{name} is infinite", "make it finite"
        )
        if kind == "sigma":
            cause = f"{name} is zero or negative"
            self._refuse(numbers, weights < 1e-307, cause, "give it a positive sigma")
            return numbers
        self._refuse(numbers, weights < 0, f"{name} is negative", "give it weight 0")
        return numbers.take(np.flatnonzero(weights))

    def _refuse(
        self, numbers: Numbers, bad: NDArray[np.bool_], cause: str, remedy: str
    ) -> None:
        if bad.any():
            where = self.table.locate(numbers.row(int(np.argmax(bad))))
            raise LeastwiseError(f"{cause} at {where}. Remove that row, or {remedy}.")

    def _undefined(self, term: Expression, numbers: Numbers, index: int) -> Exception:
        row = numbers.take(np.array([index])).values
        broken = [n for n in tree.walk(term) if not _finite(evaluate(n, row)[0])]
        culprit = min(broken, key=lambda n: len(list(tree.walk(n))), default=term)
        names = tree.names(Variable, culprit)
        values = ", ".join(f"{name} = {row[name][0][0]:g}" for name in names)
        operator = culprit.operator if isinstance(culprit, Operation) else ""
        fault, remedy = "is undefined", "change the equation"
        if operator in ("exp", "*", "+"):
            fault, remedy = "overflows", "rescale the column"
        elif operator.startswith("log") and isinstance(culprit, Operation):
            argument = culprit.operands[0]
            if np.all(evaluate(argument, row)[0] == 0):
                remedy = f"fit {operator}({spell(argument)} + 1)"
        return LeastwiseError(
            f"{spell(culprit, 6)} {fault} at {self.table.locate(numbers.row(index))}"
            f"{', where ' + values if values else ''}. Remove that row, or {remedy}."
        )


def log_weight(root_weight: Array | None) -> float:
    """Return the sum of the logarithms of the weights, taking few logarithms."""
    if root_weight is None:
        return 0.0
    even = len(root_weight) - len(root_weight) % 16
    # Within these bounds, a product of 16 roots neither overflows nor underflows.
    if even > 1000 and root_weight.min() > 1e-18 and root_weight.max() < 1e18:
        root_weight = np.append(
            root_weight[:even].reshape(16, -1).prod(axis=0), root_weight[even:]
        )
    return 2 * float(np.log(root_weight).sum())


def _finite(values: Any) -> bool:
    return bool(np.isfinite(values).all())


def _positive(values: Array) -> bool:
    return not len(values) or bool(values.min() > 1e-307 and values.max() < math.inf)


def no_rows(rows: Rows) -> LeastwiseError:
    """Return the refusal of a table without one usable row."""
    return LeastwiseError(
        f"No row has a value for all of {', '.join(rows.needed)}"
        f"{' and a weight above 0' if rows.weighting else ''}, so there is nothing "
        "to fit. Check that the data are not empty."
    )


def too_few_rows(n_obs: int, dropped: int, names: tuple[str, ...]) -> LeastwiseError:
    """Return the refusal of fewer rows than parameters."""
    return LeastwiseError(
        f"{counted(n_obs, 'usable row')}"
        f"{f' ({dropped:,} dropped as missing)' if dropped else ''} cannot determine "
        f"{len(names)} parameters ({listed(names, most=8)}). "
        "Add rows, or fit a simpler model."
    )
