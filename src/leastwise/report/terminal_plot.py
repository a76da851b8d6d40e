"""A small picture of points and their curve, made of characters."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

WIDTH, HEIGHT = 60, 14
MOST_POINTS = 2_000


def terminal_plot(
    x: ArrayLike,
    y: ArrayLike,
    curve: Callable[[NDArray[np.float64]], ArrayLike] | None,
    *,
    xlabel: str,
    ylabel: str,
    log: bool = False,
) -> str:
    """Draw the points, and `curve` over their range; `log` scales both axes."""
    from uniplot import plot_to_string

    xs, ys = _drawable(x, y, log)
    if len(xs) < 2 or xs.min() == xs.max():
        return ""
    grid = (np.geomspace if log else np.linspace)(xs.min(), xs.max(), 2 * WIDTH)
    shown = slice(None, None, -(-len(xs) // MOST_POINTS))
    series = [(xs[shown], ys[shown])]
    if curve is not None:
        series.insert(0, _drawable(grid, curve(grid), log))
    with np.errstate(all="ignore"):
        picture = plot_to_string(
            xs=[across for across, _ in series],
            ys=[up for _, up in series],
            character_set="ascii",
            force_ascii_characters=["·", "o"][-len(series) :],
            color=False,
            x_as_log=log,
            y_as_log=log,
            x_gridlines=[],
            y_gridlines=[],
            width=WIDTH,
            height=HEIGHT,
        )
    key = "o data" + (", · fit" if curve else "") + (", log-log" if log else "")
    return f"{ylabel} against {xlabel} ({key})\n{picture}"


def _drawable(
    x: ArrayLike, y: ArrayLike, log: bool
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    xs, ys = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    # The axis labelling overflows near the ends of the float64 range.
    keep = (np.abs(xs) < 1e150) & (np.abs(ys) < 1e150)
    if log:
        keep &= (xs > 0) & (ys > 0)
    return xs[keep], ys[keep]
