"""Tidy and awkward results to draw, and a check that a figure can be read."""

from dataclasses import replace
from functools import cache
from itertools import combinations
from unittest import mock

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

import leastwise as lw

HOSTILE = (
    "_cost in $ or $\\frac </text></svg></script><img src=x onerror=alert(1)> &lt;"
)
LONG = "WEEKLY MEAN OF THE WAREHOUSE'S OUTWARD SHIPMENTS " * 6

_random = np.random.default_rng(8)
X = np.sort(_random.uniform(0, 10, 20))
NOISE = _random.normal(size=20)
Y = 2 * X + 5 + 2 * NOISE
SIZES = np.arange(1, 21) * 5000.0
SECONDS = 3e-8 * SIZES**2 * (1 + 0.03 * NOISE)
YEARS = np.arange(2000.0, 2020)
COLUMNS = _random.normal(size=(20, 3))
DAYS = np.datetime64("2024-01-01") + 9 * np.arange(20)
N = 2 ** np.arange(4, 15)


@cache
def line():
    return lw.fit(X, Y)


def verdict(costs, name="", sizes=N, **options):
    found = lw.classify(sizes, costs, **options)
    return replace(found, measurements=replace(found.measurements, name=name))


def timed(power, name="", overhead=0.0):
    """Return a verdict on three repeats of 10 ns × n^power."""
    slowed = 1 + 0.02 * np.abs(np.random.default_rng(1).normal(size=(len(N), 3)))
    return verdict((overhead + 1e-8 * N[:, None] ** float(power)) * slowed, name)


def lettering(figure):
    """Draw a figure, and return each text that was drawn with its box."""
    drawn, draw = [], Text.draw

    def noting(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            drawn.append((text, Text.get_window_extent(text, renderer).frozen()))

    with mock.patch.object(Text, "draw", noting):
        FigureCanvasAgg(figure).draw()
    return drawn


def words(figure):
    return [text.get_text() for text, _ in lettering(figure)]


def faults(figure):
    """List the texts that leave the figure or touch, and axes squeezed too small."""
    drawn, page = lettering(figure), figure.bbox.padded(1)
    found = [
        f"{text.get_text()!r} is clipped"
        for text, box in drawn
        if not (page.contains(*box.min) and page.contains(*box.max))
    ]
    # The box of a slanted label is mostly empty.
    upright = [(t, box) for t, box in drawn if t.get_rotation() % 90 == 0]
    found += [
        f"{one.get_text()!r} touches {other.get_text()!r}"
        for (one, box), (other, other_box) in combinations(upright, 2)
        if box.padded(-1).overlaps(other_box.padded(-1))
    ]
    small = [ax for ax in figure.axes if min(ax.bbox.size) < 0.7 * figure.dpi]
    return found + [f"{ax} is squeezed" for ax in small]
