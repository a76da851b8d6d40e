"""The cost landscape: the error along each parameter, as contours and as a surface."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba_array
from matplotlib.ticker import FixedFormatter

from leastwise.errors import LeastwiseError
from leastwise.inference.result import Fit, record_of
from leastwise.report.pictures.bowl import MOST_ROWS, Bowl, Plane, bowl_of, plane_of
from leastwise.report.pictures.lettering import (
    digits_to_tell,
    number,
    shortened,
    typeset,
)
from leastwise.report.pictures.picture import Panel, Picture, heading
from leastwise.report.pictures.ruler import Ruler, rule, ruler_for
from leastwise.report.pictures.style import BLUE, FAINT, INK, MUTED, PAPER, SKY, SMALL
from leastwise.report.pictures.ticks import set_ticks
from leastwise.solve.jit import Array

ERROR = "mean squared error"
MOST_SLICES = 22
_BANDS = 8
_STAR: dict[str, Any] = {
    "marker": "*",
    "ms": 13,
    "color": INK,
    "mec": PAPER,
    "mew": 0.7,
}


def landscape_picture(
    fit: Fit, pair: Sequence[str] | None = None, data: Any = None
) -> Picture:
    """Return the landscape of a fit, with contours and a surface for a pair."""
    problem = record_of(fit).problem
    if problem.loss.is_robust or problem.has_sigma_x:
        kind = "a Huber fit" if problem.loss.is_robust else "a fit with sigma_x"
        raise LeastwiseError(
            f"The landscape is that of the squared error, which {kind} does not "
            "minimise. Animate it instead, to see the error along each parameter."
        )
    bowl = bowl_of(fit, None if problem.is_quadratic else fit.points(data, MOST_ROWS))
    plane = plane_of(bowl, pair)
    if (fine := bowl.spans < 1e-12 * np.abs(bowl.best)).any():
        # Such steps would vanish in rounding if they were added to the best value.
        names = tuple("Δ" * int(f) + n for f, n in zip(fine, bowl.names, strict=True))
        bowl = replace(bowl, names=names, best=np.where(fine, 0, bowl.best))
        plane = plane and replace(plane, bowl=bowl)
    chosen = [plane.across, plane.up] if plane else []
    places = sorted([*dict.fromkeys([*chosen, *range(len(bowl.names))])][:MOST_SLICES])
    panels = [
        Panel(
            partial(_draw_bowl_slice, bowl, place),
            f"The error against {bowl.names[place]}, with any other parameters held.",
        )
        for place in places
    ]
    title = f"The cost landscape of {typeset(fit.model.text)}"
    remarks = [f"The least {ERROR} is {number(bowl.least, 4)}."]
    if fine.any():
        remarks.append("Δ is a parameter's distance from its best value.")
    if len(places) < len(bowl.names):
        remarks.append(f"{len(places)} of the {len(bowl.names)} parameters are drawn.")
    if plane is None:
        return Picture(title, " ".join(remarks), panels)
    pair_panels = plane_panels(plane)
    subtitle = " ".join([*remarks, plane.remark()])
    return Picture(title, subtitle, panels + pair_panels, alone=pair_panels[0])


def plane_panels(plane: Plane) -> list[Panel]:
    """Return the contours and the surface."""
    names = " and ".join(plane.bowl.names[at] for at in (plane.across, plane.up))
    contours = f"Contours of the error over {names}. {plane.remark()}"
    return [
        Panel(partial(_draw_plane, plane), contours.strip()),
        Panel(partial(_draw_surface, plane), "The same error as a surface.", True),
    ]


def draw_slice(
    ax: Axes, name: str, values: Array, errors: Array, least: tuple[float, float]
) -> tuple[Ruler, Ruler]:
    """Draw the error along one parameter and mark the fit; return the two rulers."""
    x, y = ruler_for(shortened(name, 40), values), ruler_for(ERROR, errors, 0)
    rule(ax, x, y)
    ax.plot(x(values), y.near(errors), color=BLUE)
    ax.plot(x(least[0]), y(least[1]), ls="", zorder=4, **_STAR)
    return x, y


def _draw_bowl_slice(bowl: Bowl, place: int, ax: Axes) -> None:
    shares, best = np.linspace(-1.5, 1.5, 121), bowl.best[place]
    values = best + shares * bowl.spans[place]
    steps = np.outer(shares, bowl.spans * (np.arange(len(bowl.best)) == place))
    rises = bowl.rise(steps)
    errors = bowl.least + np.where(rises < 9 * bowl.radius**2, rises, np.nan)
    draw_slice(ax, bowl.names[place], values, errors, (best, bowl.least))
    digits = max(digits_to_tell(best, bowl.spans[place] / 10), 4)
    heading(ax, f"Least at {shortened(bowl.names[place], 24)} = {number(best, digits)}")


def draw_contours(
    ax: Axes, plane: Plane, radius: float, path: Array | None = None
) -> tuple[Ruler, Ruler, Any]:
    """Draw contours out to a radius and over a path; return the rulers and the mark."""
    x, y, du, dv = _window(plane, radius, path, 61 if plane.bowl.curved else 101)
    rule(ax, x, y)
    ax.grid(False)
    radii = plane.radii(du, dv)
    levels = radii.max() * np.linspace(0, 1, _BANDS + 1) ** 1.5
    grid = x(plane.centre[0] + du), y(plane.centre[1] + dv), radii
    shades = to_rgba_array(BLUE, np.linspace(0.72, 0.2, _BANDS) ** 2)
    filled = ax.contourf(*grid, levels, colors=shades)
    ax.contour(*grid, levels[1:-1], colors=BLUE, linewidths=0.5, alpha=0.6)
    bar: Any = ax.figure.colorbar(filled, cax=ax.inset_axes((1.03, 0, 0.04, 1)))
    bar.outline.set_visible(False)
    errors = plane.bowl.least + levels[:-1:2] ** 2
    digits = max(digits_to_tell(errors[1], errors[1] - errors[0]) + 1, 2)
    bar.set_ticks(levels[:-1:2])
    bar.formatter = FixedFormatter([number(error, digits) for error in errors])
    bar.set_label("" if path is None else ERROR, size=SMALL, color=MUTED)
    bar.ax.tick_params(length=2, pad=2)
    (star,) = ax.plot(x(plane.centre[0]), y(plane.centre[1]), ls="", zorder=4, **_STAR)
    return x, y, star


def _window(
    plane: Plane, radius: float, path: Array | None, count: int
) -> tuple[Ruler, Ruler, Array, Array]:
    """Return the rulers, and a grid of steps from the minimum that fills them."""
    corners = plane.centre + np.outer([-1, 1], plane.reach(radius))
    held = corners if path is None else np.concatenate([corners, path])
    margin = 0.05 if path is None else 0.2
    x, y = map(partial(ruler_for, margin=margin), plane.labels, held.T, strict=False)
    du, dv = np.meshgrid(
        np.linspace(x.low - plane.centre[0], x.high - plane.centre[0], count),
        np.linspace(y.low - plane.centre[1], y.high - plane.centre[1], count),
    )
    return x, y, du, dv


def _draw_plane(plane: Plane, ax: Axes) -> None:
    _, _, star = draw_contours(ax, plane, plane.bowl.radius)
    heading(ax, f"Contours of the {ERROR}", [(star, "minimum")])


def _draw_surface(plane: Plane, ax: Any) -> None:
    bowl = plane.bowl
    # Over steps that would each be plain to see alone, a narrow valley is a trough.
    places, shares = [plane.across, plane.up], np.linspace(-1, 1, 33)
    steps = np.meshgrid(*(shares * bowl.spans[place] for place in places))
    values = [
        bowl.best[place] + step for place, step in zip(places, steps, strict=True)
    ]
    x, y = (
        ruler_for(bowl.names[p], own) for p, own in zip(places, values, strict=True)
    )
    across, up = x(values[0]), y(values[1])
    errors = bowl.least + np.fmin(plane.rises(*steps), 4 * bowl.radius**2)
    z = ruler_for("", errors)
    ax.computed_zorder = False
    ax.plot_surface(
        across,
        up,
        z(errors),
        cmap=LinearSegmentedColormap.from_list("bowl", [BLUE, SKY]),
        rstride=1,
        cstride=1,
        alpha=0.45,
        edgecolor=(1, 1, 1, 0.4),
        lw=0.3,
        rasterized=True,
    )
    lowest = x(bowl.best[places[:1]]), y(bowl.best[places[1:]]), z([bowl.least])
    (star,) = ax.plot(*lowest, ls="", zorder=10, **_STAR)
    ax.set(xlim=x.limits, ylim=y.limits, zlim=z.limits)
    for axis, ruler in zip((ax.xaxis, ax.yaxis, ax.zaxis), (x, y, z), strict=True):
        set_ticks(axis, most=4 if ruler is z else 3)
        axis.set_pane_color((0, 0, 0, 0))
        axis.line.set_color(FAINT)
        axis.set_label_text(shortened(ruler.label, 30), size=SMALL, parse_math=False)
    ax.tick_params(labelsize=SMALL - 1, pad=1)
    ax.zaxis.set_tick_params(pad=5)
    # Look nearly along the valley, to show both its steep sides and its level floor.
    is_falling = bowl.root[:, places[0]] @ bowl.root[:, places[1]] > 0
    ax.view_init(elev=28, azim=-62 if is_falling else -118)
    ax.set_box_aspect((4, 4, 3), zoom=0.95)
    heading(ax, f"The {ERROR} as height", [(star, "minimum")])
