"""Rows on the axes: as dots, as a density, and their errors as lines or squares."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import ListedColormap, to_rgba, to_rgba_array
from matplotlib.patches import Patch

from leastwise.report.pictures.style import COLOURS, GREEN, MARKERS, MUTED
from leastwise.solve.jit import Array

#: More marks than this are embedded as an image, to keep SVG and PDF files small.
MOST_VECTOR_MARKS = 400
MOST_DOTS = 5_000
_CELLS = 200, 130


def draw_rows(ax: Axes, x: Array, y: Array, level: int = 0) -> tuple[Any, str]:
    """Mark rows on axes whose limits are set; return the entry for the key."""
    colour, marker = look_of(level)
    if len(x) > MOST_DOTS:
        _draw_density(ax, x, y, colour)
        return Patch(color=colour, alpha=0.6, lw=0), "density of rows"
    size, alpha = (
        (5, 0.85) if len(x) <= 100 else (3.5, 0.6) if len(x) < 999 else (2, 0.5)
    )
    many = len(x) > MOST_VECTOR_MARKS
    dots = ax.scatter(
        x,
        y,
        size**2,
        colour,
        marker=marker,
        alpha=alpha,
        lw=0,
        rasterized=many,
        zorder=2,
    )
    return dots, "data"


def look_of(level: int) -> tuple[str, Any]:
    """Return the colour and the marker of a level; they pair up anew as they repeat."""
    count = len(COLOURS)
    return COLOURS[level % count], MARKERS[(level + level // count) % len(MARKERS)]


def draw_error_bars(ax: Axes, lows: Array, highs: Array, level: int) -> None:
    """Join each pair of points, given as rows of x and y."""
    ends, colour = list(np.stack([lows, highs], axis=1)), look_of(level)[0]
    many = len(ends) > MOST_VECTOR_MARKS
    bars = LineCollection(
        ends, colors=colour, lw=1, alpha=0.7, zorder=1.9, rasterized=many
    )
    ax.add_collection(bars, autolim=False)


def _draw_density(ax: Axes, x: Array, y: Array, colour: str) -> None:
    """Shade each cell by the logarithm of its count, so that a lone row still shows."""
    scales = ax.xaxis.get_transform(), ax.yaxis.get_transform()
    limits = [
        s.transform(np.array(ends))
        for s, ends in zip(scales, (ax.get_xlim(), ax.get_ylim()), strict=True)
    ]
    across, up = (
        np.floor((scale.transform(values) - low) * (cells / (high - low)))
        for scale, values, (low, high), cells in zip(
            scales, (x, y), limits, _CELLS, strict=True
        )
    )
    inside = (across >= 0) & (across < _CELLS[0]) & (up >= 0) & (up < _CELLS[1])
    cells = (up * _CELLS[0] + across)[inside].astype(np.intp)
    counts = np.bincount(cells, minlength=np.prod(_CELLS)).reshape(_CELLS[::-1])
    edges = (
        scale.inverted().transform(np.linspace(low, high, count + 1))
        for scale, (low, high), count in zip(scales, limits, _CELLS, strict=True)
    )
    ax.pcolormesh(
        *edges,
        np.log(np.where(counts, counts, np.nan)),
        cmap=ListedColormap(to_rgba_array(colour, np.linspace(0.25, 1, 16))),
        vmin=0,
        vmax=np.log(max(counts.max(), 2)),
        rasterized=True,
        zorder=1,
    )


def draw_error_lines(ax: Axes, x: Array, y: Array, fitted: Array) -> Any:
    """Join each point to the curve by a dotted line."""
    ends = np.stack([np.column_stack([x, y]), np.column_stack([x, fitted])], axis=1)
    lines = LineCollection(list(ends), colors=MUTED, linestyles=":", lw=1.2, zorder=1.8)
    return ax.add_collection(lines, autolim=False)


def draw_error_squares(
    ax: Axes, x: Array, y: Array, fitted: Array, sides: Array
) -> Any:
    """Draw the square on each error, to the right where `sides` is 1, else the left."""
    ax.add_collection(Squares(x, y, fitted, sides), autolim=False)
    return Patch(facecolor=to_rgba(GREEN, 0.2), edgecolor=GREEN)


class Squares(PolyCollection):
    """Squares that stay square on the page, whatever the units or the figure's size."""

    def __init__(self, x: Array, y: Array, fitted: Array, sides: Array) -> None:
        super().__init__(
            [], facecolors=to_rgba(GREEN, 0.2), edgecolors=GREEN, lw=0.8, zorder=1.5
        )
        self.points = np.column_stack([x, y])
        self.feet = np.column_stack([x, fitted])
        self.sides = sides

    def draw(self, renderer: Any) -> None:
        to_page = self.get_transform()
        points, feet = to_page.transform(self.points), to_page.transform(self.feet)
        across = np.outer(np.abs(points - feet)[:, 1] * self.sides, [1, 0])
        far = [to_page.inverted().transform(near + across) for near in (points, feet)]
        self.set_verts(list(np.stack([self.feet, self.points, *far], axis=1)))
        super().draw(renderer)
