"""What the table of groups reports, one entry for each group."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leastwise.inference.result import Fit
from leastwise.problem.design import Design
from leastwise.problem.rows import Rows
from leastwise.solve.features import SCALE
from leastwise.solve.grouped.stacked import Answers
from leastwise.solve.jit import Array, Integers
from leastwise.solve.ldl import SOLVED
from leastwise.solve.rebasing import binary_exponents, feature_powers
from leastwise.tables.table import Batch

#: Attributes of `Fit`, in the order of `Outcomes.statistics`.
STATISTICS = ("r_squared", "residual_sd", "mse")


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
    def blank(cls, keys: Batch, parameters: int) -> "Outcomes":
        """Return outcomes in which no group is fitted yet."""
        sizes = parameters, parameters, len(STATISTICS)
        params, stderr, rest = (np.full((size, keys.length), np.nan) for size in sizes)
        return cls(keys, params, stderr, rest, np.zeros((2, keys.length), np.int64), {})

    def replace(self, groups: Integers, other: "Outcomes") -> None:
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


def outcomes_of(
    keys: Batch,
    answers: Answers,
    counts: Integers,
    scalings: Array | None,
    rows: Rows,
    design: Design,
) -> Outcomes:
    """Compute what `Fit` does for one solution; with no scalings, all scales are 1."""
    slots, multipliers = design.slots, design.multipliers[:, None]
    exponents = np.zeros((len(design.degrees) + 1, 1), np.int32)
    if scalings is not None:
        exponents = binary_exponents(scalings[:, SCALE].T)
    variables, powers = (part[slots] for part in feature_powers(design.degrees))
    root_weight, response = exponents[0], exponents[-1]
    units = exponents[variables] * powers[:, None].astype(np.int32)
    blank = np.where(answers.status == SOLVED, 1.0, np.nan)
    with np.errstate(all="ignore"):
        params = answers.coefficients.T[slots] * blank / multipliers
        dof = counts[0] - np.isfinite(params).sum(axis=0)
        rss = np.where(dof > 0, answers.rss, 0.0) * blank
        scale = np.sqrt(rss / dof)
        sizes = np.sqrt(answers.variances.T[slots]) / np.abs(multipliers)
        if rows.weighting and rows.weighting.kind == "sigma":
            stderr = _rescaled(sizes, units + root_weight)
        else:
            stderr = _rescaled(sizes * scale, units - response)
        stderr[np.isnan(params)] = np.nan
        statistics = [
            answers.explained / (rss + answers.explained),
            _rescaled(scale, -response - root_weight),
            _rescaled(rss / answers.weights, -2 * response),
        ]
    return Outcomes(keys, params, stderr, np.array(statistics), counts, {})


def _rescaled(values: Array, exponents: Integers) -> Array:
    return np.ldexp(values, exponents) if exponents.any() else values
