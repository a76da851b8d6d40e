"""The numbers with which a page moves a fit's curve and recomputes its error."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any
from xml.etree.ElementTree import SubElement

import numpy as np
from matplotlib.axes import Axes

from leastwise.inference.result import Fit, record_of
from leastwise.models.expression import (
    Expression,
    Field,
    Indexed,
    Indicator,
    Labels,
    Number,
    Operation,
    Parameter,
)
from leastwise.report.pages.page import Sliders
from leastwise.report.pages.svg import card_figure, svg_element, svg_text
from leastwise.report.pictures.bowl import Bowl
from leastwise.report.pictures.lettering import digits_to_tell, typeset
from leastwise.report.pictures.picture import Panel, heading
from leastwise.report.pictures.ruler import ruler_for
from leastwise.report.pictures.scene import Scene, pivot
from leastwise.report.pictures.style import MUTED
from leastwise.solve.jit import Array

MOST_SLIDERS = 30
#: How many numbers of the rows a page may hold, at about 20 bytes each.
MOST_VALUES = 15_000
_POINTS_PER_INCH = 72


def sliders_for(scene: Scene, bowl: Bowl) -> Sliders:
    """Return a drawing of a fit, and what a page needs to move it."""
    fit, spans = scene.fit, 1.5 * bowl.spans
    if scene.y.least:
        # The page moves the curve by adding to it.
        y = ruler_for(scene.y.label, scene.points.response, scene.best)
        scene = replace(
            scene, y=y, x=replace(y, label=scene.x.label) if scene.several else scene.x
        )
    elif scene.levels[1:]:
        # Each level's curve spans every x, so it can rise above all the rows.
        reach = 0.5 * (scene.y.high - scene.y.low)
        near = np.clip(scene.best, scene.y.low - reach, scene.y.high + reach)
        scene = scene.holding(near)
    svg, drawing = _drawing(scene)
    digits = map(digits_to_tell, bowl.best, spans / 1000, strict=False)
    numbers = {
        "model": _plain_tree(fit.model.prediction, fit),
        "best": bowl.best.tolist(),
        "pivot": pivot(fit).tolist(),
        "spans": spans.tolist(),
        "digits": [max(count, 6) for count in digits],
        "mse": bowl.least,
        "drawing": drawing,
    }
    kind = "error" if scene.points.weights is None else "weighted error"
    scope = f"This is the {kind} of all {fit.n_obs:,} rows."
    if record_of(fit).problem.is_quadratic:
        numbers["root"] = bowl.root.tolist()
    else:
        numbers["sample"] = sample = _sample(scene)
        if (count := len(sample["rows"])) < fit.n_obs:
            scope += f" Away from the best fit, it is estimated from {count:,} of them."
    if record_of(fit).problem.loss.is_robust:
        scope += " A Huber fit discounts outliers, so other parameters can score lower."
    return Sliders(svg, bowl.names, typeset(fit.model.text), scope, numbers)


def _plain_tree(node: Expression, fit: Fit) -> Any:
    """Return an expression as lists and numbers, with no name of the user's in it."""
    if isinstance(node, Number):
        return float(node.value)
    if isinstance(node, Operation):
        return [node.operator, *(_plain_tree(part, fit) for part in node.operands)]
    if isinstance(node, Indicator):
        return [
            "==",
            ["column", fit.model.inputs.index(Labels(node.column))],
            node.code,
        ]
    if isinstance(node, Indexed):
        column = fit.model.inputs.index(Labels(node.column))
        return ["indexed", list(fit.params).index(node.names[0]), column]
    if isinstance(node, Parameter):
        return ["parameter", list(fit.params).index(node.name)]
    return ["column", fit.model.inputs.index(node.name)]


def _rows(fit: Fit, columns: Mapping[Field, Array], which: Any) -> list[list[float]]:
    table = np.array([columns[name][which] for name in fit.model.inputs])
    return list(table.reshape(-1, len(which)).T.tolist())


def _sample(scene: Scene) -> dict[str, Any]:
    """Return every row if the page has room, else some that are evenly spread."""
    fit, points = scene.fit, scene.points
    most = MOST_VALUES // (len(points.predictors) + 2)
    ranks = np.unique(np.linspace(0, len(scene.along) - 1, most).round().astype(int))
    if len(scene.along) > most:
        some = np.argsort(scene.along, kind="stable")[ranks]
    else:
        some = np.arange(len(scene.along))
    weights = np.ones(len(some)) if points.weights is None else points.weights[some]
    residuals = points.residuals[some]
    if len(some) < fit.n_obs and not record_of(fit).problem.loss.is_robust:
        # A sample has a best fit of its own, which would pass for a better one.
        basis, root = points.basis[:, some].T, np.sqrt(weights)
        residuals = (
            residuals - basis @ np.linalg.lstsq(basis, residuals * root)[0] / root
        )
    return {
        "rows": _rows(fit, points.predictors, some),
        "residuals": residuals.tolist(),
        "weights": (weights / weights.sum()).tolist(),
    }


def _draw_backdrop(scene: Scene, ax: Axes) -> None:
    still, best = scene.draw_still(ax), scene.draw_moving(ax)
    best.set(color=MUTED, lw=1, alpha=0.5, ls="" if scene.several else "--")
    heading(ax, key=[*still[:8], (best, "best fit")])


def _drawing(scene: Scene) -> tuple[str, dict[str, Any]]:
    """Return the SVG with an empty path over its axes, and that path's vertices."""
    label = "The data, with the fit for the parameters chosen here."
    figure = card_figure(Panel(partial(_draw_backdrop, scene), label))
    root = svg_element(figure, "live", label)
    box = figure.axes[0].get_position()
    page = figure.get_size_inches() * _POINTS_PER_INCH
    corner, size = np.array([box.x0, 1 - box.y1]) * page, box.size * page
    frame = dict(zip(("x", "y", "width", "height"), (*corner, *size), strict=True))
    inner = SubElement(root, "svg", {k: f"{value:.2f}" for k, value in frame.items()})
    width = "4" if scene.several else "2"
    SubElement(inner, "path", {"id": "moving", "stroke-width": width})
    (left, right), (bottom, top), ax = scene.x.limits, scene.y.limits, figure.axes[0]
    scales, vertices = size / [right - left, bottom - top], scene.vertices(scene.best)
    shares = (ax.transScale + ax.transLimits).transform(np.column_stack(vertices))
    places = (shares * [1, -1] + [0, 1]) * size
    gain = (
        [scales[0] / scene.x.unit, 0]
        if scene.several
        else [0, scales[1] / scene.y.unit]
    )
    return svg_text(root), {
        "rows": _rows(scene.fit, scene.columns, np.arange(len(places))),
        "places": [
            p.tolist() if np.isfinite(p).all() else None for p in places.round(2)
        ],
        "gain": list(map(float, gain)),
        "dots": scene.several,
    }
