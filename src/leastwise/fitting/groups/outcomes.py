"""What the table of groups reports, one entry for each group."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leastwise.fitting.result import Fit
from leastwise.solve.jit import Array, Integers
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
            own[:, groups] = new  # type: ignore[index]
        self.reasons.update({int(groups[g]): why for g, why in other.reasons.items()})

    def record(self, group: int, fit: Fit, parameters: Sequence[str]) -> None:
        """Enter one group's fit, which may lack some of the parameters."""
        self.params[:, group] = [fit.params.get(name, np.nan) for name in parameters]
        self.stderr[:, group] = [fit.stderr.get(name, np.nan) for name in parameters]
        self.statistics[:, group] = [getattr(fit, name) for name in STATISTICS]
        self.counts[:, group] = fit.n_obs, fit.n_dropped
