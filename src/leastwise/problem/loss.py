"""What a fit minimises: the squares of its residuals, or Huber's loss."""

import math
from typing import Any, NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.solve.jit import Array


class Loss(NamedTuple):
    """Squares for residuals up to `threshold` scales, and absolute values beyond."""

    name: str
    #: What a summary calls a fit under this loss.
    title: str
    threshold: float

    @property
    def is_robust(self) -> bool:
        """Whether it discounts outliers, and so has a scale and no likelihood."""
        return self.threshold < math.inf

    def irls_roots(self, residuals: Array, scale: Any) -> Array:
        """Return the roots of the weights that make least squares act as this loss."""
        limit = self.threshold * scale
        roots: Array = np.sqrt(limit / np.maximum(np.abs(residuals), limit))
        return roots

    def fewest_rows(self, n_params: int) -> int:
        """Return the rows that leave an error to estimate, and outliers to tell."""
        return (1 + self.is_robust) * n_params + 1

    def check_rows(self, n_obs: int, n_params: int) -> None:
        """Refuse rows so few that a robust fit could pass through half of them."""
        if self.is_robust and n_obs < (fewest := self.fewest_rows(n_params)):
            raise LeastwiseError(
                f"{n_obs} rows are too few to tell outliers from a fit of {n_params} "
                f"parameters. Give loss={self.name!r} at least {fewest} "
                "rows, or fit by least squares."
            )


SQUARES = Loss("squares", "Least-squares fit", math.inf)
#: This threshold is 95% efficient on normal errors (Huber, 1964).
HUBER = Loss("huber", "Huber fit", 1.345)


def loss_named(name: Any) -> Loss:
    """Return the loss that `loss=` asks for."""
    for loss in (SQUARES, HUBER):
        if isinstance(name, str) and name.lower() == loss.name:
            return loss
    raise LeastwiseError(
        f"{name!r:.40} is not a loss. Use 'squares', or 'huber' to resist outliers."
    )
