"""A small picture of points and their curve, made of characters.

Drawn here because uniplot, which would do it, loads Numba when it is imported.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from leastwise.solve.jit import Array, Integers

WIDTH, HEIGHT = 60, 13
#: More points than this add nothing to so coarse a picture.
MOST_POINTS = 2_000


def terminal_plot(
    x: ArrayLike,
    y: ArrayLike,
    curve: Callable[[Array], ArrayLike] | None,
    *,
    xlabel: str,
    ylabel: str,
    log: bool = False,
) -> str:
    """Draw the points, and `curve` over their range; `log` scales both axes."""
    points = _drawable(x, y, log)
    if points.shape[1] < 2 or points[0].min() == points[0].max():
        return ""
    spaced = np.geomspace if log else np.linspace
    across = spaced(points[0].min(), points[0].max(), 4 * WIDTH)
    line = points[:, :0] if curve is None else _drawable(across, curve(across), log)
    low, high = points.min(axis=1), points.max(axis=1)
    canvas = np.full((HEIGHT, WIDTH), " ")
    for mark, series in (("·", line), ("o", points)):
        columns = _cells(series[0], low[0], high[0], WIDTH, log)
        rows = _cells(series[1], low[1], high[1], HEIGHT, log)
        inside = (rows >= 0) & (rows < HEIGHT)
        canvas[HEIGHT - 1 - rows[inside], columns[inside]] = mark
    ups = _labels(spaced(high[1], low[1], 3))
    beside = dict(zip((0, HEIGHT // 2, HEIGHT - 1), ups, strict=True))
    margin, third = max(map(len, ups)), WIDTH // 3
    left, middle, right = _labels(spaced(low[0], high[0], 3))
    key = "o data" + (", · fit" if curve else "") + (", log-log" if log else "")
    lines = [
        f"{ylabel} against {xlabel} ({key})",
        *(
            f"{beside.get(row, ''):>{margin}} {'┤' if row in beside else '│'}"
            + "".join(canvas[row]).rstrip()
            for row in range(HEIGHT)
        ),
        f"{'':{margin}} └{'─' * WIDTH}",
        f"{'':{margin}}  {left:<{third}}{middle:^{third}}{right:>{third}}",
    ]
    return "\n".join(lines)


def _drawable(x: ArrayLike, y: ArrayLike, log: bool) -> Array:
    points = np.array([x, y], dtype=float)
    usable = (np.abs(points) < 1e307) & (points > 0 if log else True)
    return points[:, usable.all(axis=0)]


def _cells(values: Array, low: float, high: float, count: int, log: bool) -> Integers:
    if log:
        values, low, high = np.log(values), np.log(low), np.log(high)
    with np.errstate(over="ignore"):
        share = (values - low) / (high - low) if high > low else 0 * values + 0.5
    return np.rint(np.clip(share, -1, 2) * (count - 1)).astype(int)


def _labels(values: Array) -> list[str]:
    """Write the values with the fewest digits that tell them apart."""
    for digits in range(3, 15):
        texts = [f"{value:.{digits}g}" for value in values]
        if len(set(texts)) == len(set(values)):
            break
    return [f"{float(t):,.0f}" if "e+0" in t and t[-1] < "9" else t for t in texts]
