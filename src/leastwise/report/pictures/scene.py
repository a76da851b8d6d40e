"""A fit laid on two axes: its rows, and its curve for any parameters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from leastwise.errors import LeastwiseError
from leastwise.inference.influence import Points
from leastwise.inference.naming import column_label, column_name, response_label
from leastwise.inference.prediction import band_over
from leastwise.inference.result import Fit, record_of
from leastwise.models import expression as tree
from leastwise.models.evaluate import evaluate
from leastwise.problem.new_rows import places_along
from leastwise.report.pictures.lettering import shortened, typeset
from leastwise.report.pictures.marks import draw_error_bars, draw_rows
from leastwise.report.pictures.ruler import (
    Ruler,
    date_ruler,
    rule,
    ruler_for,
    scaled_ruler,
)
from leastwise.report.pictures.style import MUTED, RED
from leastwise.solve.jit import Array

#: Past this many rows, or this many values of all the terms, a sample is drawn.
MOST_ROWS, MOST_CELLS = 1_000_000, 10_000_000
MOST_LEVELS = 60
MOST_MOVING_DOTS = 300
MOST_ERROR_BARS = 1_000
Level = tuple[str, Any, slice]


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
    #: Where each level has a curve: its name, its rows and its vertices.
    levels: tuple[Level, ...] = (("", slice(None), slice(None)),)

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

    def holding(self, *values: ArrayLike) -> Scene:
        """Return the scene with room for these values of the model as well."""
        y = _response_ruler(
            self.fit, self.points, "log" if self.y.least else None, *values
        )
        if not self.several:
            return replace(self, y=y)
        return replace(self, x=replace(y, label=self.x.label), y=y)

    def draw_rows(self, ax: Axes, heights: Array) -> list[tuple[Any, str]]:
        """Mark each row at a height; return each level's entry for the key."""
        across, key = self.x(self.along), []
        for number, (name, rows, _) in enumerate(self.levels):
            mark, kind = draw_rows(ax, across[rows], heights[rows], number)
            key.append((mark, name or kind))
        return key

    def draw_still(self, ax: Axes) -> list[tuple[Any, str]]:
        """Draw what never moves, and return its entries for the key."""
        rule(ax, self.x, self.y)
        if self.several:
            (line,) = ax.plot(self.x.limits, self.y.limits, color=MUTED, lw=1)
            return [(line, "fitted = observed")]
        points = self.points
        for sigma, direction in ((points.sigma_x, [1, 0]), (points.sigma, [0, 1])):
            if sigma is not None and len(sigma) <= MOST_ERROR_BARS:
                reach, middle = (
                    np.outer(direction, sigma),
                    np.array([self.along, points.response]),
                )
                lows, highs = (
                    np.column_stack([self.x.near(x), self.y.near(y)])
                    for x, y in (middle - reach, middle + reach)
                )
                for number, (_, rows, _) in enumerate(self.levels):
                    draw_error_bars(ax, lows[rows], highs[rows], number)
        return self.draw_rows(ax, self.y(points.response))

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


