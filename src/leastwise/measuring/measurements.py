"""The record of what one piece of code cost at several sizes."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Measurements:
    """Every raw repeat at each size, the sizes ascending and distinct."""

    sizes: tuple[float, ...]
    values: tuple[tuple[float, ...], ...]
    metric: str = "time"
    #: "s", "bytes", "steps" or "instructions"; None where the source gave no unit.
    unit: str | None = "s"
    name: str = ""
    machine: str = ""
    interpreter: str = ""
    #: How the values were taken, such as the tool or whether rounds were interleaved.
    method: Mapping[str, str | float | bool] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
