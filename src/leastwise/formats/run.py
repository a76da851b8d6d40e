"""What every benchmark tool's reader yields: one benchmark at one setting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from leastwise.units import known_unit, ratio

SKIPPED = "skipped"


@dataclass(frozen=True)
class BenchmarkRun:
    """The repeats of one benchmark, before it is known which number is its size."""

    #: The benchmark's name, then the parts that its tool joins on with slashes.
    path: Sequence[str]
    #: Repeats of "time" and "cpu_time" in seconds, "memory" in bytes, "allocations"
    #: or anything else. A run with none has failed, unless it has an `excuse`.
    costs: Mapping[str, Sequence[float]]
    parameters: Mapping[str, str] = field(default_factory=dict)
    #: What tells runs apart but is never their size, such as a package or a runtime.
    settings: Mapping[str, str] = field(default_factory=dict)
    machine: str = ""
    #: Why it is left out through no fault of the code, such as `SKIPPED`.
    excuse: str = ""
    #: For any cost that was recorded but does not measure this run, the reason.
    unsound: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Unseen:
    """A sign that the results leave out something that should have been measured."""

    sentence: str


def seconds_per(unit: str) -> float:
    """Return the length of a tool's unit of time."""
    factor = 86_400 if unit == "day" else ratio(known_unit(unit) or unit, "s")
    if factor is None:
        raise KeyError(unit)
    return float(factor)
