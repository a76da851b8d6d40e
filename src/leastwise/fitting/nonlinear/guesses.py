"""Draws plausible values for the nonlinear parameters, at the scale of the data.

No shape is recognised by its spelling. A goal is handed down the expression instead,
until a parameter can meet it: the argument of `exp` should change by a few units over
some of the rows, the terms of a sum should be of a size, a number subtracted from a
column should lie among its values, and the whole should pass through one of the points.
Every array here has a row for each guess.
"""

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np

from leastwise.fitting.nonlinear.observed import Observed, prominence
from leastwise.fitting.nonlinear.separable import WAVES, Separable, has_waves
from leastwise.fitting.nonlinear.waves import most_radians, periodogram
from leastwise.models import expression as tree
from leastwise.models.evaluate import UFUNCS, evaluate
from leastwise.models.expression import Expression, Operation, Parameter, Variable
from leastwise.solve.jit import Array

LOGARITHM_BASES = {"log": np.e, "log2": 2.0, "log10": 10.0}
#: Waves are guessed blindly up to this sweep, and by periodogram up to these cycles.
MOST_RADIANS, MOST_CYCLES = 3_000.0, 2**16

#: Among fewer rows than this, a feature may well lie in a gap between them.
SPARSE_ROWS = 24


class Goal(NamedTuple):
    """What an expression should come to; None where anything will do."""

    #: Its value in the guess's anchor row.
    level: Any = None
    #: How much it changes: over all rows if `overall`, else over some near its zero.
    change: Any = None
    overall: bool = False


