"""What the table of groups reports, one entry for each group."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leastwise.inference.result import Fit
from leastwise.inference.variation import Variation
from leastwise.problem.arguments import Problem
from leastwise.problem.design import Design
from leastwise.solve.features import SCALE
from leastwise.solve.grouped.stacked import Solutions
from leastwise.solve.jit import Array, Integers
from leastwise.solve.precision import SOLVED
from leastwise.solve.sums import binary_exponents, coefficient_exponents
from leastwise.tables.table import Batch

#: Members of `Fit` and of `Variation`, in the order of `Outcomes.statistics`. The last
#: is shown only where sigma was given.
STATISTICS = ("r_squared", "residual_sd", "mse", "reduced_chi_square")


class Outcomes(NamedTuple):
    """Each array has one column for each group; nan where it was not fitted."""

    keys: Batch
    params: Array
    stderr: Array
    statistics: Array
    #: The numbers of rows used and dropped.
    counts: Integers
    reasons: dict[int, str]

    @classmethod
    def blank(cls, keys: Batch, parameters: int) -> Outcomes:
        """Return outcomes in which no group is fitted yet."""
        sizes = parameters, parameters, len(STATISTICS)
        params, stderr, rest = (np.full((size, keys.length), np.nan) for size in sizes)
        return cls(keys, params, stderr, rest, np.zeros((2, keys.length), np.int64), {})

    def replace(self, groups: Integers, other: Outcomes) -> None:
        """Take these groups' outcomes from `other`, which holds just them."""
        for own, new in zip(self[1:-1], other[1:-1], strict=True):
            own[:, groups] = new
        self.reasons.update({int(groups[g]): why for g, why in other.reasons.items()})

    def record(self, group: int, fit: Fit, parameters: Sequence[str]) -> None:
        """Enter one group's fit, which may lack some of the parameters."""
        self.params[:, group] = [fit.params.get(name, np.nan) for name in parameters]
        self.stderr[:, group] = [fit.stderr.get(name, np.nan) for name in parameters]
        self.statistics[:, group] = [getattr(fit, name) for name in STATISTICS]
        self.counts[:, group] = fit.n_obs, fit.n_dropped


@np.errstate(all="ignore")
def outcomes_of(
    problem: Problem,
    design: Design,
    keys: Batch,
    solutions: Solutions,
    counts: Integers,
    scaling: Array,
) -> Outcomes:
    """Return each group's figures; `scaling` is each group's own, or one for all."""
    blank = np.where(solutions.status == SOLVED, 1.0, np.nan)
    params = design.by_parameter(solutions.coefficients.T) * blank
    is_fitted = np.isfinite(params)
    n_params = is_fitted.sum(axis=0)
    rss = np.where(counts[0] > n_params, solutions.rss, 0.0) * blank
    exponents = binary_exponents(scaling[:, SCALE])
    variation = Variation(
        rss=rss,
        explained=solutions.explained,
        total=rss + solutions.explained,
        centred=None,
        n_obs=counts[0],
        n_params=n_params,
        total_weight=solutions.total_weight,
        response_exponent=exponents[:, -1],
        weight_exponent=exponents[:, 0],
        has_sigma=problem.has_sigma,
    )
    lengths = np.sqrt(solutions.variances[:, : design.size - 1])
    lengths = np.ldexp(lengths, coefficient_exponents(scaling, design.degrees))
    stderr = np.abs(design.by_parameter(lengths.T)) * variation.error_scale
    stderr[~is_fitted] = np.nan
    statistics = np.array([getattr(variation, name) for name in STATISTICS])
    return Outcomes(keys, params, stderr, statistics, counts, {})
