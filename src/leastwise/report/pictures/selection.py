"""A selection: BIC by model, beside the curves of the best few."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from leastwise.inference.prediction import band_over
from leastwise.inference.result import record_of
from leastwise.report.fit_labels import fitted_equation
from leastwise.report.pictures.lettering import abridged, number, shortened
from leastwise.report.pictures.picture import Panel, Picture, heading, name_axes
from leastwise.report.pictures.scene import Scene, scene_of
from leastwise.report.pictures.style import AMBER, DASHES, FAINT, GREEN, RED, SMALL
from leastwise.report.pictures.ticks import set_ticks
lazy from leastwise.fitting.selection import Selection

MOST_BARS = 16
_COLOURS = (RED, GREEN, AMBER)


def selection_picture(selection: Selection, *, data: Any = None) -> Picture:
    """Return the picture of a ranking of models."""
    fits = [candidate.fit for candidate in selection.candidates]
    # A constant model has no x of its own to be drawn against.
    scene = scene_of(next((f for f in fits if f.model.predictors), fits[0]), data)
    curves = Panel(
        partial(_draw_curves, selection, scene),
        "The data, with the curves of the best few models.",
    )
    ranking = Panel(
        partial(_draw_ranking, selection),
        "How far each model's BIC lies above the best. Under 2 is a near tie, and over "
        "10 is decisive. The percentage is the model's share of the evidence.",
    )
    title = f"Best of {len(fits)} model{'s' * (len(fits) > 1)}: {selection.best_name}"
    equation = abridged(fitted_equation(selection.best), 200)
    own = scene if scene.fit is selection.best else None
    return Picture(title, equation, [curves, ranking], scene=own)


def _draw_curves(selection: Selection, scene: Scene, ax: Axes) -> None:
    key = scene.draw_still(ax)
    for place, candidate in enumerate(selection.candidates[: len(_COLOURS)]):
        if not set(candidate.fit.model.inputs) <= scene.columns.keys():
            continue
        values = band_over(
            record_of(candidate.fit), {"": scene.fixed, **scene.columns}
        ).fitted
        line = scene.draw_moving(ax)
        line.set_data(*scene.vertices(values))
        line.set(color=_COLOURS[place], lw=1.4 if place else 2, zorder=4 - place / 10)
        line.set_linestyle("" if scene.several else DASHES[place])
        key.append((line, shortened(candidate.name, 30)))
    heading(ax, key=key)


def _draw_ranking(selection: Selection, ax: Axes) -> None:
    shown = selection.candidates[:MOST_BARS]
    least = shown[0].bic
    # A perfect fit has a BIC of minus infinity.
    gaps = np.array([0 if one.bic == least else one.bic - least for one in shown])
    longest = float(np.abs(gaps[np.isfinite(gaps)]).max(initial=10))
    lengths = np.nan_to_num(gaps, nan=0, posinf=longest)
    colours = [*_COLOURS, *[FAINT] * MOST_BARS][: len(shown)]
    ax.barh(range(len(shown)), lengths, height=0.6, color=colours)
    ax.plot(0, 0, "o", color=RED, clip_on=False, zorder=3)
    if longest > 50:
        ax.set_xscale("symlog", linthresh=10)
    scale = ax.xaxis.get_transform()
    ax.set_xlim(0, scale.inverted().transform(1.45 * scale.transform([longest]))[0])
    for place, (one, gap, length) in enumerate(zip(shown, gaps, lengths, strict=True)):
        share = f" ({one.weight:.0%})" if one.weight >= 0.005 else ""
        text = ("best" if place == 0 else number(gap, 3 if gap > 1 else 1)) + share
        beside: Any = {"textcoords": "offset points", "va": "center", "size": SMALL}
        ax.annotate(text, (max(length, 0), place), (6, 0), **beside)
    ax.set_yticks(range(len(shown)), [shortened(one.name, 20) for one in shown])
    ax.set_ylim(max(len(shown), 4) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0, pad=7)
    ax.grid(False, axis="y")
    set_ticks(ax.xaxis)
    some = f", for the first {MOST_BARS}" * (len(selection.candidates) > MOST_BARS)
    name_axes(ax, f"BIC above the best{some}", "")