class Guesser:
    """Draws `count` thetas at once, leaving the `held` parameters as they are."""

    def __init__(
        self,
        separable: Separable,
        sample: Observed,
        count: int,
        held: Mapping[str, float],
        random: np.random.Generator,
        lacking: Array,
    ) -> None:
        """`lacking` is what the free parameters have to explain at each row."""
        self.separable, self.sample, self.random = separable, sample, random
        self.size, self.lacking = (count, 1), lacking
        self.values: dict[str, Any] = {k: np.float64(v) for k, v in held.items()}
        #: Most of the time a row is chosen for standing out, as a peak does.
        chances = np.full(len(lacking), 1 / len(lacking))
        scores = [lacking]
        if separable.along:
            scores.append(prominence(sample.numbers, lacking, separable.along))
        for power, score in enumerate(scores, 1):
            away = np.abs(score - np.sort(score)[len(score) // 2])
            away = (away / (away.max() or 1.0)) ** (2 * power) + 1e-9
            chances += away / away.sum()
        self.chances = np.cumsum(chances)
        self.anchor = self._rows()

    def thetas(self, *, sized_like_response: bool = False) -> Array:
        """Return the guesses, one to a row.

        A parameter that occurs twice, such as a logistic's ceiling, may be a value of
        the response without being linear: `sized_like_response` tries that.
        """
        *terms, offset = self.separable.terms
        if sized_like_response:
            for name in repeated(self.separable):
                near, below = self._between(0.7, 1.5), self._between(1e-7, 1)
                level = self.sample.response[self._rows()] * self._either(
                    0.6, near, below
                )
                self.values.setdefault(name, level)
        for term in terms:
            self.draw(term, Goal())
        level = (response := self.sample.response)[self.anchor]
        if self._is_free(offset) and not all(map(_varies, terms)):
            # Beside a free constant, only the size of the change is known.
            above = level - response.min() + np.ptp(response) * self._between(0.01, 3)
            level = self._either(0.4, level, above)
        self.draw(offset, Goal(level))
        thetas = np.ones((self.size[0], len(self.separable.nonlinear)))
        for place, name in enumerate(self.separable.nonlinear):
            thetas[:, place : place + 1] = self.values.get(name, 1.0)
        # A goal can ask for the impossible, as of a factor that is 0 in the anchor row.
        if not (usable := np.isfinite(thetas)).all():
            thetas = np.where(
                usable, thetas, 10 ** self.random.uniform(-1, 1, thetas.shape)
            )
        limits = self.separable.theta_limits
        return thetas if limits is None else self._within(thetas, *limits)

    def _within(self, thetas: Array, low: Array, high: Array) -> Array:
        """Redraw what is out of bounds: between two of them, or mirrored in one."""
        nearest = np.clip(thetas, low, high)
        anywhere = low + (high - low) * self.random.random(thetas.shape)
        other = np.where(np.isfinite(anywhere), anywhere, 2 * nearest - thetas)
        return np.where(nearest == thetas, thetas, other)

    def draw(self, node: Expression, goal: Goal) -> None:
        """Give values to the node's free parameters, to meet the goal if they can."""
        if not self._is_free(node):
            return
        if isinstance(node, Parameter):
            anything = self._signs(0.8) * self._between(0.1, 10)
            self.values[node.name] = anything if goal.level is None else goal.level
            return
        assert isinstance(node, Operation)
        if node.operator == "+":
            self._draw_sum(node.operands, goal)
        elif node.operator in ("*", "/"):
            self._draw_product(_gathered(node), goal)
        elif node.operator == "^":
            self._draw_power(node.operands[0], node.operands[1], goal)
        elif node.operator == "sqrt":
            self._draw_power(node.operands[0], tree.Number(0.5), goal)
        elif len(node.operands) == 2:
            self._draw_meeting(*node.operands, goal=goal)
        else:
            self.draw(node.operands[0], self._argument(node.operator, goal))

    def _draw_meeting(self, *sides: Expression, goal: Goal) -> None:
        """Make the two sides of a comparison, a min or a max meet among the rows."""
        first, second = sorted(sides, key=_varies)
        gap = tree.add(second, tree.negate(first))
        if sum(name not in self.values for name in _parameters(gap)) > 1:
            # That settles only one parameter, so the rest take the size of the whole.
            size = (
                self.sample.response[self.anchor] if goal.level is None else goal.level
            )
            self.draw(first, Goal(size))
            for term in tree.parts(second, "+"):
                if _varies(term) and term != second:
                    self.draw(
                        term, Goal(None, np.ptp(self.lacking) * self._any_slope())
                    )
        self.draw(gap, Goal(np.zeros(self.size)))

    def _any_slope(self) -> Array:
        return self._signs(0.5) * self._between(0.2, 5)

    def _argument(self, function: str, goal: Goal) -> Goal:
        if function == "abs":
            return goal
        if function in LOGARITHM_BASES:
            known = goal.level is not None and goal.change is None
            return Goal(LOGARITHM_BASES[function] ** goal.level if known else None)
        if function in ("log1p", "asin", "acos"):
            return Goal(
                self.random.uniform(0, 1, self.size), self._between(0.03, 1), True
            )
        if function in WAVES:
            utmost = most_radians(self.separable, self.sample)
            most = min(utmost, MOST_RADIANS)
            evenly = self.random.uniform(1, most, self.size)
            radians = self._either(0.5, evenly, self._between(1, most))
            if utmost > most and len(self.separable.predictors) == 1:
                radians = self._either(0.2, self._strongest(utmost), radians)
            return Goal(self.random.uniform(-np.pi, np.pi, self.size), radians, True)
        level = self.random.uniform(-1, 1, self.size)
        if function == "exp" and goal.level is not None:
            level = np.log(np.abs(goal.level))
        return Goal(level, self._signs(0.5) * self._between(0.1, 5))

    def _strongest(self, most: float) -> Array:
        """Draw sweeps of angle from the top of a periodogram, too many to try each."""
        x = self.sample.numbers.values[self.separable.predictors[0]][0]
        cycles = min(int(most / (2 * np.pi)), MOST_CYCLES)
        sweeps, power = periodogram(x, self.lacking, cycles)
        return np.asarray(
            self.random.choice(sweeps[np.argpartition(-power, 8)[:8]], self.size)
        )

    def _draw_sum(self, terms: tuple[Expression, ...], goal: Goal) -> None:
        waiting = sorted(terms, key=lambda t: (self._is_free(t), not _varies(t)))
        total, scaled = None, False
        for term in waiting:
            if self._is_free(term):
                last = term is waiting[-1]
                self.draw(term, self._share(term, total, goal, last, scaled))
                scaled = True
            value = self._value(term)
            total = value if total is None else total + value

    def _share(
        self, term: Expression, total: Any, goal: Goal, last: bool, scaled: bool
    ) -> Goal:
        """Return the goal of one term of a sum, given the total of those before."""
        if _varies(term) and goal.change is not None:
            signs = self._signs(0.5) if scaled else 1.0
            return goal._replace(change=goal.change * signs)
        if total is None:
            if goal.level is None:
                return goal
            return Goal(goal.level * self._signs(0.7) * self._between(0.03, 3))
        so_far = self._at(total, self.anchor)
        if last and goal.level is not None and (scaled or goal.change is None):
            return Goal(goal.level - so_far)
        if _varies(term) or np.shape(total)[-1:] in ((), (1,)):
            return Goal(so_far * self._signs(0.75) * self._between(0.03, 30))
        total = _finite_ends(total)
        low, high = (f(total, axis=-1, keepdims=True) for f in (np.min, np.max))
        gap = (high - low) * self._between(0.003, 100)
        outside = self._either(0.75, low - gap, high + gap)
        inside = self._at(total, self._rows())
        if len(self.lacking) < SPARSE_ROWS:
            anywhere = low + (high - low) * self.random.random(self.size)
            inside = self._either(0.5, inside, anywhere)
        return Goal(-self._either(0.65, inside, outside))

    def _draw_product(self, factors: list[tuple[Expression, int]], goal: Goal) -> None:
        # The last factor to be drawn meets the goal, so it should be a plain number.
        waiting = sorted(
            factors, key=lambda f: (self._is_free(f[0]), not _varies(f[0]))
        )
        product = np.float64(1.0)
        for place, (factor, sign) in enumerate(waiting, 1):
            if place == len(waiting) and self._is_free(factor):
                return self.draw(factor, self._rest(factor, sign, product, goal))
            self.draw(factor, Goal())
            value = self._value(factor)
            product = product * value if sign > 0 else product / value
        return None

    def _rest(self, factor: Expression, sign: int, product: Any, goal: Goal) -> Goal:
        """Return the goal of a product's last factor, given the others."""
        varying = np.shape(product)[-1:] not in ((), (1,))
        if goal.change is not None and varying:
            return Goal((goal.change / self._change(product, goal.overall)) ** sign)
        others = self._at(product, self.anchor)
        level = None if goal.level is None else (goal.level / others) ** sign
        if goal.change is None or not _varies(factor):
            return Goal(level)
        if sign < 0:
            return Goal(others / goal.change)
        return Goal(level, goal.change / others, goal.overall)

    def _draw_power(self, base: Expression, exponent: Expression, goal: Goal) -> None:
        if _varies(exponent):
            # b^u is exp(u*log(b)).
            inner = tree.multiply(exponent, Operation("log", (base,)))
            return self.draw(inner, self._argument("exp", goal))
        evenly = self.random.uniform(-4, 6, self.size)
        widely = self._signs(0.6) * self._between(0.05, 50)
        self.draw(exponent, Goal(self._either(0.7, evenly, widely)))
        inverse = 1 / self._value(exponent)
        level, change = (None if v is None else np.abs(v) ** inverse for v in goal[:2])
        return self.draw(base, Goal(level, change, goal.overall))

    def _change(self, values: Array, overall: bool) -> Any:
        values = _finite_ends(values)
        span = np.ptp(values, axis=-1, keepdims=True)
        if overall:
            return span
        ordered, length = np.sort(np.abs(values), axis=-1), values.shape[-1]
        reach = self._either(0.5, self._between(1, length), self._rows()).astype(int)
        change = self._at(ordered, np.minimum(reach, length - 1)) - ordered[..., :1]
        return np.where(change > 0, change, span)

    def _is_free(self, node: Expression) -> bool:
        return not _parameters(node) <= self.values.keys()

    def _value(self, node: Expression) -> Any:
        if isinstance(node, Parameter):
            return self.values[node.name]
        if not (isinstance(node, Operation) and _parameters(node)):
            return evaluate(node, self.sample.numbers.values)[0]
        function, operands = UFUNCS[node.operator], map(self._value, node.operands)
        return reduce(function, operands) if node.operands[1:] else function(*operands)

    def _at(self, values: Any, rows: Any) -> Any:
        if np.shape(values)[-1:] in ((), (1,)):
            return values
        return values[rows] if values.ndim == 1 else np.take_along_axis(values, rows, 1)

    def _rows(self) -> Any:
        return self.chances.searchsorted(
            self.random.random(self.size) * self.chances[-1]
        )

    def _between(self, low: float, high: float) -> Array:
        return np.asarray(low * (high / low) ** self.random.random(self.size))

    def _either(self, chance: float, first: Any, second: Any) -> Array:
        chosen: Array = np.where(self.random.random(self.size) < chance, first, second)
        return chosen

    def _signs(self, positive: float) -> Array:
        return self._either(positive, 1.0, -1.0)


def guess_count(separable: Separable, free: int, effort: int) -> int:
    """Return how many guesses so many free parameters need."""
    return 48 * min(free, 4) ** 2 * effort + (2_000 if has_waves(separable) else 0)


def _finite_ends(values: Array) -> Array:
    """Move infinities, such as the logarithm of a zero dose, to the nearest value."""
    if (usable := np.isfinite(values)).all():
        return values
    low = np.min(values, axis=-1, keepdims=True, where=usable, initial=np.inf)
    high = np.max(values, axis=-1, keepdims=True, where=usable, initial=-np.inf)
    return np.asarray(np.fmin(np.fmax(values, low), high))


@lru_cache(maxsize=64)
def repeated(separable: Separable) -> list[str]:
    """Return the nonlinear parameters that are written more than once."""
    nodes = list(tree.walk(separable.model.prediction))
    return [name for name in separable.nonlinear if nodes.count(Parameter(name)) > 1]


@lru_cache(maxsize=4096)
def _parameters(node: Expression) -> frozenset[str]:
    return frozenset(tree.names(Parameter, node))


@lru_cache(maxsize=4096)
def _varies(node: Expression) -> bool:
    return bool(tree.names(Variable, node))


@lru_cache(maxsize=4096)
def _gathered(node: Expression) -> list[tuple[Expression, int]]:
    """Return a product's factors, with a repeated one as a power."""
    counts = Counter(_factors(node)).items()
    return [(tree.power(f, tree.Number(times)), sign) for (f, sign), times in counts]


def _factors(node: Expression, sign: int = 1) -> list[tuple[Expression, int]]:
    """Flatten products and quotients into factors with exponents of 1 or -1."""
    if not (isinstance(node, Operation) and node.operator in ("*", "/")):
        return [(node, sign)]
    signs = [sign, -sign] if node.operator == "/" else [sign] * len(node.operands)
    return [
        f for pair in zip(node.operands, signs, strict=True) for f in _factors(*pair)
    ]
