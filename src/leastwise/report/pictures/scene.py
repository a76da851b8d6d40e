"""A fit laid on two axes: its rows, and its curve for any parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from leastwise.inference.influence import Points
from leastwise.inference.naming import column_label, column_name, response_label
from leastwise.inference.prediction import band_over
from leastwise.inference.result import Fit, record_of
from leastwise.models import expression as tree
from leastwise.models.evaluate import evaluate
from leastwise.report.pictures.lettering import shortened, typeset
from leastwise.report.pictures.marks import draw_rows
from leastwise.report.pictures.ruler import Ruler, date_ruler, rule, ruler_for
from leastwise.report.pictures.style import MUTED, RED
from leastwise.solve.jit import Array

#: Past this many rows, or this many values of all the terms, a sample is drawn.
MOST_ROWS, MOST_CELLS = 1_000_000, 10_000_000
MOST_LEVELS = 60
MOST_MOVING_DOTS = 300


@dataclass(frozen=True)
class Scene:
    """With one predictor, rows against it and a curve through them.

    With `several`, observed against fitted, where it is the rows themselves that move.
    """

    fit: Fit
    points: Points
    x: Ruler
    y: Ruler
    #: Where each row stands along x.
    along: Array
    #: The predictors at each vertex of what moves, and the coordinate that stays put.
    columns: Mapping[tree.Field, Array]
    fixed: Array
    #: The best fit's value at each vertex.
    best: Array
    several: bool = False

    def values_at(self, params: ArrayLike) -> Array:
        """Return the model's value at each vertex, for other parameters."""
        step = np.asarray(params) - list(self.fit.params.values())
        start = pivot(self.fit)
        columns = {name: (values, None) for name, values in self.columns.items()}
        moved, still = (
            evaluate(tree.with_params(self.fit.model.prediction, at), columns)[0]
            for values in (start + step, start)
            for at in [dict(zip(self.fit.params, values.tolist(), strict=True))]
        )
        with np.errstate(all="ignore"):
            return np.asarray(self.best + (moved - still))

    def vertices(self, values: Array) -> tuple[Array, Array]:
        """Return the coordinates of what moves, when the model takes these values."""
        if self.several:
            return self.x.near(values), self.y(self.fixed)
        # A leap from one side of the picture to the other is a pole, not a line.
        sides = np.select([values > self.y.high, values < self.y.low], [1, -1])
        pole = np.append(False, sides[1:] * sides[:-1] < 0)
        return self.x(self.fixed), np.where(pole, np.nan, self.y.near(values))

    def holding(self, *values: ArrayLike) -> "Scene":
        """Return the scene with room for these values of the model as well."""
        y = ruler_for(response_name(self.fit), self.points.response, *values)
        if not self.several:
            return replace(self, y=y)
        return replace(self, x=replace(y, label=self.x.label), y=y)

    def draw_still(self, ax: Axes) -> Any:
        """Draw what never moves, and return its entry for the key."""
        rule(ax, self.x, self.y)
        if self.several:
            (line,) = ax.plot(self.x.limits, self.y.limits, color=MUTED, lw=1)
            return line, "fitted = observed"
        return draw_rows(ax, self.x(self.along), self.y(self.points.response))

    def draw_moving(self, ax: Axes) -> Any:
        """Draw what moves, at the best fit, and return that line."""
        look: Any = {"ls": "", "marker": "o", "ms": 4, "mew": 0} if self.several else {}
        return ax.plot(*self.vertices(self.best), color=RED, zorder=3, **look)[0]


def pivot(fit: Fit) -> Array:
    """Return the parameters from which to measure the effect of a step.

    A step changes a linear model alike from anywhere, and from 0 no digits cancel.
    """
    best = np.array(list(fit.params.values()))
    return best if fit.model.terms is None else np.zeros_like(best)


def response_name(fit: Fit) -> str:
    """Return the label of the model's left side."""
    plain = isinstance(fit.model.response, tree.Variable)
    return (
        response_label(record_of(fit).problem)
        if plain
        else typeset(response_label(record_of(fit).problem))
    )


def scene_of(fit: Fit, data: Any = None) -> Scene:
    """Lay out a fit and its rows."""
    points = fit.points(data, most=min(MOST_ROWS, MOST_CELLS // len(fit.params)))
    y = ruler_for(response_name(fit), points.response, points.fitted)
    names = fit.model.predictors
    if not names:
        rows = points.rows.astype(np.float64) + 1
        x, ends = ruler_for("row", rows), np.array([rows.min(), rows.max()])
        return Scene(fit, points, x, y, rows, {}, ends, np.full(2, points.fitted[0]))
    if len(names) == 1:
        if not fit.model.levels:
            return _with_curve(fit, points, y)
        if len(fit.model.levels[names[0]].labels) <= MOST_LEVELS:
            return _with_levels(fit, points, y)
    some = np.unique(np.linspace(0, len(points.rows) - 1, MOST_MOVING_DOTS).astype(int))
    columns = {name: values[some] for name, values in points.predictors.items()}
    x = replace(y, label=f"fitted {y.label}")
    moving = columns, points.response[some], points.fitted[some]
    return Scene(fit, points, x, y, points.fitted, *moving, several=True)


def _with_curve(fit: Fit, points: Points, y: Ruler) -> Scene:
    (name,), (along,) = fit.model.predictors, points.predictors.values()
    if (origin := record_of(fit).problem.rows.origins.get(name)) is not None:
        x = date_ruler(column_name(record_of(fit).problem, name), origin, along)
    else:
        x = ruler_for(column_label(record_of(fit).problem, name), along)
    # Vertices at the rows themselves keep the curve smooth where they crowd.
    shares = np.linspace(0, 1, 400)
    first, last = along.min(), along.max()
    first, last = (first, last) if first < last else (x.low, x.high)
    even = first * (1 - shares) + last * shares
    grid = np.unique(np.concatenate([even, along[:: len(along) // 200 + 1]]))
    best = band_over(record_of(fit), {name: grid}).fitted
    return Scene(fit, points, x, y, along, {name: grid}, grid, best)


def _with_levels(fit: Fit, points: Points, y: Ruler) -> Scene:
    ((name, (labels, _)),) = fit.model.levels.items()
    codes = points.predictors[tree.Labels(name)]
    found, first, places = np.unique(codes, return_index=True, return_inverse=True)
    room = max(60 // len(found), 8)
    names = tuple(shortened(labels[int(code)], room) for code in found)
    x = Ruler(
        column_label(record_of(fit).problem, name), -0.6, len(found) - 0.4, levels=names
    )
    # Steps of the golden ratio spread the rows of a level evenly, without chance.
    along = places + 0.5 * (points.rows * 0.6180339887 % 1 - 0.5)
    ends = (np.arange(len(found))[:, None] + [-0.35, 0.35, np.nan]).ravel()
    columns = {
        f: np.repeat(values[first], 3) for f, values in points.predictors.items()
    }
    return Scene(
        fit,
        points,
        x,
        y,
        along,
        columns,
        ends,
        band_over(record_of(fit), columns).fitted,
    )
