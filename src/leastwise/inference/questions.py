"""Questions about a fit's parameters: a function of them, and a test of claims."""

import math
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError, LeastwiseWarning
from leastwise.inference import confidence, statistics
from leastwise.inference.record import Record
from leastwise.models import expression as tree
from leastwise.models.equation import parse_equation
from leastwise.models.expression import Expression, Parameter, Variable
from leastwise.models.parse import check_length, parse
from leastwise.models.quantity import Derived
from leastwise.problem.parameters import unknown_parameter
from leastwise.wording import percent, printable, resolved

#: Takes a level and a method; returns the ends, and any sentence that goes with them.
Interval = Callable[[float, Any], tuple[tuple[float, float], str]]


@dataclass(frozen=True, repr=False)
class Estimate:
    """A value that follows from a fit, and how sure it is."""

    name: str
    value: float
    stderr: float
    _interval: Interval = field(compare=False)
    notes: tuple[str, ...] = ()

    def conf_int(
        self, level: float = 0.95, *, method: str = "profile"
    ) -> tuple[float, float]:
        """Return `low, high`; an end that the data do not bound is infinite.

        `method="tangent"` gives the symmetric interval of the standard error.
        """
        ends, why = self._interval(level, method)
        if why:
            warnings.warn(why, LeastwiseWarning, stacklevel=2)
        return ends

    def to_dict(
        self, level: float = 0.95, *, method: str = "profile"
    ) -> dict[str, Any]:
        """Return the members and the interval as plain values."""
        ends, why = self._interval(level, method)
        figures = {"value": self.value, "stderr": self.stderr, "conf_int": ends}
        return {
            "name": self.name,
            **figures,
            "notes": [*self.notes, *filter(None, [why])],
        }

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        found = self.to_dict()
        low, high = (resolved(end, self.stderr, 4) for end in found["conf_int"])
        value, error = resolved(self.value, self.stderr, 4), resolved(self.stderr, 0, 2)
        line = f"{self.name}: {value} ± {error}, {percent(0.95)} from {low} to {high}"
        return "\n".join(map(printable, [line, *found["notes"]]))


@dataclass(frozen=True, repr=False)
class WaldTest:
    """How strongly the data speak against some claims holding together."""

    claims: tuple[str, ...]
    f_statistic: float
    p_value: float
    #: Of F's numerator and denominator.
    dof: tuple[int, float]

    def __repr__(self) -> str:
        below = "∞" if math.isinf(self.dof[1]) else f"{self.dof[1]:.0f}"
        figures = f"{resolved(self.f_statistic, 0, 4)}, p = {self.p_value:.2g}"
        return printable(
            f"{' and '.join(self.claims)}: F({self.dof[0]}, {below}) = {figures}"
        )


@np.errstate(all="ignore")
def derive(record: Record, text: Any) -> Estimate:
    """Return a function of the parameters, with its error by the delta method."""
    expression = _read(record, "derive", text, lambda text: parse(text, ()))
    value, gradient = _at_best(record, expression, text)
    error = record.covariance.of_combination(gradient)
    interval = partial(confidence.of_function, record, expression)
    notes = ("It depends on a parameter that has no standard error.",) * math.isnan(
        error
    )
    return Estimate(text.strip(), value, error, interval, notes)


@np.errstate(all="ignore")
def wald_test(record: Record, claims: Sequence[Any]) -> WaldTest:
    """Test equations in the parameters jointly, each by its tangent."""

    def difference(text: str) -> Expression:
        if text.replace("==", "=").count("=") != 1:
            raise LeastwiseError(
                "A claim has one '=', as in a = b. Give several claims one by one."
            )
        sides = parse_equation(text.replace("==", "="), frozenset())
        return tree.add(sides.response, tree.negate(sides.prediction))

    if not claims:
        raise LeastwiseError("There is nothing to test. Give claims such as 'a = b'.")
    each = [_at_best(record, _read(record, "test", c, difference), c) for c in claims]
    misses, gradients = (np.array(part) for part in zip(*each, strict=True))
    used = gradients.any(axis=0)
    spread = record.covariance.root[:, used] @ gradients[:, used].T
    errors = np.linalg.norm(spread, axis=0)
    if not (errors > 0).all() or np.linalg.matrix_rank(spread / errors, 1e-9) < len(
        claims
    ):
        raise LeastwiseError(
            "These claims cannot be tested: one follows from the others, or is about "
            "something that has no standard error. Leave that one out."
        )
    whitened = np.linalg.lstsq((spread / errors).T, misses / errors)[0]
    f, dof = float(whitened @ whitened) / len(claims), float(record.covariance.dof)
    chance = statistics.f_p_value(f, len(claims), dof)
    return WaldTest(tuple(c.strip() for c in claims), f, chance, (len(claims), dof))


def _read(
    record: Record, option: str, text: Any, read: Callable[[str], Expression]
) -> Expression:
    """Read text in which a parameter may stand by its name, however odd that is."""
    if not isinstance(text, str):
        raise LeastwiseError(f"{option} takes text, such as 'a/b', not {text!r:.40}.")
    check_length(text)
    names = record.problem.model.parameters
    odd = sorted((n for n in names if not n.isidentifier() and n in text), key=len)
    stand_ins = {name: f"_{place}_" for place, name in enumerate(odd)}
    if odd:
        spelt = "|".join(map(re.escape, reversed(odd)))
        text = re.sub(rf"(?<!\w)`?({spelt})`?", lambda found: stand_ins[found[1]], text)
    expression = read(text)
    leaves: dict[Expression, Expression] = {
        Variable(name): Parameter(name) for name in tree.names(Variable, expression)
    }
    leaves |= {Parameter(own): Parameter(name) for name, own in stand_ins.items()}
    expression = tree.substitute(expression, leaves)
    for name in tree.names(Parameter, expression) or [text]:
        if name not in names:
            raise unknown_parameter(option, name, names)
    return expression


def _at_best(record: Record, expression: Expression, text: str) -> tuple[float, Any]:
    params = record.curve.params
    quantity, best = Derived(expression, list(params)), np.array([*params.values()])
    value, gradient = quantity.value(best), quantity.gradient(best)
    if not np.isfinite([value, *gradient]).all():
        raise LeastwiseError(
            f"{text.strip()!r:.60} is undefined, or has no slope, at the fitted "
            "values. Check the signs of the parameters in it."
        )
    return value, gradient
