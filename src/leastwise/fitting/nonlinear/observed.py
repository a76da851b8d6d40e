"""The sample that a search runs on, with its response."""

from typing import NamedTuple

from leastwise.problem.sample import Sample, Sampling
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.jit import Array


class Observed(NamedTuple):
    """Rows, and the response to fit them to, whose outliers may have been tamed."""

    rows: Sample
    response: Array

    @property
    def numbers(self) -> Numbers:
        """The rows' values."""
        return self.rows.numbers

    def thinned(self, size: int, tails: bool, score: Array | None = None) -> "Observed":
        """Return about `size` rows; with `tails`, many extreme in their score."""
        scores = [self.response if score is None else score]
        chosen, counts = self.rows.choose(Sampling(size, lambda _: scores, tails))
        if len(chosen) == len(self.response):
            return self
        return Observed(
            Sample(self.numbers.take(chosen), counts), self.response[chosen]
        )
