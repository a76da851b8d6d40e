"""What a nonlinear or Huber fit knows that its linear problem does not."""

from typing import NamedTuple

from leastwise.solve.solution import Solution


class Adjustment(NamedTuple):
    """Norms are roots of weighted sums of squares, in the data's units."""

    residual_norm: float
    #: Of the response about its mean.
    total_norm: float
    loss: str = "squares"
    #: Stands in for the residual standard deviation in standard errors.
    scale: float | None = None
    #: A solution of the same design whose coefficients are the parameters. Without
    #: one, predictions come from the model's own expression.
    curve: Solution | None = None
    notes: tuple[str, ...] = ()
