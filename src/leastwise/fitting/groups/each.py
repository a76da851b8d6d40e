"""Fits every group, and lays the outcomes out as a table."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting.groups.apart import fit_apart, problems_of
from leastwise.fitting.groups.grouped_rows import GroupedRows
from leastwise.fitting.groups.outcomes import STATISTICS, Outcomes
from leastwise.fitting.groups.together import fit_together
from leastwise.inference.notes import notes_on_problem
from leastwise.inference.result import Fit
from leastwise.models.expression import Labels
from leastwise.problem.arguments import Problem
from leastwise.problem.design import design_of
from leastwise.tables import returning
from leastwise.tables.labels import MOST_COMPARED, as_numbers, lookalikes
from leastwise.tables.memory import MemoryTable
from leastwise.tables.table import Column
from leastwise.wording import printable
lazy from leastwise.report.export import figure
lazy from leastwise.report.group_summary import groups_summary


@dataclass(frozen=True, repr=False)
class Groups:
    """The fits of all groups: as a `table`, a `summary()` or a `plot()`."""

    problem: Problem
    source: GroupedRows
    outcomes: Outcomes
    fit_one: Callable[[Problem], Fit]

    @property
    def notes(self) -> list[str]:
        """Sentences on what was left out or assumed, which the table cannot show."""
        notes = list(notes_on_problem(self.problem))
        for heading, key in zip(self.source.headings, self.source.by, strict=True):
            codes, missing, labels = self.outcomes.keys.columns[key]
            if labels is not None and len(codes) <= MOST_COMPARED:
                used = np.unique(codes if missing is None else codes[~missing])
                notes += lookalikes(heading, [labels[code] for code in used])
        return list(map(printable, notes))

    @property
    def table(self) -> Any:
        """A row for each group, in the library of the caller's data."""
        library = self.problem.library
        return returning.table_in(library, self.columns(library))

    def fits(self, groups: Iterable[int]) -> dict[int, Fit]:
        """Return the whole fit of each of these groups, by its row in the table."""
        each = problems_of(self.problem, self.source, np.unique(list(groups)))
        return {group: self.fit_one(own) for group, own in each}

    def summary(self) -> str:
        """Return a line for each group as text."""
        return groups_summary(self).text()

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw the first groups, each as `Fit.plot` would; return the figure."""
        return figure(self, ax=ax, **options)

    def __repr__(self) -> str:
        return self.summary()

    def columns(self, library: str | None) -> dict[str, Any]:
        """Return the table's arrays and `Column`s; keys may be a library's series."""
        outcomes, names = self.outcomes, self.problem.model.parameters
        keys = [self._keys(name, library) for name in self.source.by]
        columns: list[tuple[str, Any]] = [
            *zip(self.source.headings, keys, strict=True),
            *zip(names, outcomes.params, strict=True),
            *zip((f"{name}_stderr" for name in names), outcomes.stderr, strict=True),
            *zip(("n_obs", "n_dropped"), outcomes.counts, strict=True),
            *zip(STATISTICS, outcomes.statistics, strict=True),
        ]
        if not self.problem.has_sigma:
            del columns[-1]
        if self.source.rows.origins:
            origins = self.source.census.origins.columns
            columns += [(f"{name}_origin", dates) for name, dates in origins.items()]
        columns.append(("reason", _reasons(outcomes)))
        headings = [heading for heading, _ in columns]
        if twice := [name for name in headings if headings.count(name) > 1]:
            raise LeastwiseError(
                f"The table of groups would have two columns called {twice[0]!r}. "
                "Rename that key column, or that parameter in the equation."
            )
        return dict(columns)

    def _keys(self, key: Labels, library: str | None) -> Any:
        table, whole, name = self.source.rows.table, self.source.whole, key.column
        column = as_numbers(self.outcomes.keys.columns[key])
        if isinstance(table, MemoryTable) and whole:
            firsts = whole.grouping.firsts
            return returning.native_rows(table.sources[name], firsts, column, library)
        if hasattr(table, "example") and library == "pandas":
            return returning.with_dtype_of(column, table.example(name))
        return column


def fit_each(
    problem: Problem,
    source: GroupedRows,
    fit_one: Callable[..., Fit],
    start: Mapping[str, float],
    is_exact: bool,
) -> Groups:
    """Fit each group as `fit_one` would; `is_exact` unless a solver was chosen."""
    model = problem.model
    if is_exact and problem.is_quadratic:
        outcomes, left = fit_together(problem, source, design_of(model))
    else:
        keys = source.whole.keys if source.whole else source.census.keys
        outcomes = Outcomes.blank(keys, len(model.parameters))
        left = np.arange(keys.length)
    fit_one = partial(fit_one, start=start)
    if len(left):
        fit_apart(problem, source, fit_one, start, outcomes, left)
    return Groups(problem, source, outcomes, fit_one)


def _reasons(outcomes: Outcomes) -> Column:
    codes = np.zeros(outcomes.keys.length, np.int64)
    codes[list(outcomes.reasons)] = np.arange(1, len(outcomes.reasons) + 1)
    return Column(codes, codes == 0, ["", *outcomes.reasons.values()])
