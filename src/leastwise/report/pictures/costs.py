"""Measured costs on log-log axes: what every picture of growth is built from."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from leastwise.growth.classes import Floats
from leastwise.growth.verdict import Ranked, Verdict
from leastwise.measuring.measurements import Measurements
from leastwise.report.pictures.lettering import number, raised
from leastwise.report.pictures.marks import MOST_VECTOR_MARKS
from leastwise.report.pictures.picture import name_axes
from leastwise.report.pictures.ticks import padded_logs, set_ticks
from leastwise.report.verdict_text import headline
from leastwise.units import format_cost


def repeats(measurements: Measurements) -> tuple[Floats, Floats]:
    """Return the size and the cost of every repeat that log axes have a place for."""
    counts = list(map(len, measurements.values))
    sizes = np.repeat(np.array(measurements.sizes, dtype=float), counts)
    costs = np.fromiter(chain.from_iterable(measurements.values), float)
    usable = (sizes > 0) & (costs >= 0) & np.isfinite(costs)
    return sizes[usable], costs[usable]


def draw_repeats(ax: Axes, measurements: Measurements, **look: Any) -> Any:
    """Mark every repeat, and return the artist."""
    sizes, costs = repeats(measurements)
    crowded = len(sizes) > 2 * len(measurements.sizes)
    look.update(ms=4.5, mew=0, alpha=0.5 if crowded else 0.9)
    look.setdefault("marker", "o")
    many = len(sizes) > MOST_VECTOR_MARKS
    return ax.plot(sizes, costs, ls="", rasterized=many, zorder=3, **look)[0]


def size_grid(verdict: Verdict, beyond: float = 1.0) -> Floats:
    """Return sizes for a smooth curve, up to `beyond` times the largest measured."""
    sizes = verdict.series.sizes
    return np.geomspace(sizes[0], sizes[-1] * beyond, 100)


def cost_axes(
    ax: Axes, series: Sequence[Measurements], size: float = 0, cost: float = 0
) -> None:
    """Scale, tick and name the axes, to hold every repeat and one further point."""
    sizes, costs = map(np.concatenate, zip(*map(repeats, series), strict=True))
    positive = costs[costs > 0]
    if not len(positive):
        ax.set_ylim(-0.05, 1)
    else:
        low, high = padded_logs(positive.min(), max(positive.max(), cost), 10)
        if len(positive) == len(costs):
            ax.set_yscale("log")
        else:
            ax.set_yscale("symlog", linthresh=positive.min(), linscale=0.6)
            low = -0.2 * positive.min()
        ax.set_ylim(low, high)
    if len(sizes):
        size_axis(ax, sizes.min(), max(sizes.max(), size))
    units = {one.unit for one in series}
    unit = units.pop() if len(units) == 1 else None
    wording = partial(format_cost, unit=unit) if unit in ("s", "bytes") else None
    set_ticks(ax.yaxis, wording)
    names = dict.fromkeys(map(cost_name, series))
    name_axes(ax, size_name(series), ", ".join(names))


def size_axis(ax: Axes, smallest: float, largest: float) -> None:
    """Make the x axis one of sizes."""
    ax.set_xscale("log")
    ax.set_xlim(*padded_logs(smallest, largest, 1.001))
    brief = EngFormatter(sep="")
    set_ticks(ax.xaxis, lambda n: brief(n) if 1e4 <= n < 1e15 else number(n, 4))


def size_name(series: Sequence[Measurements]) -> str:
    """Return "input size n", or the user's own name for it."""
    names = {one.method.x or "n" for one in series}
    name = names.pop() if len(names) == 1 else "n"
    return "input size n" if name.lower() in ("n", "size") else f"n: {name}"


def cost_name(measurements: Measurements) -> str:
    """Return what was measured: "time", "memory", or the user's own name for it."""
    if measurements.unit in ("s", "bytes", measurements.metric):
        return measurements.metric
    name = measurements.method.y or "cost"
    return f"{name} ({measurements.unit})" if measurements.unit else name


def answer(verdict: Ranked) -> str:
    """Return "O(n²)", or "cannot tell: O(n) or O(n log n)"."""
    return raised(headline(verdict))
