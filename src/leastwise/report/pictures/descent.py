"""Runs of gradient descent: the loss by epoch, and the path on the contours."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from leastwise.errors import LeastwiseError
from leastwise.fitting.descent import EPOCHS, Descent
from leastwise.report.descent_summary import descent_headline
from leastwise.report.pictures.bowl import Bowl, Plane, bowl_of, plane_of, weightiest
from leastwise.report.pictures.landscape import ERROR, draw_contours, draw_slice
from leastwise.report.pictures.lettering import number, typeset
from leastwise.report.pictures.picture import Panel, Picture, heading, name_axes
from leastwise.report.pictures.style import (
    AMBER,
    DASHES,
    GREEN,
    MUTED,
    PAPER,
    PINK,
    RED,
    SKY,
)
from leastwise.report.pictures.ticks import padded_logs, set_ticks
from leastwise.solve.jit import Array

#: A diverging run is followed until its error is this many times that of the start.
FOLLOWED = 9
_COLOURS = (AMBER, GREEN, RED, PINK, SKY)
_PATH = "The path from zero over the contours of the error, with a dot at each epoch."
_LOSS = "The error at each epoch, and the least that any parameters can reach."


def descent_picture(run: Descent, *, pair: Sequence[str] | None = None) -> Picture:
    """Return the picture of one run."""
    bowl = bowl_of(run.exact)
    plane = plane_of(bowl, pair or weightiest(bowl))
    remark = plane.remark() if plane else ""
    panels = [
        Panel(partial(_draw_losses, [run], [RED]), _LOSS),
        Panel(partial(_draw_path, run, bowl, plane, RED, ""), f"{_PATH} {remark}"),
    ]
    subtitle = f"{typeset(run.exact.model.text)}. {remark}"
    return Picture(typeset(descent_headline(run)), subtitle, panels)


def rates_picture(
    runs: Sequence[Descent], *, pair: Sequence[str] | None = None
) -> Picture:
    """Return the path of each run, and all their losses together."""
    first = runs[0].exact
    if len(runs) > len(_COLOURS) or any(r.exact.params != first.params for r in runs):
        raise LeastwiseError(
            f"One picture holds up to {len(_COLOURS)} runs, all of one model on the "
            "same data. Make them with run.at_rate(learning_rate)."
        )
    bowl = bowl_of(first)
    plane = plane_of(bowl, pair or weightiest(bowl))
    panels = [
        Panel(partial(_draw_path, run, bowl, plane, colour, _title(run)), _PATH)
        for run, colour in zip(runs, _COLOURS, strict=False)
    ]
    losses = Panel(partial(_draw_losses, runs, _COLOURS), _LOSS)
    subtitle = (
        f"{typeset(first.model.text)}. The largest stable rate is "
        f"{number(runs[0].largest_stable_rate)}. {plane.remark() if plane else ''}"
    )
    title = "What the learning rate does to gradient descent"
    return Picture(title, subtitle, [*panels, losses], alone=losses)


def three_rates(run: Descent) -> list[Descent]:
    """Return runs at rates that are too small, about the best, and too large."""
    bowl_of(run.exact)
    stable = run.largest_stable_rate
    if not 1e-300 < stable < 1e300:
        raise LeastwiseError(
            "No learning rate that float64 can hold suits these data. Rescale them to "
            "units nearer to 1."
        )
    rates = [float(f"{share * stable:.2g}") for share in (0.4, 0.6, 0.8, 0.9)]
    right = min(rates, key=lambda rate: (run.epochs_needed(rate), -rate))
    epochs = math.ceil(min(2 * run.epochs_needed(right) + 10, EPOCHS))
    small, large = (float(f"{rate:.2g}") for rate in (right / 300, 1.1 * stable))
    return [run.at_rate(rate, epochs) for rate in (small, right, large)]


def judged_rate(run: Descent) -> str:
    """Return "too small", "right" or "too large", or the like."""
    if run.learning_rate is None:
        return "automatic"
    if run.status == "too slow" and run.learning_rate > 0.35 * run.largest_stable_rate:
        return "near the limit, yet slow"
    words = {"converged": "right", "too slow": "too small", "diverged": "too large"}
    return words[run.status]


def _title(run: Descent) -> str:
    rate = "" if run.learning_rate is None else f"{number(run.learning_rate)}: "
    return rate + judged_rate(run)


def followed(run: Descent) -> int:
    """Return how many rows of the path stay near enough to be drawn; at least two."""
    excess = run.loss - run.exact.mse
    beyond = np.flatnonzero(excess > FOLLOWED * max(excess[0], 0))
    return max(beyond[0], 2) if len(beyond) and excess[0] > 0 else len(run.loss)


def some_epochs(count: int) -> Any:
    """Return the early epochs, then pairs of neighbours, which still zigzag."""
    later = np.geomspace(min(200, count), count, 300).astype(int) - 1
    return np.unique([*range(min(200, count)), *later, *(later - 1).clip(0)])


def draw_ground(ax: Axes, run: Descent, bowl: Bowl, plane: Plane | None) -> Any:
    """Draw what a run crosses; return a function from parameters to coordinates."""
    path = run.path[some_epochs(followed(run))]
    start = math.sqrt(max(run.loss[0] - bowl.least, 0)) or bowl.radius
    if plane:
        places = plane.locate(path)
        # One wild first step must not shrink the rest to a dot.
        bound = 4 * np.maximum(plane.reach(start), np.abs(places[0] - plane.centre))
        near = places.clip(plane.centre - bound, plane.centre + bound)
        radius = float(plane.radii(*(places[0] - plane.centre))) or start
        # Along a narrow valley, a wide contour would dwarf the whole path.
        radius *= 0.01 if plane.shear else 0.15
        x, y, _ = draw_contours(ax, plane, radius, near)
    else:
        steps = np.linspace(-1, 1, 121) * start / bowl.steepness[0]
        steps *= 1.2 if run.status != "diverged" else math.sqrt(FOLLOWED)
        errors = bowl.least + (steps * bowl.steepness[0]) ** 2
        least = bowl.best[0], bowl.least
        x, y = draw_slice(ax, bowl.names[0], bowl.best + steps, errors, least)

    def coordinates(params: Array) -> tuple[Array, Array]:
        with np.errstate(over="ignore"):
            if plane:
                across, up = plane.locate(params).T
            else:
                across = params[:, 0]
                up = bowl.least + ((across - bowl.best) * bowl.steepness) ** 2
        return x.near(across, 1e4), y.near(up, 1e4)

    return coordinates


def _draw_path(
    run: Descent, bowl: Bowl, plane: Plane | None, colour: str, title: str, ax: Axes
) -> None:
    coordinates = draw_ground(ax, run, bowl, plane)
    star = ax.lines[-1]
    x, y = coordinates(run.path[some_epochs(min(followed(run) + 3, len(run.path)))])
    (line,) = ax.plot(x, y, ".-", color=colour, lw=1, ms=4, zorder=3)
    (start,) = ax.plot(x[0], y[0], "o", color=PAPER, mec=colour, mew=1.5, zorder=3.5)
    key = [(start, "start"), (line, "path"), (star, "minimum")]
    if run.status == "too slow":
        (end,) = ax.plot(x[-1], y[-1], "s", color=colour, mec=PAPER, zorder=5)
        key.insert(2, (end, "end"))
    heading(ax, title, key)


def _draw_losses(runs: Sequence[Descent], colours: Sequence[str], ax: Axes) -> None:
    least, start = runs[0].exact.mse, runs[0].loss[0] or 1.0
    ceiling = min(start * (1e3 if len(runs) > 1 else 1e12), 1e290)
    floor = max(least, 1e-14 * start)
    ax.set_yscale("log")
    key, last, highest = [], 1, start
    for run, colour, dashes in zip(runs, colours, DASHES, strict=False):
        above = np.flatnonzero(run.loss > ceiling)
        epochs = some_epochs(above[0] + 1 if len(above) else len(run.loss))
        losses = run.loss[epochs].clip(floor, 1e10 * ceiling)
        marker = "." if len(epochs) < 50 and len(runs) == 1 else ""
        (line,) = ax.plot(epochs, losses, color=colour, ls=dashes, marker=marker)
        key.append((line, _title(run) if len(runs) > 1 else "this run"))
        last, highest = max(last, epochs[-1]), max(highest, min(losses.max(), ceiling))
    if least == floor:
        key.append((ax.axhline(least, color=MUTED, ls=":", lw=1.2), "least possible"))
    ax.set_ylim(*padded_logs(floor, highest, 1.5))
    if last > 300:
        ax.set_xscale("symlog", linthresh=1, linscale=0.5)
    ax.set_xlim(
        -0.1 if last > 300 else -0.03 * last, last * (1.2 if last > 300 else 1.03)
    )
    set_ticks(ax.xaxis, whole=True)
    set_ticks(ax.yaxis)
    name_axes(ax, "epoch", ERROR)
    heading(ax, key=key)
