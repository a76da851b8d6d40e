"""Fits a linear model to all groups at once, from their moments."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import partial, reduce

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import LeastwiseError
from leastwise.fitting.exact import check_solution
from leastwise.fitting.groups.grouped_rows import Chunk, GroupedRows, origins_of
from leastwise.fitting.groups.outcomes import Outcomes, outcomes_of
from leastwise.fitting.groups.runs import Run, map_runs
from leastwise.fitting.groups.tally import (
    Tally,
    merge_tallies,
    tally_exactly,
)
from leastwise.inference.variation import variation_of
from leastwise.models import expression as tree
from leastwise.models.expression import Expression, Operation
from leastwise.problem.design import Design
from leastwise.problem.rows import Rows, no_rows
from leastwise.solve.features import HIGH, SCALE, SHIFT
from leastwise.solve.grouped import stacked
from leastwise.solve.grouped.stacked import Answers
from leastwise.solve.jit import Array, Integers, compiler
from leastwise.solve.ldl import NEARLY_PERFECT, OUT_OF_RANGE, SOLVED
from leastwise.solve.moments import Moments
from leastwise.solve.solution import Solution, solve
from leastwise.solve.threads import in_parallel, thread_count
from leastwise.tables.grouping import find_keys
from leastwise.tables.table import Batch

#: Below this many rows, sorting them costs too little to be worth avoiding.
SORTED_UP_TO = 2**15
GROUPS_PER_THREAD = 2**10


def fit_together(source: GroupedRows, design: Design) -> tuple[Outcomes, Integers]:
    """Return the outcomes, and the groups that only a fit of their own can settle."""
    rows, whole = source.rows, source.whole
    census = source.census if rows.origins else None
    origins = partial(origins_of, census)
    if whole and design.size == 3 and whole.batch.length > SORTED_UP_TO and compiler.on:
        with suppress(LeastwiseError):
            from leastwise.fitting.groups.unsorted import solve_lines

            answers, counts = solve_lines(rows, design, whole, origins(whole))
            outcomes = outcomes_of(whole.keys, answers, counts, None, rows, design)
            again = np.flatnonzero(answers.status != SOLVED)
            if not len(again):
                return outcomes, again
            rest = copy(source)
            rest.whole = whole.only(again)
            exact, unsettled = _fit_exactly(rest, design, origins)
            outcomes.replace(again, exact)
            return outcomes, again[unsettled]
    return _fit_exactly(source, design, origins)


def is_indicator(term: Expression) -> bool:
    """Whether a term belongs to one level of a category, which a group may lack."""
    return any(isinstance(n, Operation) and n.operator == "==" for n in tree.walk(term))


def _fit_exactly(
    source: GroupedRows, design: Design, origins: Callable[[Chunk], Batch]
) -> tuple[Outcomes, Integers]:
    rows = source.rows
    parts = source.map(lambda chunk: tally_exactly(rows, design, chunk, origins(chunk)))
    tally = reduce(partial(merge_tallies, design=design), parts)
    answers = _solved(tally, design)
    solved = answers.status == SOLVED
    perfect = solved & (answers.rss < NEARLY_PERFECT * answers.explained)
    perfect &= tally.counts[0] > len(design.parameters)
    if perfect.any():
        task = partial(_squares, rows, design, tally, answers, perfect, origins)
        answers.rss[perfect] = 0.0
        for groups, squares in source.map(task):
            answers.rss[groups] += squares
    outcomes = outcomes_of(
        tally.keys, answers, tally.counts, tally.scalings, rows, design
    )
    for group in np.flatnonzero(solved & answers.spans_constant).tolist():
        outcomes.statistics[0, group] = _centred_r_squared(tally, group, design)
    # A scaling from part of a group may have missed its scale, or hidden an underflow.
    unseen = (tally.grams[:, HIGH, -1, -1] == 0) & (tally.scalings[:, SHIFT, -1] == 0)
    unsettled = (answers.status == OUT_OF_RANGE) | (solved & unseen & design.computed)
    unsettled |= solved & (tally.scalings[:, SCALE] > 1e292).any(axis=1)
    unsettled[list(tally.faults)] = False
    outcomes.reasons.update(tally.faults)
    too_few: dict[tuple[int, int], str] = {}
    for group in np.flatnonzero(~solved & ~unsettled).tolist():
        n_obs, n_dropped = counts = tuple(tally.counts[:, group].tolist())
        if group not in tally.faults:
            reason = too_few.get(counts) or _refusal(tally, group, rows, design)
            outcomes.reasons[group] = reason
            if n_obs < len(design.parameters):
                too_few[n_obs, n_dropped] = reason
    return outcomes, np.flatnonzero(unsettled)


def _solved(tally: Tally, design: Design) -> Answers:
    count, (degrees, first, roundings) = (
        tally.keys.length,
        design.basis(tally.roundings),
    )
    optional = np.zeros(design.size - 1, bool)
    optional[design.slots] = [is_indicator(term) for term in design.terms]
    answers = Answers.empty(count, design.size)

    def solve_some(start: int) -> None:
        some = slice(start, start + step)
        grams, scalings = tally.grams[some], tally.scalings[some]
        out = Answers._make(array[some] for array in answers)
        stacked.solve_groups(grams, scalings, degrees, roundings, first, optional, out)

    step = max(-(-count // thread_count()), GROUPS_PER_THREAD)
    starts = range(0, count, step)
    list((in_parallel if len(starts) > 1 else map)(solve_some, starts))
    answers.status[list(tally.faults)] = OUT_OF_RANGE
    return answers


def _squares(
    rows: Rows,
    design: Design,
    tally: Tally,
    answers: Answers,
    wanted: NDArray[np.bool_],
    origins: Callable[[Chunk], Batch],
    chunk: Chunk,
) -> tuple[Integers, Array]:
    """Return some groups' sums of squares, from the residuals in one chunk."""
    places = find_keys(tally.keys, chunk.keys)
    chunk, places = chunk.only(np.flatnonzero(wanted[places])), places[wanted[places]]

    def squares(run: Run) -> Array:
        groups = places[run.groups]
        scalings, amounts = tally.scalings[groups], answers.amounts[groups]
        root_weight, *variables = run.columns
        residuals = stacked.group_residuals(
            [None, *variables], run.bounds, design.degrees, scalings, amounts
        )
        codes = np.repeat(np.arange(len(groups)), np.diff(run.bounds))
        if root_weight is not None:
            residuals *= root_weight * scalings[codes, SCALE, 0]
        return np.bincount(codes, np.square(residuals), len(groups)).astype(float)

    parts = map_runs(rows, design, chunk, origins(chunk), squares)
    return places, np.concatenate(list(parts))


def _centred_r_squared(tally: Tally, group: int, design: Design) -> float:
    solution = _solution(tally, group, design)
    lacking = np.flatnonzero(solution.pivots[:-1] == 0)
    solution.work[HIGH, lacking, lacking] = np.inf
    return variation_of(solution, None).explained


def _solution(tally: Tally, group: int, design: Design) -> Solution:
    moments = Moments(tally.grams[group], *tally.counts[:, group].tolist())
    return solve(moments, design.basis(tally.roundings), tally.scalings[group])


def _refusal(tally: Tally, group: int, rows: Rows, design: Design) -> str:
    if not tally.counts[0, group]:
        return str(no_rows(rows))
    try:
        check_solution(_solution(tally, group, design), design)
    except LeastwiseError as error:
        return str(error)
    raise AssertionError("A group that failed was solved on its own.")
