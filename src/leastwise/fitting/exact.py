"""The exact solver: one quick pass where that keeps every digit, else a slower one."""

from collections.abc import Callable

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.models import expression as tree
from leastwise.models.expression import Variable
from leastwise.models.spelling import spell
from leastwise.problem import passes
from leastwise.problem.design import Design
from leastwise.problem.indicators import blocked
from leastwise.problem.rows import Rows, log_weight, no_rows, too_few_rows
from leastwise.solve import gram
from leastwise.solve.features import HIGH, SCALE, SHIFT
from leastwise.solve.jit import Array, compiler
from leastwise.solve.ldl import (
    DEPENDENT,
    NEARLY_PERFECT,
    OUT_OF_RANGE,
    SOLVED,
)
from leastwise.solve.moments import Moments
from leastwise.solve.one_call import ONE_CALL_ROWS, solve_in_one_call
from leastwise.solve.solution import Basis, Solution, solve
from leastwise.tables import numeric
from leastwise.tables.memory import MemoryTable
from leastwise.tables.table import Batch


def solve_exactly(rows: Rows, design: Design) -> Solution:
    """Return the least-squares solution, or refuse a design that has none."""
    return _in_one_call(rows, design) or finished(
        rows, design, best_solution(rows, design)
    )


def _in_one_call(rows: Rows, design: Design) -> Solution | None:
    """Solve a few rows in memory, unless they give any trouble."""
    table = rows.table
    if not (compiler.on and isinstance(table, MemoryTable)) or blocked(design):
        return None
    if (batch := table.whole(rows.needed)).length >= ONE_CALL_ROWS:
        return None
    numbers, basis = rows.read(batch), _basis(design, batch)
    if numbers.length < len(design.parameters):
        return None
    columns = passes.kernel_columns(rows, design.variables, numbers, True)
    final, scaling, sums, work, coefficients = solve_in_one_call(
        columns, numbers.length, basis.degrees, basis.roundings, basis.first
    )
    moments = Moments(
        sums, numbers.length, numbers.n_dropped, log_weight(numbers.root_weight)
    )
    solution = Solution(basis, scaling, moments, SOLVED, work, coefficients)
    return solution if final and not _underflowed(solution, design) else None


def finished(rows: Rows, design: Design, solution: Solution) -> Solution:
    """Refuse a failed solution, and measure a nearly perfect one's residuals."""
    check_solution(solution, design)
    if solution.rss < NEARLY_PERFECT * solution.tss:
        solution.work[HIGH, -1, -1] = passes.residual_squares(rows, design, solution)
    return solution


def best_solution(
    rows: Rows,
    design: Design,
    *,
    precise: bool = False,
    solve: Callable[..., Solution] = solve,
) -> Solution:
    """Solve in as few passes as the data allow; the status may be a failure.

    With `precise`, the moments keep 30 digits even if this solution needs fewer.
    Another `solve` may put the moments to other use, and judge them by that.
    """
    length = rows.table.length
    precise |= not gram.plain_is_worth_trying(length or 2**30, design.degrees)
    precise |= blocked(design) is not None
    passes.expect(design, length or 0, precise)
    if sample := passes.sample_columns(rows, design):
        basis, scaling = _basis(design, sample[0]), passes.scaling_of(design, sample[1])
        if not precise and _looks_easy(rows, design, basis, scaling, sample[1]):
            moments = passes.reduce_rows(rows, design, scaling, False)
            solution = solve(moments, basis, scaling, plain=True)
            if solution.status == SOLVED:
                return solution
        if not precise:
            passes.expect(design, length or 0, True)
        solution = solve(
            passes.reduce_rows(rows, design, scaling, True), basis, scaling
        )
        if solution.status == SOLVED and _response_seen(solution):
            return solution
    # The sample may have missed the scale of the data, so look at all of it.
    surveyed = passes.survey(rows, design)
    if surveyed is None:
        raise no_rows(rows)
    few = rows.table.sample(rows.needed, 1)
    basis = _basis(design, few or next(rows.table.batches(rows.needed)))
    return solve(passes.reduce_rows(rows, design, surveyed, True), basis, surveyed)


def _basis(design: Design, batch: Batch) -> Basis:
    return design.basis({n: numeric.rounding(c) for n, c in batch.columns.items()})


def _response_seen(solution: Solution) -> bool:
    """Whether the response shows at all, since underflow would leave only zeros."""
    return bool(solution.moments.gram[HIGH, -1, -1] > 0 or solution.scaling[SHIFT, -1])


def _looks_easy(
    rows: Rows, design: Design, basis: Basis, scaling: Array, sample: list[Array | None]
) -> bool:
    """Judge from a sample whether a plain pass has a chance of being enough."""
    # A computed term is rounded before it is shifted, which costs digits far from 0.
    if design.computed and np.abs(scaling[SHIFT]).max() > 1e3:
        return False
    assert sample[1] is not None
    count, length = len(sample[1]), rows.table.length
    if 4 * design.size > count or (length is not None and length < 100_000):
        return True
    sums = gram.plain_gram(sample, count, design.degrees, scaling)
    moments = Moments(sums, length or count)
    if solve(moments, basis, scaling, plain=True).status == SOLVED:
        return True
    # A sample that determines nothing, as with a rare level, says nothing either.
    return solve(moments, basis, scaling).status != SOLVED


def check_solution(solution: Solution, design: Design) -> None:
    """Refuse a solution that failed, naming the cause."""
    n_obs, names = solution.moments.n_obs, design.parameters
    if n_obs < len(names):
        raise too_few_rows(n_obs, solution.moments.n_dropped, names)
    if solution.status == DEPENDENT:
        raise LeastwiseError(_dependence(solution, design))
    if solution.status == OUT_OF_RANGE or _underflowed(solution, design):
        columns = _listed(list(tree.names(Variable, *design.variables)))
        raise LeastwiseError(
            "A term or a parameter of this fit lies outside the range of float64. "
            f"Rescale {columns} to units nearer to 1."
        )


def _underflowed(solution: Solution, design: Design) -> bool:
    return design.computed and any(
        scale > 1e292 and not isinstance(variable, Variable)
        for scale, variable in zip(
            solution.scaling[SCALE, 1:], design.variables, strict=True
        )
    )


def _dependence(solution: Solution, design: Design) -> str:
    places = {slot: place for place, slot in enumerate(design.slots.tolist())}
    first, *others = [places[feature] for feature in solution.dependency()]
    names, terms = design.parameters, design.terms

    def described(place: int) -> str:
        if not tree.names(Variable, terms[place]):
            return "a constant"
        labelled = not names[place].isidentifier()
        return names[place] if labelled else spell(terms[place], 6)

    name, term = names[first], described(first)
    if not others:
        return (
            f"The data do not determine {name}, because {term} is zero in every row. "
            "Remove that term, or add rows where it is not."
        )
    partners = _listed([names[place] for place in others])
    start = f"The data cannot tell {name} apart from {partners}, because {term}"
    if not tree.names(Variable, terms[first]):
        return f"{start} adds nothing to another. Remove one of them."
    if [design.slots[place] for place in others] == [0]:
        return (
            f"{start} is the same in every row. Remove that term, or add rows where "
            "it differs."
        )
    return (
        f"{start} follows from {_listed([described(place) for place in others])} in "
        "every row, to within rounding. Remove one of these terms, or add rows with "
        "other values."
    )


def _listed(words: list[str]) -> str:
    if len(words) > 8:
        words = [*words[:7], f"{len(words) - 7} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
