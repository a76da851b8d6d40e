"""What a run of rows reduces to, and how two runs merge."""

from typing import NamedTuple

import numpy as np

from leastwise.solve.double_double import two_sum
from leastwise.solve.features import HIGH, LOW
from leastwise.solve.jit import Array


class Moments(NamedTuple):
    """A double-double Gram matrix with its counts."""

    gram: Array
    n_obs: int
    n_dropped: int = 0
    #: The sum of the logarithms of the weights, which the likelihood needs.
    log_weight: float = 0.0


def merge(left: Moments, right: Moments) -> Moments:
    """Return the moments of both runs of rows together."""
    gram = np.empty_like(left.gram)
    with np.errstate(all="ignore"):
        gram[HIGH], error = two_sum(left.gram[HIGH], right.gram[HIGH])
        gram[LOW] = error + (left.gram[LOW] + right.gram[LOW])
    return Moments(
        gram,
        left.n_obs + right.n_obs,
        left.n_dropped + right.n_dropped,
        left.log_weight + right.log_weight,
    )
