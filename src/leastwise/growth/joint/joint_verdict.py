"""What measurements at several sizes say about growth, and how surely."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from leastwise.errors import LeastwiseError
from leastwise.growth.calibration import FUTURE_HEIGHT, FUTURE_NOISE, FUTURE_STEPS
from leastwise.growth.classes import Floats, parse_class
from leastwise.growth.joint.products import JointClass
from leastwise.growth.joint.surfaces import CostSurface
from leastwise.growth.lines import LineGrowth
from leastwise.growth.verdict import Ranked, Verdict, checked_level, checked_sizes
from leastwise.measuring.sweeps import Sweeps
from leastwise.wording import listed
lazy from leastwise.report.joint_text import joint_equation, joint_summary


@dataclass(frozen=True, repr=False, eq=False)
class JointVerdict(Ranked):
    """The class that fits a cost of two or three sizes, with the doubt that is left."""

    measurements: Sweeps
    belief: Mapping[str, float]
    classes: Mapping[str, JointClass]
    #: The fitted equation of each candidate.
    surfaces: Mapping[str, CostSurface]
    #: The verdict along each sweep, in which n stands for the sizes that it varies.
    sweeps: tuple[Verdict, ...]
    #: What a guard has added to the notes.
    remarks: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """The name of what was measured."""
        return self.measurements.name

    @property
    def size_names(self) -> tuple[str, ...]:
        return self.measurements.size_names

    @property
    def remedy(self) -> str:
        """What would settle the doubt, in words; empty when conclusive."""
        sizes = listed(self.size_names)
        advice = f"Measure each of {sizes} over a wider range, with the others small."
        return "" if self.conclusive else advice

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(
            filter(None, (*self.measurements.notes, self.remedy, *self.remarks))
        )

    @property
    def lines(self) -> list[LineGrowth]:
        """The steepest lines of the steepest sweep, in its one size."""
        steepest = max(self.sweeps, key=lambda one: parse_class(one.best), default=None)
        return steepest.lines if steepest else []

    @property
    def equation(self) -> str:
        """The best class's equation in human units: "time = 90 ns × n*m + 2 µs"."""
        return joint_equation(self)

    def predict(self, *positional: ArrayLike, **named: ArrayLike) -> Any:
        """Return the cost at these sizes, as in `predict(n=1000, m=50)`."""
        points, shape = self._points(positional, named)
        return _shaped(self.surfaces[self.best](points), shape)

    def predict_interval(
        self, *positional: ArrayLike, level: float = 0.95, **named: ArrayLike
    ) -> tuple[Any, Any]:
        """Return `low, high`: every candidate's equation, widened by its error."""
        points, shape = self._points(positional, named)
        normal = NormalDist().inv_cdf((1 + checked_level(level)) / 2)
        logs, known = (
            np.log(np.maximum(points, 1)),
            np.log(np.maximum(self.measurements.sizes, 1)),
        )
        beyond = np.maximum(logs[:, None] - known, 0).sum(axis=2).min(axis=1)
        timed = self.measurements.sweeps[0].kind.timed
        # Caches that have not been reached can only slow.
        slowing = np.exp(
            timed * normal * FUTURE_HEIGHT * np.sqrt(FUTURE_STEPS * beyond)
        )
        ends = [
            surface(points)
            * np.exp(side * normal * (surface.error + timed * FUTURE_NOISE))
            for surface in self.surfaces.values()
            for side in (-1, 1)
        ]
        return _shaped(np.min(ends, axis=0), shape), _shaped(
            np.max(ends, axis=0) * slowing, shape
        )

    def to_dict(self, predict: Sequence[Mapping[str, float]] = ()) -> dict[str, Any]:
        """Return plain data for JSON, with a prediction at each point in `predict`."""
        return joint_summary(self, predict).to_dict()

    def summary(self) -> str:
        """Return the verdict, its equation, its sweeps and its notes as text."""
        return joint_summary(self).text()

    def _repr_html_(self) -> str:
        return joint_summary(self).html()

    def _points(
        self, positional: Sequence[ArrayLike], named: Mapping[str, ArrayLike]
    ) -> tuple[Floats, tuple[int, ...]]:
        names = self.size_names
        given = dict(zip(names, positional, strict=False)) | dict(named)
        if len(positional) + len(named) != len(names) or given.keys() != set(names):
            example = ", ".join(f"{name}=1000" for name in names)
            raise LeastwiseError(f"Give each size once, as in {example}.")
        try:
            sizes = np.broadcast_arrays(*[checked_sizes(given[name]) for name in names])
        except LeastwiseError:
            raise
        except ValueError:
            raise LeastwiseError("Give as many values of each size, or one.") from None
        return np.column_stack([one.ravel() for one in sizes]), sizes[0].shape


def _shaped(values: Floats, shape: tuple[int, ...]) -> Any:
    return values.reshape(shape) if shape else float(values[0])
