"""How the values of one quantity are laid along an axis, whatever their size."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from leastwise.errors import LeastwiseError
from leastwise.inference.naming import date_text
from leastwise.report.pictures.lettering import digits_to_tell, number
from leastwise.report.pictures.picture import inches, name_axes
from leastwise.report.pictures.style import MUTED, PAPER, SMALL
from leastwise.report.pictures.ticks import padded_logs, set_ticks
from leastwise.solve.jit import Array

_DAY = 86_400


@dataclass(frozen=True)
class Ruler:
    """An axis from `low` to `high`. Call it with values to get their coordinates.

    Coordinates are the values themselves, unless those are dates or could not be drawn.
    """

    label: str
    low: float
    high: float
    offset: float = 0.0
    unit: float = 1.0
    dated: bool = False
    #: The names at 0, 1, 2 ... on an axis of categories.
    levels: tuple[str, ...] = ()
    #: On a logarithmic axis, the least value above zero. Zero itself stands apart.
    least: float | None = None
    #: The values that the axis must hold, and the share that it adds at each end.
    extent: tuple[float, ...] = ()
    margin: float = 0.05

    def __call__(self, values: ArrayLike) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray((np.asarray(values, float) - self.offset) / self.unit)

    @property
    def limits(self) -> tuple[float, float]:
        """The coordinates of the two ends."""
        return float(self(self.low)), float(self(self.high))

    def level_at(self, place: float) -> str:
        """Return the name of the category at a place."""
        return self.levels[round(place)] if 0 <= place < len(self.levels) else ""

    def near(self, values: ArrayLike, spans: float = 50) -> Array:
        """Return coordinates, holding those far outside to what can be drawn."""
        low, high = self.limits
        if self.least:
            return np.clip(self(values), low / 1e6 if low > 0 else low, high * 1e6)
        reach = spans * (high - low)
        return np.clip(self(values), low - reach, high + reach)


def ruler_for(label: str, *values: ArrayLike, margin: float = 0.05) -> Ruler:
    """Return a ruler that holds all the finite values."""
    low, high = _extent(values, margin)
    extent = _extent(values, 0.0)
    span, size = high - low, max(abs(low), abs(high))
    offset, unit = 0.0, 1.0
    if span < 1e-7 * size:
        middle = low / 2 + high / 2
        offset = float(f"{middle:.{digits_to_tell(middle, 10 * span)}g}")
        shift = number(abs(offset), digits_to_tell(offset, span))
        label, size = f"{label} {'−' if offset > 0 else '+'} {shift}", span
    if not 1e-30 < size < 1e30:
        unit = 10.0 ** max(math.floor(math.log10(size)), -307)
        label = f"{f'({label})' if offset else label} / {number(unit)}"
    return Ruler(label, low, high, offset, unit, extent=extent, margin=margin)


def scaled_ruler(label: str, scale: Any, rows: Array, *more: ArrayLike) -> Ruler:
    """Return a ruler for the rows and more; by default, logarithmic if they need it."""
    if scale not in (None, "linear", "log"):
        raise LeastwiseError(f"A scale is 'linear' or 'log', not {scale!r:.40}.")
    positive = rows[rows > 0]
    if scale == "log" and (rows.min() < 0 or not len(positive)):
        raise LeastwiseError(
            f"A log axis cannot show {label} = {rows.min():g}. Use a linear one."
        )
    if scale == "linear" or (scale is None and not _spans_decades(rows)):
        return ruler_for(label, rows, *more)
    others = np.concatenate([[], *map(np.ravel, more)])
    every = np.append(positive, others[(others > 0) & np.isfinite(others)])
    least, most = float(every.min()), float(every.max())
    low, high = padded_logs(least, most, 1.5)
    if rows.min() > 0 and not (others == 0).any():
        return Ruler(label, low, high, least=least, extent=(least, most))
    return Ruler(label, -0.3 * least, high, least=least, extent=(0.0, least, most))


def _spans_decades(values: Array) -> bool:
    """Whether the values cover two decades, and would crowd at one end of a line."""
    distinct = np.unique(values[:: len(values) // 5_000 + 1])
    positive = distinct[distinct > 0]
    if (
        values.min() < 0
        or len(positive) < 3
        or not 1e-30 < positive[0] < positive[-1] < 1e30
    ):
        return False
    return bool(
        positive[-1] >= 100 * positive[0] and np.median(positive) < positive[-1] / 6
    )


def date_ruler(label: str, origin: np.datetime64, days: ArrayLike) -> Ruler:
    """Return a ruler for days since an origin, which shows the dates."""
    low, high = _extent([days], 0.05)
    start = float(dates.date2num(origin))  # type: ignore[no-untyped-call]
    first, last = start + low, start + high
    # Matplotlib's dates hold neither nanoseconds nor years outside 1 to 9999.
    if high - low < 1 / _DAY:
        return Ruler(
            f"{label}, seconds since {date_text(origin)}", low, high, unit=1 / _DAY
        )
    if first < -700_000 or last > 2_900_000:
        return Ruler(f"{label}, days since {date_text(origin)}", low, high)
    return Ruler(
        label, low, high, offset=-start, dated=True, extent=_extent([days], 0.0)
    )


def _extent(values: Any, margin: float) -> tuple[float, float]:
    every = [np.asarray(part, dtype=float) for part in values]
    ends = [
        (finite.min(), finite.max())
        for part in every
        if (finite := part[np.isfinite(part)]).size
    ]
    low, high = float(np.min(ends or 0)), float(np.max(ends or 0))
    size = max(abs(low), abs(high))
    pad = margin * high - margin * low
    if high - low <= 4e-16 * size:
        pad = size / 10 or 1.0
    return max(low - pad, -8e307), min(high + pad, 8e307)


def rule(ax: Axes, x: Ruler, y: Ruler) -> None:
    """Set the limits, ticks and names of both axes."""
    for set_scale, ruler in ((ax.set_xscale, x), (ax.set_yscale, y)):
        if ruler.least and ruler.low > 0:
            set_scale("log")
        elif ruler.least:
            set_scale("symlog", linthresh=ruler.least, linscale=0.7)
    if x.least and x.low < 0:
        place: Any = {
            "transform": ax.get_xaxis_transform(),
            "ha": "center",
            "va": "center",
        }
        ax.text(
            x.least / 2,
            0,
            "//",
            color=MUTED,
            backgroundcolor=PAPER,
            size=SMALL,
            **place,
        )
    ax.set_xlim(*x.limits)
    ax.set_ylim(*y.limits)
    for axis, ruler, length in zip(
        (ax.xaxis, ax.yaxis), (x, y), inches(ax), strict=True
    ):
        if ruler.dated:
            most = max(int(length / 0.7), 5)
            locator = dates.AutoDateLocator(minticks=2, maxticks=most)  # type: ignore[no-untyped-call]
            axis.set_major_locator(locator)
            axis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        elif ruler.levels:
            set_ticks(axis, ruler.level_at, whole=True, most=20)
        else:
            set_ticks(axis)
    name_axes(ax, x.label, y.label)


@contextmanager
def open_to_additions(ax: Axes, x: Ruler, y: Ruler, rows: Array) -> Iterator[None]:
    """Leave the axes to scale themselves, as their user may add a line or a log scale.

    They then hold the rulers' extents and whatever they held before, but not a curve
    or a band that runs out of sight. `rows` has the coordinates of the points.
    """
    earlier = ax.dataLim.frozen() if ax.has_data() else None
    yield
    ax.ignore_existing_data_limits = earlier is None
    if earlier is not None:
        ax.dataLim = earlier
    ends = [ruler(ruler.extent or (ruler.low, ruler.high))[[0, -1]] for ruler in (x, y)]
    ax.update_datalim(np.vstack([np.column_stack(ends), rows]))
    ax.use_sticky_edges = False
    ax.margins(*(ruler.margin if ruler.extent else 0 for ruler in (x, y)), tight=False)
    ax.set_autoscaley_on(True)
    for sibling in ax.get_shared_x_axes().get_siblings(ax):
        sibling.set_autoscalex_on(True)
    ax.autoscale_view()
