"""The rows of one or more small groups, laid side by side for the kernels."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from leastwise.fitting.nonlinear.hinges import hinged, kinks
from leastwise.fitting.nonlinear.separable import Separable, has_waves, is_implicit
from leastwise.models.bytecode import assemble, can_assemble, data_parts
from leastwise.models.evaluate import Values, evaluate
from leastwise.models.expression import Expression, Field, Variable
from leastwise.solve.jit import Array, Integers, compiler
from leastwise.solve.many_curves import Report, descend_all, screen

TRIALS = 60
#: Guesses are compared on about this many of a group's rows.
SCREENED_ROWS = 128
NO_LIMITS = np.empty((2, 0, 0))


class Endings(NamedTuple):
    """Where descents stopped. Arrays end in an axis of descents, but for residuals."""

    points: Array
    #: The diagonal of the inverse of the Gram matrix.
    variances: Array
    #: The fields of a `Report`, one to a row.
    report: Array
    residuals: Array
    #: F, such that F F' is that inverse.
    factors: Array


class Codes(NamedTuple):
    """What the interpreter runs for one model."""

    parts: list[Expression]
    basis: Integers
    tangent: Integers


@lru_cache(maxsize=64)
def is_smooth(separable: Separable) -> bool:
    """Whether plain descents suit this model: an equation with no corner."""
    has_no_corner = all(kink.operator == "abs" for kink in kinks(separable))
    return has_no_corner and not hinged(separable) and can_assemble(separable.tangent)


@lru_cache(maxsize=64)
def suits_kernels(separable: Separable) -> bool:
    """Whether a few descents of the kernels, and the residuals, can settle a fit."""
    curve = hinged(separable)
    return (
        bool(separable.predictors and separable.nonlinear)
        and (curve.is_whole if curve else is_smooth(separable))
        and not is_implicit(separable)
        and bool(separable.heights or not has_waves(separable))
    )


@lru_cache(maxsize=64)
def _codes(separable: Separable, weighted: bool) -> Codes:
    parts = data_parts(separable.basis, separable.tangent)
    return Codes(
        parts,
        assemble(separable.basis, parts, weighted=weighted, stores=False),
        assemble(separable.tangent, parts, weighted=weighted, stores=True),
    )


class Slab:
    """Groups of one size. A shorter one is padded with rows of no weight."""

    def __init__(
        self,
        separable: Separable,
        values: Mapping[Field, Values],
        response: Array,
        roots: Array | None,
    ) -> None:
        """Each array has a row for each group, or is that of the only one."""
        self.separable, self.values, self.roots = separable, values, roots
        self.codes, self.limits = _codes(separable, roots is not None), separable.limits
        self.count, parts = len(separable.nonlinear), self.codes.parts
        rows = response.shape[-1]
        self.data = data = np.empty((len(parts) + 2, response.size // rows, rows))
        for place, part in enumerate(parts):
            data[place] = self._value(part)
        data[-2], data[-1] = response, 1.0 if roots is None else roots

    def of(self, separable: Separable) -> Slab:
        """Return the same rows for another model."""
        if separable is self.separable:
            return self
        return Slab(separable, self.values, self.data[-2], self.roots)

    def computed(self, part: Expression) -> Array:
        """Return an expression of the columns, with a row for each group."""
        return np.asarray(self._value(part).reshape(self.data.shape[1:]))

    def _value(self, part: Expression) -> Any:
        if type(part) is Variable:
            return self.values[part.name][0]
        return evaluate(part, self.values)[0]

    def screened(
        self, groups: Integers, thetas: Array, rows: int = SCREENED_ROWS
    ) -> tuple[Array, Array]:
        """Return each theta with its best linear parameters, and its rough squares."""
        code, data = self.codes.basis, self.data
        if (step := data.shape[2] // rows) > 1:
            data = data[..., ::step].copy()
        return screen(code, data, groups, np.ascontiguousarray(thetas))

    def descended(
        self, groups: Integers, points: Array, most: int = TRIALS, limits: Any = None
    ) -> Endings:
        """Descend from each point, on the rows of its group.

        `limits` of each descent take the place of the model's bounds.
        """
        if limits is None and self.limits is not None:
            limits = self.limits[..., None].repeat(len(groups), 2)
        if limits is not None:
            points = np.minimum(np.maximum(points, limits[0]), limits[1])
        rows = self.codes.tangent, self.data, groups
        starts = np.ascontiguousarray(points), NO_LIMITS if limits is None else limits
        return Endings(*descend_all(*rows, *starts, self.count, most))


def dealt(squares: Array, hands: int) -> Integers:
    """Deal the guesses along the last axis into hands; return the best of each."""
    rounds = squares[..., : squares.shape[-1] // hands * hands]
    best = rounds.reshape(*squares.shape[:-1], -1, hands).argmin(axis=-2)
    return np.asarray(best * hands + np.arange(hands))


def each_way_up(squares: Array, heights: Array) -> Integers:
    """Return the best guess along the last axis that is a peak, and the best dip."""
    ways = [np.where(sign * heights > 0, squares, np.inf) for sign in (1, -1)]
    return np.asarray(np.stack(ways, axis=-2).argmin(axis=-1))


def in_range(report: Report) -> Any:
    """Whether the data's size leaves their squares clear of overflow and underflow."""
    return (report.total > 1e-200) & (report.total < 1e200)


def expect(separable: Separable, cells: float) -> None:
    """Tell the compiler what descents on so many rows in all would cost without it."""
    if not compiler.on:
        instructions = len(_codes(separable, False).tangent)
        compiler.expect(instructions * (2e-4 + 1.2e-8 * cells), 0)
