"""Walks a table as numbers: drops missing rows and refuses impossible ones."""

import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import LeastwiseError
from leastwise.models import expression as tree
from leastwise.models.evaluate import Values, evaluate
from leastwise.models.expression import Expression, Field, Labels, Operation, Variable
from leastwise.models.model import EmptyCells, Levels
from leastwise.models.spelling import spell
from leastwise.problem.sample import Sample, Sampling, merged
from leastwise.problem.usable_rows import Numbers
from leastwise.problem.weighting import SIGMA_X, Weighting
from leastwise.solve.jit import Array, compiler
from leastwise.tables import numeric
from leastwise.tables.memory import MemoryTable
from leastwise.tables.sampling import Places
from leastwise.tables.table import Batch, Column, Table
from leastwise.wording import counted, listed, quoted


class BadRows(LeastwiseError):
    """The refusal of one row; `places` holds all in its batch with the same fault."""

    places: Places


class Rows(NamedTuple):
    """Some columns of a table, and how each becomes numbers."""

    table: Table
    fields: tuple[Field, ...]
    weighting: Weighting | None = None
    #: The date from which each column of dates counts its days.
    origins: Mapping[str, np.datetime64] = {}
    levels: Mapping[str, Levels] = {}
    empty_cells: EmptyCells = {}  # noqa: RUF012

    @property
    def needed(self) -> tuple[Field, ...]:
        """The fields to ask the table for."""
        if not self.weighting:
            return self.fields
        return tuple(dict.fromkeys((*self.fields, *self.weighting.fields)))

    @property
    def n_rows(self) -> int | None:
        """The number of rows, usable or not, if that is known without a pass."""
        kept = self.table.excerpt(self.needed)
        return kept.total if kept else self.table.length

    # The ways through the rows.

    def map[T](self, task: Callable[[Numbers], T]) -> Iterator[T]:
        """Yield `task` of the usable rows of each batch, in order."""
        return self.table.map(self.needed, lambda batch: task(self.read(batch)))

    def reduce[T](self, task: Callable[[Numbers], T]) -> T:
        """Return the sum of `task` over all batches."""
        return reduce(operator.add, self.map(task))

    def per_row(self, task: Callable[[Numbers, Array], None]) -> Array:
        """Return what `task` writes for each row of the table; nan for one not used."""
        table = self.table
        fields = self.needed or tuple(map(Labels, table.names[:1]))
        length = table.whole(fields).length if isinstance(table, MemoryTable) else 0
        whole = np.empty(length)
        compiler.expect(3e-4 + 1e-7 * length, length * len(fields))

        def run(batch: Batch) -> Array:
            stop = batch.start + batch.length
            out = whole[batch.start : stop] if length else np.empty(batch.length)
            numbers = self.read(batch)
            if numbers.kept is None:
                task(numbers, out)
            else:
                task(numbers, usable := np.empty(numbers.length))
                out[:] = np.nan
                out[numbers.kept] = usable
            return out

        parts = list(table.map(fields, run))
        return whole if length else np.concatenate([whole, *parts])

    def sample(self, how: Sampling) -> Sample:
        """Return rows spread over the table, in one pass whose scores see every row."""
        length = self.table.length

        def pick(numbers: Numbers) -> Sample:
            rows = numbers.length + numbers.n_dropped
            share = how.size * rows // length + 16 if length else how.size
            whole = Sample(numbers, np.broadcast_to(1.0, numbers.length))
            return whole.thinned(how._replace(size=share))

        found = merged(self.map(pick), how)
        if found is None or not found.n_rows:
            raise no_rows(self)
        return found

    def excerpt(self) -> Sample | None:
        """Return the rows that a file kept from its last pass, without another."""
        if (kept := self.table.excerpt(self.needed)) is None:
            return None
        numbers = self.read(kept.batch)
        counts = np.full(numbers.length, kept.total / kept.batch.length)
        return Sample(numbers._replace(kept=kept.places[numbers.places]), counts)

    # One batch.

    def read(self, batch: Batch, *, trusting: bool = False) -> Numbers:
        """Return the usable rows; with `trusting`, nan and inf may be among them."""
        values = {f: self.convert(f, batch.columns[f]) for f in self.fields}
        masks = [batch.columns[field].missing for field in self.needed]
        weights = None
        if self.weighting:
            weights = self.weighting.amounts.of(batch, values)
            if self.weighting.sigma_x:
                values[SIGMA_X], trusting = (
                    (self.weighting.sigma_x.of(batch, values), None),
                    False,
                )
        numbers = Numbers(values, weights, batch.length, batch.start)
        odd = [] if trusting else [f for f in values if not _finite(values[f][0])]
        masks += [np.isnan(values[field][0]) for field in odd]
        usual_weights = weights is None or _positive(weights)
        if weights is not None and not usual_weights:
            if trusting:
                return self.read(batch)
            assert self.weighting
            masks += [batch.columns[f].absent for f in self.weighting.amounts.fields]
        if absent := [mask for mask in masks if mask is not None]:
            kept = np.flatnonzero(~np.logical_or.reduce(absent))
            numbers = numbers.take(kept, batch.length - len(kept))
        if not usual_weights:
            numbers = self._without_weightless(numbers)
        for field in odd:
            infinite, name = np.isinf(numbers.values[field][0]), str(field).lstrip("`")
            self._refuse(numbers, infinite, f"{name} is infinite", "make it nan")
        if self.levels:
            self._check_levels(numbers, batch)
        return self._with_root_weights(numbers) if self.weighting else numbers

    def convert(self, field: Field, column: Column) -> Values:
        """Return one column's values as the model sees them."""
        if isinstance(field, Labels):
            if field.column in self.levels:
                return numeric.level_values(column, self.levels[field.column])
            return numeric.presence(column)
        if field in self.origins:
            return numeric.day_values(column.values, self.origins[field])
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
        if np.ndim(high) == 0:
            high, low = np.broadcast_to(high, numbers.length), None
        if not _finite(high):
            if exact:
                # Double-doubles cannot pass through an infinity, as 1/(1 + k/x) does.
                return self.compute(term, numbers)
            self.refuse_undefined(term, numbers, ~np.isfinite(high))
        return high, low

    def refuse_undefined(
        self, term: Expression, numbers: Numbers, bad: NDArray[np.bool_]
    ) -> None:
        """Refuse any of these rows, naming the part of the term that fails there."""
        if not bad.any():
            return
        row = numbers.take(np.flatnonzero(bad)[:1]).values
        broken = [n for n in tree.walk(term) if not _finite(evaluate(n, row)[0])]
        culprit = min(broken, key=lambda n: len(list(tree.walk(n))), default=term)
        names = tree.names(Variable, culprit)
        where = ", ".join(f"{name} = {row[name][0][0]:g}" for name in names)
        sign = culprit.operator if isinstance(culprit, Operation) else ""
        fault, remedy = "is undefined", "change the equation"
        if sign in ("exp", "*", "+"):
            fault, remedy = "overflows", "rescale the column"
        elif sign.startswith("log") and isinstance(culprit, Operation):
            inner = culprit.operands[0]
            if np.all(evaluate(inner, row)[0] == 0):
                remedy = "choose a model that is defined at 0"
                if _is_count(inner, numbers):
                    remedy = f"fit {sign}({spell(inner)} + 1)"
        cause = f"{spell(culprit, 6)} {fault}"
        self._refuse(numbers, bad, cause, remedy, f", where {where}" if where else "")

    def _check_levels(self, numbers: Numbers, batch: Batch) -> None:
        def codes(name: str) -> Array:
            return np.asarray(numbers.values[Labels(name)][0])

        for name, (known, _) in self.levels.items():
            if Labels(name) not in numbers.values:
                continue
            if (unknown := codes(name) == numeric.UNKNOWN_LEVEL).any():
                values, _, labels = batch.columns[Labels(name)]
                code = values[numbers.places[np.argmax(unknown)] - batch.start]
                level = f"{labels[code]!r:.60}" if labels else code
                cause = f"{name} has a level, {level}, that the fit has not seen"
                self._refuse(numbers, unknown, cause, f"use one of {quoted(known)}")
        for names, cells in self.empty_cells.items():
            is_empty = np.zeros([len(self.levels[n].labels) for n in names], bool)
            is_empty[tuple(np.transpose(cells))] = True
            empty = is_empty[tuple(codes(name).astype(np.intp) for name in names)]
            cause = f"The fit has seen no row with these levels of {listed(names)}"
            self._refuse(numbers, empty, cause, "fit them without their interaction")

    def _without_weightless(self, numbers: Numbers) -> Numbers:
        assert self.weighting
        assert numbers.root_weight is not None
        is_sigma, name = self.weighting.is_sigma, self.weighting.amounts.text
        given = numbers.root_weight
        self._refuse(numbers, np.isnan(given), f"{name} is undefined", "change that")
        self._refuse(numbers, np.isinf(given), f"{name} is infinite", "make it finite")
        if is_sigma:
            cause = f"{name} is {'absent' if '±' in name else 'zero'} or negative"
            self._refuse(numbers, given < 1e-307, cause, "give it a positive sigma")
            return numbers
        self._refuse(numbers, given < 0, f"{name} is negative", "give it weight 0")
        return numbers.take(np.flatnonzero(given))

    def _with_root_weights(self, numbers: Numbers) -> Numbers:
        """Turn the weights or the sigmas that the rows hold into roots of weights."""
        assert self.weighting
        assert numbers.root_weight is not None
        (is_sigma, _, slope, sigma_x, gradient), given = (
            self.weighting,
            numbers.root_weight,
        )
        if slope is not None:
            with np.errstate(all="ignore"):
                given = given * np.abs(evaluate(slope, numbers.values)[0])
            self._refuse(
                numbers,
                ~((given > 1e-307) & (given < math.inf)),
                "sigma cannot be carried through the left side of the model, which is "
                "flat, vertical or undefined",
                "fit the column itself",
            )
        if sigma_x:
            across = numbers.values[SIGMA_X][0]
            self._refuse(
                numbers, across < 0, "sigma_x is negative", "make it 0 or more"
            )
            if gradient is not None:
                rate = np.nan_to_num(
                    evaluate(gradient, numbers.values)[0], posinf=0, neginf=0
                )
                given = np.hypot(given, across * rate)
        roots = np.reciprocal(given) if is_sigma else np.sqrt(given)
        return numbers._replace(root_weight=roots)

    def _refuse(
        self,
        numbers: Numbers,
        bad: NDArray[np.bool_],
        cause: str,
        remedy: str,
        detail: str = "",
    ) -> None:
        if bad.any():
            places = numbers.places[bad]
            where = f"{self.table.locate(int(places[0]))}{detail}"
            refusal = BadRows(f"{cause} at {where}. Remove that row, or {remedy}.")
            refusal.places = places
            raise refusal


