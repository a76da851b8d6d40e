"""One verdict: the measurements with their curves, and the cost over the class."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from leastwise.growth.classes import NAMED, Floats, parse_class
from leastwise.growth.curves import Curve
from leastwise.growth.verdict import Verdict
from leastwise.report.pictures import costs
from leastwise.report.pictures.lettering import number, raised, shortened
from leastwise.report.pictures.picture import Panel, Picture, heading, name_axes
from leastwise.report.pictures.style import (
    AMBER,
    BLUE,
    DASHES,
    FAINT,
    GREEN,
    MUTED,
    PINK,
    RED,
    SKY,
)
from leastwise.report.pictures.ticks import padded_logs, set_ticks

_CLASS_COLOURS = (RED, GREEN, PINK, AMBER, SKY)


def verdict_picture(verdict: Verdict) -> Picture:
    """Return the picture of one verdict."""
    name = f"{shortened(verdict.name, 50)}: " if verdict.name else ""
    doubt = "" if verdict.conclusive else f", if O({verdict.best})"
    panels = [
        Panel(
            partial(_draw_growth, verdict),
            "Every repeat, on logarithmic axes, with the curve of each class that is "
            "still possible and the band that should hold 95% of new measurements.",
        ),
        flatness_panel(verdict),
    ]
    subtitle = raised(verdict.equation + doubt)
    return Picture(name + costs.answer(verdict), subtitle, panels, stacked=True)


def flatness_panel(verdict: Verdict, *, titled: bool = False) -> Panel:
    """Return the panel of the cost over the class."""
    title = shortened(verdict.name, 60) if titled else ""
    caption = "The cost divided by a class, which is flat when that class is right."
    return Panel(partial(_draw_flatness, verdict, title), caption)


def _drawn_classes(verdict: Verdict) -> list[str]:
    names = [name for name in verdict.candidates if name in verdict.curves]
    return names[: len(_CLASS_COLOURS)]


def _reach(verdict: Verdict) -> float:
    """Return how far past the largest size to draw, which is where rivals part."""
    sizes = verdict.series.sizes
    if not parse_class(verdict.best).polynomial:
        return 1.1
    return float(np.clip((sizes[-1] / sizes[0]) ** 0.2, 1.2, 10))


def _draw_growth(verdict: Verdict, ax: Axes) -> None:
    sizes = costs.size_grid(verdict, _reach(verdict))
    ceiling = 1e6 * max(verdict.series.costs.max(), 1e-100)
    key = [(costs.draw_repeats(ax, verdict.measurements, color=BLUE), "measured")]
    for place, name in enumerate(_drawn_classes(verdict)):
        curve = np.minimum(verdict.curves[name](sizes), 1e3 * ceiling)
        (line,) = ax.plot(
            sizes,
            curve,
            color=_CLASS_COLOURS[place],
            ls=DASHES[place],
            lw=1.4 if place else 1.8,
            zorder=2.5 - 0.01 * place,
        )
        share = "" if verdict.conclusive else f" {int(100 * verdict.belief[name])}%"
        key.append((line, raised(f"O({name}){share}")))
    top = min(verdict.predict(sizes[-1]), ceiling)
    if not verdict.exact:
        low, high = np.minimum(verdict.predict_interval(sizes), 1e3 * ceiling)
        band = ax.fill_between(sizes, low, high, color=RED, alpha=0.15, lw=0)
        key.append((band, "95% prediction"))
        top = min(high[-1], 10 * top)
    costs.cost_axes(ax, [verdict.measurements], sizes[-1], top)
    heading(ax, key=key)


def _draw_flatness(verdict: Verdict, title: str, ax: Axes) -> None:
    sizes, names = verdict.series.sizes, _drawn_classes(verdict)
    ratios = [over_class(verdict, name) for name in names]
    ax.set_yscale("log")
    ax.axhline(1, color=FAINT, lw=0.8)
    key = []
    for place, (name, ratio) in enumerate(zip(names, ratios, strict=True)):
        look = {"color": _CLASS_COLOURS[place], "ls": DASHES[place], "lw": 1.3}
        marker = "o" if place == 0 and len(sizes) < 100 else ""
        (line,) = ax.plot(sizes, ratio, marker=marker, ms=3.5, zorder=3, **look)
        key.append((line, raised(f"÷ {name}")))
    if len(names) == 1:
        for name, dashes in zip(_neighbours(verdict.best), (":", "--"), strict=False):
            ratio = over_class(verdict, name)
            (line,) = ax.plot(sizes, ratio, color=MUTED, ls=dashes, lw=0.9)
            key.append((line, raised(f"÷ {name}")))
    if edge := _overhead_edge(verdict):
        shade = ax.axvspan(sizes[0], edge, color=FAINT, alpha=0.2, lw=0)
        key.append((shade, "mostly overhead"))
    # Overhead can lift the smallest sizes so far that any other slope would look flat.
    shown = np.append(ratios[0][np.isfinite(ratios[0])], [0.3, 3.3])
    ax.set_ylim(*padded_logs(max(shown.min(), 0.05), min(shown.max(), 20), 4))
    costs.size_axis(ax, costs.repeats(verdict.measurements)[0].min(), _last(verdict))
    set_ticks(ax.yaxis, lambda ratio: f"{number(ratio)}×")
    name_axes(ax, costs.size_name([verdict.measurements]), "cost ÷ class")
    heading(ax, title, key)


def _last(verdict: Verdict) -> float:
    return float(verdict.series.sizes[-1] * _reach(verdict))


def over_class(verdict: Verdict, name: str) -> Floats:
    """Return the cost over the class at each size, relative to the larger sizes."""
    series = verdict.series
    growth = verdict.curves[name].terms[0] if name in verdict.curves else name
    usable = (series.costs > 0) & ((series.sizes > 1) | (not parse_class(growth).logs))
    if not usable.any():
        return np.ones(len(usable))
    logs = np.full(len(usable), np.nan)
    shape = parse_class(growth).log_cost(series.sizes[usable])
    logs[usable] = np.log(series.costs[usable]) - shape
    larger = logs[usable][-max(usable.sum() // 3, 1) :]
    return np.exp(np.clip(logs - np.median(larger), -50, 50))


def _neighbours(best: str) -> list[str]:
    """Return the named classes on either side, to show what a wrong class does."""
    growth = parse_class(best)
    below = [name for name in NAMED if parse_class(name) < growth]
    above = [name for name in NAMED[:-1] if parse_class(name) > growth]
    return below[-1:] + above[:1]


def _overhead_edge(verdict: Verdict) -> float | None:
    """Return the size up to which lower terms cost more than the leading one."""
    curve, sizes = verdict.curves[verdict.best], costs.size_grid(verdict)
    leading = Curve(curve.terms[:1], curve.coefficients[:1])
    below = np.flatnonzero(2 * leading(sizes) < curve(sizes))
    return float(sizes[below[-1]]) if len(below) > 3 else None
