"""Parameters with their standard errors, and the tests that follow from the two."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from leastwise.inference import statistics


@dataclass(frozen=True)
class Estimates:
    """Every mapping is by the parameter's name."""

    params: Mapping[str, float]
    stderr: Mapping[str, float]
    #: Of Student's t; infinite where the errors' variance was given, not estimated.
    dof: float

    @property
    def t_values(self) -> Mapping[str, float]:
        """Each parameter over its standard error."""
        return {n: statistics.ratio(p, self.stderr[n]) for n, p in self.params.items()}

    @property
    def p_values(self) -> Mapping[str, float]:
        """The chance of a t so far from 0, either way, if the parameter were 0."""
        tails = statistics.t_p_value(list(self.t_values.values()), self.dof)
        return dict(zip(self.params, tails.tolist(), strict=True))

    def conf_int(self, level: float = 0.95) -> Mapping[str, tuple[float, float]]:
        """Return the low and high end of each parameter's confidence interval."""
        t = statistics.t_quantile(level, self.dof)
        return {
            name: (value - t * self.stderr[name], value + t * self.stderr[name])
            for name, value in self.params.items()
        }

    def to_dict(self, level: float = 0.95) -> dict[str, Any]:
        """Return the standard errors, tests and intervals as plain values."""
        return {
            "stderr": dict(self.stderr),
            "t_values": self.t_values,
            "p_values": self.p_values,
            "conf_int": self.conf_int(level),
        }
