"""One pass that regresses the residuals of a curve on its slopes."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from leastwise.models.expression import Variable
from leastwise.problem import passes
from leastwise.problem.design import Design
from leastwise.problem.indicators import blocked
from leastwise.problem.rows import Numbers, Rows, log_weight
from leastwise.solve.features import HIGH, SCALE, SHIFT, scale_for
from leastwise.solve.jit import Array
from leastwise.solve.ldl import SOLVED
from leastwise.solve.moments import Moments, merge
from leastwise.solve.solution import Basis, Solution, solve
from leastwise.tables.table import Batch

#: Returns the rows with whatever else a design's variables need, and their residuals.
Local = Callable[[Numbers], tuple[Numbers, Array]]
#: A name that no column of a model can have.
RESIDUALS = "`residuals"

#: Up to this variance inflation, plain sums leave the standard errors ten digits.
PLAIN_INFLATION = 1e5
EPSILON = 2.0**-52


class Pass(NamedTuple):
    """The moments of a design with the residuals as one more variable."""

    moments: Moments
    basis: Basis
    scaling: Array
    #: The regression of the residuals.
    solution: Solution

    @property
    def effect(self) -> Array:
        """The part of the residuals that the design explains, term by term."""
        first, solution = self.basis.first, self.solution
        return solution.work[HIGH, first:-1, -1] / np.sqrt(solution.pivots[first:-1])

    @property
    def norm(self) -> float:
        """The length of the weighted residuals, in the scaling's unit."""
        return math.sqrt(self.moments.gram[:, -1, -1].sum())

    @property
    def total_norm(self) -> float:
        """The same for the response about its mean."""
        sums = self.moments.gram.sum(axis=0)
        return math.sqrt(max(sums[-2, -2] - sums[0, -2] ** 2 / sums[0, 0], 0.0))

    def in_units(self, norm: float) -> float:
        """Take a length from the scaling's unit to the data's."""
        return float(np.ldexp(norm, self.solution.exponent))

    def ordinary(self) -> Solution:
        """Return the regression of the response itself."""
        sums = np.ascontiguousarray(self.moments.gram[:, :-1, :-1])
        scaling = np.ascontiguousarray(self.scaling[:, :-1])
        return solve(self.moments._replace(gram=sums), self.basis, scaling)


class Corrector:
    """Makes passes in one scaling, turning to double-double sums once needed."""

    def __init__(
        self, rows: Rows, design: Design, basis: Basis, scaling: Array
    ) -> None:
        self.rows, self.basis = rows, basis
        self.precise = blocked(design) is not None
        self.scaling = np.column_stack([scaling, [scaling[SCALE, -1], 0.0]])
        self.design = replace(
            design,
            variables=(*design.variables, Variable(RESIDUALS)),
            degrees=np.append(design.degrees, 1),
        )

    def __call__(
        self, local: Local, trust: Callable[[Array], Array] | None = None
    ) -> Pass:
        """`trust` turns weighted residuals into factors for the weights' roots."""
        rows, design = self.rows, self.design

        def reduce_batch(batch: Batch) -> Moments:
            if rows.table.length is None:
                passes.expect(design, batch.length, self.precise)
            numbers = rows.read(batch)
            root_weight = numbers.root_weight
            with np.errstate(all="ignore"):
                numbers, residuals = local(numbers)
                if trust:
                    factors = trust(
                        residuals if root_weight is None else residuals * root_weight
                    )
                    root_weight = (
                        factors if root_weight is None else root_weight * factors
                    )
            values = {**numbers.values, RESIDUALS: (residuals, None)}
            weighted = numbers._replace(values=values, root_weight=root_weight)
            sums = passes.gram_of(rows, design, self.scaling, self.precise, weighted)
            logs = log_weight(numbers.root_weight)
            return Moments(sums, numbers.length, numbers.n_dropped, logs)

        passes.expect(design, rows.table.length or 0, self.precise)
        moments = reduce(merge, rows.table.map(rows.needed, reduce_batch))
        kept = [*range(design.size - 2), design.size - 1]
        sums = moments.gram.take(kept, axis=1).take(kept, axis=2)
        scaling = np.delete(self.scaling, -2, axis=1)
        solution = solve(moments._replace(gram=sums), self.basis, scaling)
        if not self.precise and math.isfinite(sums.sum()) and not _is_easy(solution):
            self.precise = True
            return self(local, trust)
        return Pass(moments, self.basis, self.scaling, solution)


def centre_response(scaling: Array, response: Array, *, shifted: bool) -> Array:
    """Return the scaling with the response about its median, which outliers spare."""
    scaling = scaling.copy()
    middle = len(response) // 2
    scale = scale_for(np.abs(response).max())
    scaling[SCALE, -1] = scale
    scaling[SHIFT, -1] = np.sort(response)[middle] * scale if shifted else 0.0
    return scaling


def _is_easy(solution: Solution) -> bool:
    if solution.status != SOLVED:
        return False
    squares = solution.moments.gram[HIGH].diagonal()[:-1]
    inflation = np.square(solution.whitener).sum(axis=0) * squares
    return bool(inflation.max() <= PLAIN_INFLATION)
