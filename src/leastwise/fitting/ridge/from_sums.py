"""The way that suits any matrix: the sums and the solver of `lw.fit`.

One Gram matrix holds the columns and then all the targets, so the rows are read once.
"""

from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.models import expression as tree
from leastwise.models.calculus import Terms
from leastwise.models.expression import Variable
from leastwise.models.model import check_terms
from leastwise.problem import passes
from leastwise.problem.design import Design, lay_out
from leastwise.problem.rows import Rows
from leastwise.problem.weighting import Amounts, Weighting
from leastwise.solve import double_double
from leastwise.solve.features import HIGH, LOW, SCALE, SHIFT
from leastwise.solve.jit import Array, compiler
from leastwise.solve.precision import DEPENDENT, DOUBLE_DOUBLE, SOLVED, SURVEYED
from leastwise.solve.solution import Solution, solve
from leastwise.solve.sums import Sums, binary_exponents
from leastwise.tables.memory import MemoryTable


class Regression(NamedTuple):
    """The answer, with a row for each target."""

    slopes: Array
    intercepts: Array
    #: The columns that follow from those before them.
    dependent: list[int]


def sum_and_solve(
    columns: list[Any], weights: Array | None, alphas: Array, has_intercept: bool
) -> tuple[Sums, list[Solution]]:
    """Reduce the columns, of which the last are one target for each of `alphas`."""
    compiler.begin()
    design = _design(len(columns) - len(alphas), len(alphas), has_intercept)
    names = tree.columns(*design.variables)
    sources = dict(zip(names, columns, strict=True))
    table = MemoryTable({**sources, "sample_weight": weights})
    table.whole(names)
    weighting = None if weights is None else Weighting(False, Amounts("sample_weight"))
    for sums, rung in passes.climb(Rows(table, names, weighting), design):
        # Dependence is an answer too, unless a column may just have underflowed.
        seen = (sums.norms > 0) | (sums.scaling[SHIFT] != 0)
        is_final = rung == DOUBLE_DOUBLE and seen.all()
        solutions = solve_targets(sums, alphas, SURVEYED if is_final else rung)
        if all(solution.status in (SOLVED, DEPENDENT) for solution in solutions):
            break
    return sums, solutions


def solve_targets(sums: Sums, alphas: Array, rung: int = SURVEYED) -> list[Solution]:
    """Solve for each target, with its own penalty."""
    count, solutions = len(sums.basis.degrees) - len(alphas), []
    for target, alpha in enumerate(alphas.tolist(), count):
        own = sums.select([*range(count), target]) if len(alphas) > 1 else sums
        solutions.append(solve(_penalised(own, alpha) if alpha else own, rung))
    return solutions


def regression_of(solutions: list[Solution]) -> Regression:
    """Read the coefficients; of several sets that fit alike, the shortest."""
    answers, dependent = [], set()
    for solution in solutions:
        coefficients = solution.coefficients[:-1]
        if solution.status == DEPENDENT:
            free = np.flatnonzero(solution.pivots[1:-1] == 0)
            coefficients = _shortest(solution, free + 1)
            dependent.update(free.tolist())
        finite = np.isfinite(coefficients).all()
        if solution.status not in (SOLVED, DEPENDENT) or not finite:
            raise LeastwiseError(
                "A coefficient lies outside the range of float64. Rescale X or y to "
                "units nearer to 1."
            )
        answers.append(coefficients)
    table = np.array(answers)
    return Regression(table[:, 1:].copy(), table[:, 0].copy(), sorted(dependent))


@lru_cache(maxsize=32)
def _design(count: int, targets: int, has_intercept: bool) -> Design:
    check_terms(count + has_intercept)
    names = [f"X[:, {k}]" for k in range(count)] + [f"y{k}" for k in range(targets)]
    terms: Terms = {name: Variable(name) for name in names[:-1]}
    constant: Terms = {"intercept": tree.ONE} if has_intercept else {}
    return lay_out({**constant, **terms}, Variable(names[-1]))


def _penalised(sums: Sums, alpha: float) -> Sums:
    """Add alpha to each column's sum of squares, rescaling any that it dwarfs."""
    gram, scaling = sums.gram.copy(), sums.scaling.copy()
    fraction, exponent = np.frexp(alpha)
    exponents = binary_exponents(scaling[SCALE])
    sizes = exponent + 2 * (exponents[0] + exponents[1:-1])
    shrink = np.zeros_like(exponents)
    shrink[1:-1] = -np.maximum(sizes // 2 - 100, 0)
    if shrink.any():
        gram, scaling = (
            np.ldexp(gram, shrink + shrink[:, None]),
            np.ldexp(scaling, shrink),
        )
    penalty = np.ldexp(fraction, sizes + 2 * shrink[1:-1])
    diagonal = np.arange(1, len(exponents) - 1)
    parts = gram[HIGH, diagonal, diagonal], gram[LOW, diagonal, diagonal]
    gram[:, diagonal, diagonal] = double_double.add(*parts, penalty, 0.0)
    # The penalty determines every slope, however coarsely its column was rounded.
    basis = sums.basis._replace(roundings=0 * sums.basis.roundings)
    return replace(sums, basis=basis, scaling=scaling, gram=gram)


def _shortest(solution: Solution, free: Any) -> Array:
    """Return the solution with the least norm; the intercept's size does not count."""
    exponents = solution.exponents
    null = solution.unshifting[:-1, free]
    # What rounding leaves of an unrelated column could be large in that column's units.
    norms = solution.sums.norms[:-1]
    unrelated = np.abs(null) * norms[:, None] < 1e-15 * norms[free]
    unrelated[0] = False
    with np.errstate(all="ignore"):
        null = np.ldexp(null, exponents[:, None] - exponents[free])
        null[unrelated] = 0.0
        null /= np.abs(null[1:]).max(axis=0)
        coefficients: Array = solution.coefficients[:-1].copy()
        if not (np.isfinite(null).all() and np.isfinite(coefficients).all()):
            return coefficients * np.nan
        orthogonal, triangle = np.linalg.qr(null[1:])
        # Twice, since the first step may cancel most of the digits.
        for _ in range(2):
            steps = np.linalg.solve(triangle, orthogonal.T @ coefficients[1:])
            coefficients -= null @ steps
    return coefficients
