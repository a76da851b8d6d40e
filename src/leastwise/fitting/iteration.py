"""Corrects a curve, pass by pass over all rows, until it minimises its loss."""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from leastwise.fitting.gauss_newton import EPSILON, Corrector, Local, Pass
from leastwise.problem.loss import Clipping, clipping
from leastwise.problem.sample import Sample
from leastwise.solve.anderson import find_fixed_point
from leastwise.solve.jit import Array
from leastwise.solve.ldl import SOLVED
from leastwise.solve.solution import Solution

MOST_PASSES, MOST_HUBER_PASSES = 40, 300


class Family(Protocol):
    """A set of curves, each given by a point."""

    def local(self, point: Array) -> Local:
        """Return the slopes and residuals of one curve."""

    def step(self, solution: Solution) -> Array:
        """Read a change of point from a regression of residuals on slopes."""

    def advance(self, point: Array, step: Array) -> Array:
        """Return the point that a step leads to."""

    def magnitude(self, point: Array) -> float:
        """Return the typical size of the weighted numbers that cancel in a residual."""


class Reading(NamedTuple):
    """A pass at one point, as `find_fixed_point` takes it."""

    step: Array
    effect: Array
    norm: float
    noise: float
    made: Pass
    clipping: Clipping | None


def iterate(
    family: Family,
    point: Array,
    corrector: Corrector,
    sample: Sample,
    *,
    huber: bool,
    unsolved: Callable[[Pass], None] | None = None,
) -> tuple[Array, Reading | None, bool]:
    """Return the last point, its reading and whether it has settled.

    `unsolved` is shown any pass whose regression has no solution.
    """

    def read(point: Array) -> Reading | None:
        local, loss = family.local(point), None
        rounding = 2 * EPSILON * family.magnitude(point)
        if huber:
            loss = clipping(corrector.rows, sample, lambda n: local(n)[1], rounding)
        made = corrector(local, loss.trust if loss else None)
        if made.solution.status != SOLVED:
            if unsolved:
                unsolved(made)
            return None
        per_row = math.sqrt(made.moments.n_obs) / made.in_units(1.0)
        norm = loss.spread * per_row if loss else made.norm
        step = family.step(made.solution)
        return Reading(step, made.effect, norm, rounding * per_row, made, loss)

    most = MOST_HUBER_PASSES if huber else MOST_PASSES
    with np.errstate(all="ignore"):
        return find_fixed_point(
            point, read, family.advance, downhill=not huber, most_passes=most
        )
