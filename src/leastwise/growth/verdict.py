"""What a series says about growth, and how surely."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from leastwise.errors import LeastwiseError
from leastwise.growth import intervals
from leastwise.growth.classes import Floats
from leastwise.growth.equations import CostCurve
from leastwise.growth.lines import LineGrowth
from leastwise.growth.series import Series
from leastwise.measuring.measurements import Measurements
lazy from leastwise.fitting.fit import fit
lazy from leastwise.inference.result import Fit
lazy from leastwise.report.export import figure
lazy from leastwise.report.verdict_text import equation_text, verdict_summary
lazy from leastwise.solve.jit import single_job

CONCLUSIVE = 0.90
CANDIDATES = 0.95


def likeliest(belief: Mapping[str, float]) -> tuple[str, ...]:
    """Return the fewest classes that together hold 95% of the belief."""
    names = sorted(belief, key=lambda name: -belief[name])
    held = np.cumsum([belief[name] for name in names])
    return tuple(names[: int(np.searchsorted(held, CANDIDATES)) + 1])


class Ranked:
    """What every verdict has: a belief in each class, and what follows from that."""

    belief: Mapping[str, float]

    @property
    def best(self) -> str:
        """The likeliest class."""
        return self.candidates[0]

    @property
    def candidates(self) -> list[str]:
        """The classes still possible, likeliest first: 95% of the belief or more."""
        return list(likeliest(self.belief))

    @property
    def conclusive(self) -> bool:
        """Whether one class holds at least 90% of the belief."""
        return self.belief[self.best] >= CONCLUSIVE

    def summary(self) -> str:
        raise NotImplementedError

    def plot(self, ax: Any = None) -> Any:
        """Draw the measurements and the candidates' curves; return the figure."""
        return figure(self, ax=ax)

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}(best={self.best!r}, conclusive={self.conclusive}, "
            f"candidates={self.candidates})"
        )


@dataclass(frozen=True, repr=False, eq=False)
class Verdict(Ranked):
    """The class of growth that fits some measurements, with the doubt that is left."""

    measurements: Measurements
    #: The probability of each class, likeliest first.
    belief: Mapping[str, float]
    #: The fitted equation of each class that holds any belief worth drawing.
    curves: Mapping[str, CostCurve]
    #: The one cost per size that was judged.
    series: Series
    #: The standard deviations, up to a factor, with which the curves were fitted.
    sigma: Floats
    #: The power of n that the series shows, beyond its overhead; 95% interval.
    exponent: float
    exponent_interval: tuple[float, float]
    notes: tuple[str, ...] = ()
    #: For exponential growth, the factor per unit of n; 95% interval.
    base: float | None = None
    base_interval: tuple[float, float] | None = None
    #: Whether the equation reproduces every value.
    exact: bool = False
    #: The size to measure next when not conclusive. It may lie below those measured.
    next_size: int | None = None
    #: What would settle the doubt, in words; empty when conclusive.
    remedy: str = ""
    #: The first size after a sudden rise in the cost per step.
    step_at: float | None = None
    #: The size from which a steeper term than `best` seems to be taking over.
    emerging_at: float | None = None
    #: After a search, the family of inputs that was judged, and source that defines it.
    builder: Callable[[int], Any] | None = None
    recipe: str | None = None
    #: Works out `lines`, which few callers ask for.
    _blame: Callable[[], list[LineGrowth]] = list

    @cached_property
    def lines(self) -> list[LineGrowth]:
        """The lines of Python that grow fastest, the steepest first."""
        return self._blame()

    @property
    def name(self) -> str:
        """The name of what was measured."""
        return self.measurements.name

    @property
    def equation(self) -> str:
        """The best class's equation in human units: "time = 31 ns × n^2 + 2 µs"."""
        return equation_text(self.curves[self.best], self.measurements)

    @cached_property
    def fit(self) -> Fit:
        """The best class's equation as a `Fit`, with x the size and y the cost."""
        model = self.curves[self.best].model()
        with single_job():
            # The deviations are known only up to a factor, which the residuals give.
            weights = (self.sigma.min() / self.sigma) ** 2
            return fit(self.series.sizes, self.series.costs, model, weights=weights)

    def predict(self, n: ArrayLike) -> Any:
        """Return the cost at size n, or at each of several.

        It follows the best equation, but never strays far from a measurement.
        """
        return _like(n, intervals.prediction(self, checked_sizes(n)))

    def predict_interval(self, n: ArrayLike, level: float = 0.95) -> tuple[Any, Any]:
        """Return `low, high` for a measurement at n, with the doubt about the class."""
        low, high = intervals.interval(self, checked_sizes(n), checked_level(level))
        return _like(n, low), _like(n, high)

    def max_size(self, seconds: float) -> float:
        """Return the largest whole n whose predicted cost is within a limit.

        The limit is in the unit of the measurements. The answer is 0 if no size fits
        and infinity if all do.
        """
        if not seconds > 0:
            raise LeastwiseError(f"The limit must be above zero; got {seconds!r}.")
        return intervals.largest_within(self.predict, seconds)

    def overtakes(self, other: Verdict) -> float | None:
        """Return the size from which this costs more than `other`, having cost less.

        None if that does not happen by a thousand times the largest size measured.
        """
        return intervals.crossover(self, other)

    def to_dict(self, predict: ArrayLike = ()) -> dict[str, Any]:
        """Return plain data for JSON, with a prediction at each size in `predict`."""
        return verdict_summary(self, np.ravel(predict).tolist()).to_dict()

    def summary(self) -> str:
        """Return the verdict, its equation and its notes as text."""
        return verdict_summary(self).text()

    def _repr_html_(self) -> str:
        return verdict_summary(self).html()


@dataclass(frozen=True)
class Unjudged:
    """Measurements, and the reason that they have no verdict."""

    measurements: Measurements
    reason: str

    @property
    def name(self) -> str:
        """The name of what was measured."""
        return self.measurements.name

    @property
    def notes(self) -> tuple[str, ...]:
        """What was skipped or assumed in measuring or reading."""
        return self.measurements.notes

    def to_dict(self) -> dict[str, Any]:
        """Return the keys of a verdict that apply, and the reason."""
        return {
            "name": self.name,
            "best": None,
            "conclusive": False,
            "candidates": [],
            "reason": self.reason,
            "notes": list(self.notes),
            "metric": self.measurements.metric,
            "unit": self.measurements.unit,
            "sizes": list(self.measurements.sizes),
            "values": [list(repeats) for repeats in self.measurements.values],
        }


def checked_level(level: float) -> float:
    if not 0 < level < 1:
        raise LeastwiseError(
            f"The level must lie between 0 and 1, such as 0.95; got {level!r}."
        )
    return level


def checked_sizes(n: ArrayLike) -> Floats:
    try:
        sizes = np.asarray(n, dtype=float)
    except TypeError, ValueError, OverflowError:
        sizes = np.array(np.nan)
    if not (np.isfinite(sizes) & (sizes >= 0)).all():
        raise LeastwiseError(f"A size must be a finite number from 0 up; got {n!r}.")
    return sizes


def _like(n: ArrayLike, values: Floats) -> Any:
    return values if np.ndim(n) else float(values)
