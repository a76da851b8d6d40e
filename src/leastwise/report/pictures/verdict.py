"""One verdict: the measurements with their curves, and the cost over the class."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from leastwise.growth.classes import NAMED, Floats, GrowthClass, parse_class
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
    INK,
    MUTED,
    PINK,
    RED,
    SKY,
)
from leastwise.report.pictures.ticks import padded_logs, set_ticks
from leastwise.units import format_cost

_CLASS_COLOURS = (RED, GREEN, PINK, AMBER, SKY, INK, MUTED, BLUE)
#: Below this multiple of the overhead, what is left without it is mostly noise.
_BURIED = 1.3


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
    return float(np.clip((sizes[-1] / sizes[0]) ** 0.2, 1, 10))


def _draw_growth(verdict: Verdict, ax: Axes) -> None:
    sizes = costs.size_grid(verdict, _reach(verdict))
    ceiling = 1e6 * max(verdict.series.costs.max(), 1e-100)
    key = [(costs.draw_repeats(ax, verdict.measurements, color=BLUE), "measured")]
    for place, name in enumerate(_drawn_classes(verdict)):
        curve = np.minimum(
            verdict.curves[name](sizes) if place else verdict.predict(sizes),
            1e3 * ceiling,
        )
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
    ratios = [_over_class(verdict, name) for name in names]
    ax.set_yscale("log")
    ax.axhline(1, color=FAINT, lw=0.8)
    key: list[tuple[Any, str]] = []
    for place, (name, ratio) in enumerate(zip(names, ratios, strict=True)):
        look: Any = {"color": _CLASS_COLOURS[place], "ls": DASHES[place], "lw": 1.3}
        marker = "o" if place == 0 and len(sizes) < 100 else ""
        (line,) = ax.plot(sizes, ratio, marker=marker, ms=3.5, zorder=3, **look)
        key.append((line, raised(f"÷ {name}")))
    if len(names) == 1:
        for name, dashes in zip(_neighbours(verdict.best), (":", "--"), strict=False):
            ratio = _over_class(verdict, name)
            (line,) = ax.plot(sizes, ratio, color=MUTED, ls=dashes, lw=0.9)
            key.append((line, raised(f"÷ {name}")))
    if overhead := _overhead(verdict):
        amount = format_cost(overhead, verdict.measurements.unit)
        edge = sizes[np.argmax(verdict.series.costs > _BURIED * overhead)]
        shade = ax.axvspan(sizes[0], edge, color=FAINT, alpha=0.2, lw=0)
        key.append((shade, f"overhead of {amount} taken off"))
    shown = np.append(ratios[0][np.isfinite(ratios[0])], [0.3, 3.3])
    # One wild size must not squeeze the others until any slope looks flat.
    ax.set_ylim(*padded_logs(max(shown.min(), 0.05), min(shown.max(), 20), 4))
    smallest = costs.repeats(verdict.measurements)[0].min()
    costs.size_axis(ax, smallest, sizes[-1] * _reach(verdict))
    set_ticks(ax.yaxis, lambda ratio: f"{number(ratio)}×")
    name_axes(ax, costs.size_name([verdict.measurements]), "cost ÷ class")
    heading(ax, title, key)


def _over_class(verdict: Verdict, name: str) -> Floats:
    """Return the cost over the class at each size, relative to the larger sizes."""
    series, overhead = verdict.series, _overhead(verdict)
    curve = verdict.curves.get(name)
    growth = curve.terms[0] if curve else parse_class(name)
    usable = series.costs > _BURIED * overhead
    usable &= (series.sizes > 1) | (not growth.logs)
    if not usable.any():
        return np.ones(len(usable))
    logs = np.full(len(usable), np.nan)
    shape = growth.log_cost(series.sizes[usable])
    logs[usable] = np.log(series.costs[usable] - overhead) - shape
    larger = logs[usable][-max(int(usable.sum()) // 3, 1) :]
    return np.asarray(np.exp(np.clip(logs - np.median(larger), -50, 50)))


def _neighbours(best: str) -> list[str]:
    """Return the named classes on either side, to show what a wrong class does."""
    growth = parse_class(best)
    below = [name for name in NAMED if parse_class(name) < growth]
    above = [name for name in NAMED[:-1] if parse_class(name) > growth]
    return below[-1:] + above[:1]


def _overhead(verdict: Verdict) -> float:
    """Return the fixed cost of a call, if it would bend even the right class's line."""
    curve, measured = verdict.curves[verdict.best], verdict.series.costs
    lower = dict(zip(curve.terms[1:], curve.coefficients[1:], strict=True))
    fixed = lower.get(GrowthClass(), 0.0)
    telling = 0 < measured[0] < 3 * fixed and (measured > _BURIED * fixed).sum() >= 3
    return fixed if telling else 0.0