def no_rows(rows: Rows) -> LeastwiseError:
    """Return the refusal of a table without one usable row."""
    columns = dict.fromkeys(map(tree.column_of, rows.needed))
    return LeastwiseError(
        f"No row has a value for all of {', '.join(columns)}"
        f"{' and a weight above 0' if rows.weighting else ''}, so there is nothing "
        "to fit. Check that the data are not empty."
    )


def too_few_rows(n_obs: int, dropped: int, names: tuple[str, ...]) -> LeastwiseError:
    """Return the refusal of fewer rows than parameters."""
    return LeastwiseError(
        f"{counted(n_obs, 'usable row')}"
        f"{f' ({dropped:,} dropped as missing)' if dropped else ''} cannot determine "
        f"{len(names)} parameters ({listed(names, most=7)}). "
        "Add rows, or fit a simpler model."
    )


def _is_count(node: Expression, numbers: Numbers) -> bool:
    """Whether adding 1 means something; to a dose, it would depend on the unit."""
    if not isinstance(node, Variable) or re.search("dos[ei]|conc", node.name.lower()):
        return False
    return not (numbers.values[node.name][0] % 1).any()


def _finite(values: Any) -> bool:
    return bool(np.isfinite(values).all())


def _positive(values: Array) -> bool:
    return not len(values) or bool(values.min() > 1e-307 and values.max() < math.inf)
