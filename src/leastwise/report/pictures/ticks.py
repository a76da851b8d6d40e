"""Ticks that read as plain numbers and never run into each other."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, Locator, MaxNLocator, NullLocator

from leastwise.report.pictures.lettering import (
    breadth,
    digits_to_tell,
    letters_in,
    number,
)
from leastwise.report.pictures.style import SMALL

Wording = Callable[[float], str]


def set_ticks(
    axis: Axis, wording: Wording | None = None, *, whole: bool = False, most: int = 8
) -> None:
    """Tick a linear or logarithmic axis; call it after setting the scale."""
    labels = _Labels(wording)
    axis.set_major_formatter(labels)
    axis.set_major_locator(_Places(labels, whole, most))
    axis.set_minor_locator(NullLocator())


def padded_logs(low: float, high: float, least: float) -> tuple[float, float]:
    """Return limits with a margin, which differ at least by a given factor."""
    ends = np.log([low, high])
    margin = max(0.05 * np.ptp(ends), (np.log(least) - np.ptp(ends)) / 2)
    low, high = np.exp(np.clip(ends + np.array([-margin, margin]), -600, 600))
    return low, high


class _Labels(Formatter):
    """Each tick in full: a factor or an offset in the corner is easily missed."""

    def __init__(self, wording: Wording | None) -> None:
        self.wording = wording

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.wording(x) if self.wording else number(x, 6)

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        if len(values) < 2:
            return [self(value) for value in values]
        if self.wording:
            worded = [self.wording(value) for value in values]
            if len(set(worded)) == len(worded):
                return worded
        step = float(np.abs(np.diff(values)).min()) * 1.001
        values = [0 if abs(value) < 1e-6 * step else value for value in values]
        even = np.abs(np.diff(values)).max() < 1.1 * step
        like = max(map(abs, values)) if even else None
        digits = [min(digits_to_tell(v, step), _needed(v)) for v in values]
        texts = [number(v, d, like) for v, d in zip(values, digits, strict=True)]
        # Numbers of four digits may be years.
        return [t.replace(",", "") for t in texts] if like and like < 1e4 else texts


def _needed(value: float) -> int:
    return len(f"{abs(value):.12e}".split("e")[0].rstrip("0")) - 1


class _Places(Locator):
    """As many round numbers as there is room to label."""

    def __init__(self, labels: _Labels, whole: bool, most: int) -> None:
        self.labels, self.whole, self.most = labels, whole, most

    def __call__(self) -> Any:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        if axis.axes.name == "3d" and axis.axis_name != "z":
            # The labels of two axes would meet at the corner that they share.
            low, high = low + 0.13 * (high - low), high - 0.13 * (high - low)
        across = axis.axis_name == "x"
        box = axis.axes.bbox
        inches = (box.width if across else box.height) / axis.axes.figure.dpi
        for count in range(min(self.most, max(int(inches / 0.4), 3)), 1, -1):
            ticks = [t for t in self._round(low, high, count) if low <= t <= high]
            if not across or len(ticks) < 2:
                break
            ends = axis.get_transform().transform(np.array([low, *ticks, high]))
            gaps = letters_in(inches, SMALL) * np.diff(ends[1:-1]) / np.ptp(ends)
            widths = np.array(list(map(breadth, self.labels.format_ticks(ticks))))
            if ((widths[1:] + widths[:-1]) / 2 + 2 <= gaps).all():
                break
        return ticks

    def _round(self, low: float, high: float, count: int) -> Sequence[float]:
        axis: Any = self.axis
        scale = axis.get_scale()
        if scale == "symlog":
            least = axis.get_transform().linthresh
            decades = _decades(least, max(high, least), count - 1)
            return [0, *(tick for tick in decades if tick >= 0.99 * least)]
        if scale == "log" and high > 5 * low:
            return _decades(low, high, count)
        even = MaxNLocator(count, steps=[1, 2, 5, 10], integer=self.whole)
        return even.tick_values(low, high)


def _decades(low: float, high: float, count: int) -> list[float]:
    first, last = math.log10(low), math.log10(high)
    powers = range(math.floor(first), min(math.ceil(last), 307) + 1)
    for multiples in ((1, 2, 5), (1, 3)):
        if len(multiples) * (last - first) <= count:
            return [float(f"{m}e{power}") for power in powers for m in multiples]
    stride = max(math.ceil((last - first) / count), 1)
    return [float(f"1e{power}") for power in powers if power % stride == 0]
