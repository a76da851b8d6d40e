"""A series that could not be judged, kept so that it does not stop the others."""

from dataclasses import dataclass
from typing import Any

from leastwise.errors import LeastwiseError
from leastwise.growth.classify import classify
from leastwise.growth.verdict import Verdict
from leastwise.measuring.measurements import Measurements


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


def try_classify(series: Measurements | Verdict) -> Verdict | Unjudged:
    """Return the verdict on a series, or why there is none."""
    if isinstance(series, Verdict):
        return series
    try:
        return classify(series)
    except LeastwiseError as error:
        return Unjudged(series, str(error))
