"""What every benchmark tool's reader yields: one benchmark at one setting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

SECONDS_PER = {
    "ps": 1e-12,
    "ns": 1e-9,
    "us": 1e-6,
    "ms": 1e-3,
    "s": 1.0,
    "min": 60.0,
    "hr": 3600.0,
    "day": 86400.0,
}


@dataclass(frozen=True)
class Run:
    """The repeats of one benchmark, before it is known which number is its size."""

    #: The benchmark's name, then the parts that its tool joins on with slashes.
    path: Sequence[str]
    #: Repeats of "time" and "cpu_time" in seconds, "memory" in bytes, "allocations"
    #: or anything else. A run that failed or was skipped has none.
    costs: Mapping[str, Sequence[float]]
    parameters: Mapping[str, str] = field(default_factory=dict)
    #: What tells runs apart but is never their size, such as a package or a runtime.
    settings: Mapping[str, str] = field(default_factory=dict)
    machine: str = ""
