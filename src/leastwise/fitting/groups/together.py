"""Fits a linear model to all groups at once, from their sums."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import LeastwiseError
from leastwise.fitting.groups.grouped_rows import GroupedRows, Keyed, united
from leastwise.fitting.groups.outcomes import Outcomes, outcomes_of
from leastwise.fitting.groups.runs import Run, map_runs
from leastwise.fitting.linear import check_solution, has_underflowed
from leastwise.models import expression as tree
from leastwise.models.expression import Labels
from leastwise.problem import passes
from leastwise.problem.arguments import Problem
from leastwise.problem.design import Design
from leastwise.problem.rows import Rows, no_rows
from leastwise.solve.features import HIGH, SCALE
from leastwise.solve.grouped import stacked
from leastwise.solve.grouped.stacked import Solutions
from leastwise.solve.jit import Array, Integers, NotCompiled, compiler
from leastwise.solve.precision import OUT_OF_RANGE, SOLVED, needs_residuals
from leastwise.solve.solution import solve
from leastwise.solve.sums import Sums
from leastwise.tables.grouping import find_keys
from leastwise.tables.table import Batch
lazy from leastwise.fitting.groups.unsorted import solve_lines

#: Below this many rows, sorting them costs too little to be worth avoiding.
SORTED_UP_TO = 2**15
UNSCALED = np.array([[[1.0, 1.0, 1.0], [0.0, 0.0, 0.0]]])
Origins = Callable[[Keyed], Batch]


class KeyedSums(NamedTuple):
    """Each group's key and sums, and why any group cannot be fitted."""

    keys: Batch
    sums: Sums
    faults: dict[int, str]

    def merged(self, later: KeyedSums) -> KeyedSums:
        """Return the sums of both chunks; a group keeps its earlier fault."""
        keys, old, new = united(self.keys, later.keys)
        sums = Sums.of_no_rows(self.sums.basis, keys.length)
        sums[old] = self.sums
        sums[new] = sums[new] + later.sums
        sides = (later, new), (self, old)
        faults = {
            int(to[g]): why for side, to in sides for g, why in side.faults.items()
        }
        return KeyedSums(keys, sums, faults)


def fit_together(
    problem: Problem, source: GroupedRows, design: Design
) -> tuple[Outcomes, Integers]:
    """Return the outcomes, and the groups that only a fit of their own can settle."""
    rows, whole, origins = source.rows, source.whole, source.origins
    is_line = design.size == 3 and compiler.on
    if is_line and whole and whole.batch.length > SORTED_UP_TO:
        with suppress(LeastwiseError, NotCompiled):
            solutions, counts = solve_lines(rows, design, whole, origins(whole))
            outcomes = outcomes_of(
                problem, design, whole.keys, solutions, counts, UNSCALED
            )
            again = np.flatnonzero(solutions.status != SOLVED)
            if not len(again):
                return outcomes, again
            rest = copy(source)
            rest.whole = whole.only(again)
            exact, unsettled = _fit_exactly(problem, rest, design, origins)
            outcomes.replace(again, exact)
            return outcomes, again[unsettled]
    return _fit_exactly(problem, source, design, origins)


def _fit_exactly(
    problem: Problem, source: GroupedRows, design: Design, origins: Origins
) -> tuple[Outcomes, Integers]:
    """Sort the rows by group, and sum each group in double-double precision."""
    rows, count = source.rows, len(design.parameters)
    parts = source.map(lambda chunk: _summed(rows, design, chunk, origins(chunk)))
    keys, sums, faults = whole = reduce(KeyedSums.merged, parts)
    # A group may lack a level of a category, and then does without its parameter.
    optional = np.zeros(design.size - 1, bool)
    optional[design.slots] = [
        any(isinstance(field, Labels) for field in tree.fields(term))
        for term in design.terms
    ]
    solutions = stacked.solve_groups(sums, optional)
    # A scaling from part of a group may have missed its scale.
    unsettled = (solutions.status == OUT_OF_RANGE) | has_underflowed(
        sums.scaling, design
    )
    solutions.status[list(faults)], unsettled[list(faults)] = OUT_OF_RANGE, False
    solved = solutions.status == SOLVED
    perfect = needs_residuals(solutions.rss, sums.gram[:, HIGH, -1, -1])
    if (perfect := perfect & solved & (sums.n_obs > count)).any():
        task = partial(_squares, rows, design, whole, solutions, perfect, origins)
        solutions.rss[perfect] = 0.0
        for groups, squares in source.map(task):
            solutions.rss[groups] += squares
    counts = np.array([sums.n_obs, sums.n_dropped])
    outcomes = outcomes_of(problem, design, keys, solutions, counts, sums.scaling)
    outcomes.reasons.update(faults)
    too_few: dict[tuple[int, ...], str] = {}
    for group in np.flatnonzero(~solved & ~unsettled).tolist():
        if group not in faults:
            own = tuple(counts[:, group].tolist())
            outcomes.reasons[group] = too_few.get(own) or _refusal(
                rows, design, sums[group]
            )
            if own[0] < count:
                too_few[own] = outcomes.reasons[group]
    return outcomes, np.flatnonzero(unsettled)


def _summed(rows: Rows, design: Design, chunk: Keyed, origins: Batch) -> KeyedSums:
    sums = Sums.of_no_rows(passes.basis_of(design, chunk.batch), chunk.keys.length)

    def add(run: Run) -> dict[int, str]:
        stacked.add_groups(run.columns, run.bounds, sums[run.groups])
        sums.n_obs[run.groups], sums.n_dropped[run.groups] = run.counts
        return run.faults

    each = map_runs(rows, design, chunk, origins, add)
    return KeyedSums(
        chunk.keys, sums, {g: w for faults in each for g, w in faults.items()}
    )


def _squares(
    rows: Rows,
    design: Design,
    whole: KeyedSums,
    solutions: Solutions,
    wanted: NDArray[np.bool_],
    origins: Origins,
    chunk: Keyed,
) -> tuple[Integers, Array]:
    """Return some groups' sums of squares, from the residuals in one chunk."""
    places = find_keys(whole.keys, chunk.keys)
    chunk, places = chunk.only(np.flatnonzero(wanted[places])), places[wanted[places]]

    def squares(run: Run) -> Array:
        groups, (root_weight, *variables) = places[run.groups], run.columns
        scaling = whole.sums.scaling[groups]
        coefficients = solutions.residual_coefficients[groups]
        residuals = stacked.group_residuals(
            [None, *variables], run.bounds, design.degrees, scaling, coefficients
        )
        codes = np.repeat(np.arange(len(groups)), np.diff(run.bounds))
        if root_weight is not None:
            residuals *= root_weight * scaling[codes, SCALE, 0]
        return np.bincount(codes, np.square(residuals), len(groups)).astype(float)

    parts = map_runs(rows, design, chunk, origins(chunk), squares)
    return places, np.concatenate(list(parts))


def _refusal(rows: Rows, design: Design, sums: Sums) -> str:
    if not sums.n_obs:
        return str(no_rows(rows))
    try:
        check_solution(solve(sums), design)
    except LeastwiseError as error:
        return str(error)
    raise AssertionError("A group that failed was solved on its own.")