def scene_of(
    fit: Fit, data: Any = None, xscale: Any = None, yscale: Any = None, to: Any = None
) -> Scene:
    """Lay out a fit and its rows; the curve goes on `to` one or two values of x."""
    points = fit.points(data, most=min(MOST_ROWS, MOST_CELLS // len(fit.params)))
    y = _response_ruler(fit, points, yscale, points.fitted)
    names = fit.model.predictors
    numeric = [field for field in fit.model.inputs if isinstance(field, str)]
    crossed = math.prod(len(levels.labels) for levels in fit.model.levels.values())
    if (
        len(numeric) == 1
        and numeric[0] not in fit.model.levels
        and crossed <= MOST_LEVELS
    ):
        return _with_curves(fit, points, y, numeric[0], xscale, to)
    if to is not None or xscale not in (None, yscale or "linear"):
        raise LeastwiseError(
            "to and xscale are for a curve along one numeric predictor, which this fit "
            "does not have. Leave them out."
        )
    if not names:
        rows = points.rows.astype(np.float64) + 1
        x, ends = ruler_for("row", rows), np.array([rows.min(), rows.max()])
        return Scene(fit, points, x, y, rows, {}, ends, np.full(2, points.fitted[0]))
    if len(names) == 1 and crossed <= MOST_LEVELS:
        return _with_levels(fit, points, y)
    some = np.unique(np.linspace(0, len(points.rows) - 1, MOST_MOVING_DOTS).astype(int))
    columns = {name: values[some] for name, values in points.predictors.items()}
    x = replace(y, label=f"fitted {y.label}")
    moving = columns, points.response[some], points.fitted[some]
    return Scene(fit, points, x, y, points.fitted, *moving, several=True)


def _response_ruler(fit: Fit, points: Points, scale: Any, *values: ArrayLike) -> Ruler:
    rows = points.response
    if points.sigma is not None and len(rows) <= MOST_ERROR_BARS:
        values = (*values, rows - points.sigma, rows + points.sigma)
    if scale == "log":
        # What a band or a bar does near zero would take up decades.
        floor = rows[rows > 0].min(initial=np.inf) / 3
        values = tuple(np.maximum(each, floor) for each in values)
    return scaled_ruler(response_name(fit), scale or "linear", rows, *values)


def _with_curves(
    fit: Fit, points: Points, y: Ruler, name: str, scale: Any, to: Any
) -> Scene:
    record, along = record_of(fit), points.predictors[name]
    ends = np.array(
        [along.min(), along.max(), *places_along(record.problem, name, "to", to)]
    )
    bars = (
        []
        if points.sigma_x is None
        else [along - points.sigma_x, along + points.sigma_x]
    )
    if (origin := record.problem.rows.origins.get(name)) is not None and scale != "log":
        x = date_ruler(column_name(record.problem, name), origin, ends)
    else:
        scale = scale or ("linear" if ends.min() < 0 else None)
        x = scaled_ruler(column_label(record.problem, name), scale, along, ends, *bars)
    values, places = _vertices(x, ends, along)
    categories = [field for field in fit.model.inputs if isinstance(field, tree.Labels)]
    if not categories:
        best = band_over(record, {name: values}).fitted
        return Scene(fit, points, x, y, along, {name: values}, places, best)
    each = np.column_stack([points.predictors[field] for field in categories])
    cells, codes = np.unique(each, axis=0, return_inverse=True)
    # Many curves make do with fewer vertices, and a gap ends each.
    kept = (
        (np.arange(len(values)) % (len(cells) // 6 + 1) == 0)
        | np.isin(values, ends)
        | np.isnan(places)
    )
    values, places = (
        np.append(values[kept], values[-1]),
        np.append(places[kept], np.nan),
    )
    columns: dict[tree.Field, Array] = {name: np.tile(values, len(cells))}
    columns |= zip(categories, np.repeat(cells, len(values), axis=0).T, strict=True)
    labels = [fit.model.levels[field.column].labels for field in categories]
    levels = tuple(
        (
            ", ".join(own[int(code)] for own, code in zip(labels, cell, strict=True)),
            codes.ravel() == k,
            slice(k * len(values), (k + 1) * len(values)),
        )
        for k, cell in enumerate(cells)
    )
    moving = columns, np.tile(places, len(cells)), band_over(record, columns).fitted
    return Scene(fit, points, x, y, along, *moving, levels=levels)


def _vertices(x: Ruler, ends: Array, along: Array) -> tuple[Array, Array]:
    """Return the values at which to compute a curve, and where to draw each."""
    first, last = float(ends.min()), float(ends.max())
    first, last = (first, last) if first < last else (x.low, x.high)
    shares = np.linspace(0, 1, 400)
    # Vertices at the rows and by decades keep it smooth, on a later log scale too.
    values = np.append(along, ends)
    least = values[values > 0].min(initial=np.inf)
    decades: Any = (
        np.geomspace(least, last, 150) if first >= 0 and 5 * least < last else []
    )
    even = first * (1 - shares) + last * shares
    grid = np.unique(np.concatenate([even, decades, along[:: len(along) // 200 + 1]]))
    if not (x.least and first == 0):
        return grid, grid
    grid, stub = grid[grid >= least], np.array([-0.2, 0.2, np.nan]) * x.least
    return np.append([0, 0, 0], grid), np.append(stub, grid)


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
