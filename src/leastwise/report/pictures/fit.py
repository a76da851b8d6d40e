"""A fit: its rows, curve and bands, with the residuals beneath."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

from leastwise.errors import LeastwiseError
from leastwise.inference.naming import column_name, unit_of
from leastwise.inference.prediction import Band, band_over
from leastwise.inference.result import Fit, record_of
from leastwise.models import expression as tree
from leastwise.models.evaluate import evaluate
from leastwise.report.fit_labels import fitted_equation, named_equation
from leastwise.report.pictures import diagnostics, marks
from leastwise.report.pictures.estimates import values_with_errors
from leastwise.report.pictures.lettering import (
    abridged,
    number,
    shortened,
)
from leastwise.report.pictures.picture import Panel, Picture, heading
from leastwise.report.pictures.ruler import open_to_additions, rule
from leastwise.report.pictures.scene import Scene, scene_of
from leastwise.report.pictures.style import DASHES, MUTED, RED
from leastwise.wording import counted
lazy from leastwise.fitting.nonlinear.separable import separable_of

Errors = Literal["lines", "squares"] | None
MOST_ERRORS = 300
LONGEST_TITLE = 100
MOST_KEYED = 12


def fit_picture(
    fit: Fit,
    *,
    errors: Errors = None,
    level: float = 0.95,
    data: Any = None,
    xscale: str | None = None,
    yscale: str | None = None,
    to: Any = None,
) -> Picture:
    """Return the picture of a fit; several predictors get observed against fitted."""
    if errors not in (None, "lines", "squares"):
        raise LeastwiseError(
            f"errors must be 'lines' or 'squares', not {errors!r}. Leave it out to "
            "draw neither."
        )
    scene = scene_of(fit, data, xscale, yscale, to)
    if scene.several:
        main = Panel(
            partial(_draw_observed, scene, errors),
            "Each observed value against its fitted one. A perfect fit would put every "
            "row on the diagonal.",
        )
        panels = [main, *diagnostics.panels(scene)]
    else:
        band = band_over(record_of(fit), {"": scene.fixed, **scene.columns}, level)
        main = Panel(
            partial(_draw_curve, _with_room(scene, band, errors), band, level, errors),
            "The data and the fitted curve. The confidence band should hold the true "
            "curve, and any prediction band a new observation.",
        )
        panels = [main, diagnostics.residual_panel(_with_room(scene, band, errors))]
    title = abridged(fitted_equation(fit), LONGEST_TITLE)
    if fit.model.terms is None:
        title = abridged(named_equation(fit), LONGEST_TITLE)
        title += f"\n{values_with_errors(fit, 54)}"
    return Picture(title, _summary(scene), panels, not scene.several, scene=scene)


def _summary(scene: Scene) -> str:
    fit, drawn = scene.fit, len(scene.along)
    parts = [counted(fit.n_obs, "row")]
    if drawn < fit.n_obs:
        parts[0] += f", of which {drawn:,} are drawn"
    if np.isfinite(fit.r_squared):
        parts.append(f"R² = {r_squared_text(fit)}")
    if scene.points.weights is not None:
        parts.append("weighted")
    elif np.isfinite(fit.residual_sd):
        parts.append(f"residual SD = {number(fit.residual_sd)}")
    if len((problem := record_of(fit).problem).rows.origins) == 1:
        (name,) = problem.rows.origins
        parts.append(
            f"{shortened(column_name(problem, name), 30)} in {unit_of(problem, name)}"
        )
    return "  ·  ".join(parts + ["Huber loss"] * problem.loss.is_robust)


def r_squared_text(fit: Fit) -> str:
    """Return R² to as many digits as it takes not to read as a perfect 1."""
    left = record_of(fit).variation.unexplained
    return number(fit.r_squared, int(np.clip(2 - np.log10(left or 1), 3, 12)))


def _with_room(scene: Scene, band: Band, errors: Errors) -> Scene:
    """Make room for the bands, unless they would dwarf the data, and for squares."""
    if not scene.x.levels:
        # Where the curve was asked to go on, it must be seen.
        beyond = (scene.fixed < scene.along.min()) | (scene.fixed > scene.along.max())
        scene = scene.holding(scene.points.fitted, band.fitted[beyond])
    low, high = scene.y.low, scene.y.high
    bands = (
        band.confidence if scene.levels[1:] else [*band.prediction, *band.confidence]
    )
    with np.errstate(over="ignore"):
        reach = 0.5 * (high - low)
        edges = np.clip([*bands, band.fitted], low - reach, high + reach)
    scene = scene.holding(scene.points.fitted, edges)
    if errors != "squares" or scene.x.least or scene.y.least:
        return scene
    x, y, rows = scene.x, scene.y, _some_rows(scene)
    # On the page the axes are at most about as high as they are wide.
    widths = np.abs(scene.points.residuals[rows]) / (y.high - y.low) * (x.high - x.low)
    far = scene.along[rows] + _sides(scene, rows) * widths
    wider = replace(
        x, low=min(x.low, far.min()), high=max(x.high, far.max()), extent=()
    )
    return replace(scene, x=wider)


def _draw_curve(
    scene: Scene, band: Band, level: float, errors: Errors, ax: Axes
) -> None:
    rows = np.column_stack([scene.x(scene.along), scene.y(scene.points.response)])
    across, up = scene.vertices(scene.best)

    def shade(ends: Any, own: slice, colour: str, alpha: float) -> Any:
        low, high = (scene.y.near(end[own]) for end in ends)
        return ax.fill_between(
            across[own], low, high, color=colour, alpha=alpha, lw=0, zorder=0.9
        )

    with open_to_additions(ax, scene.x, scene.y, rows):
        key = scene.draw_still(ax)
        if scene.levels[1:]:
            for k, (_, _, own) in enumerate(scene.levels):
                colour = marks.look_of(k)[0]
                ax.plot(across[own], up[own], color=colour, lw=1.4, zorder=3)
                area = shade(band.confidence, own, colour, 0.18)
            key = [
                *key * (len(key) <= MOST_KEYED),
                (area, f"{100 * level:g}% confidence"),
            ]
        else:
            key += [(scene.draw_moving(ax), "fit"), *_draw_parts(scene, ax)]
            key += [
                (shade(ends, slice(None), RED, alpha), f"{100 * level:g}% {name}")
                for name, ends, alpha in (
                    ("confidence", band.confidence, 0.25),
                    ("prediction", band.prediction, 0.1),
                )
                if np.isfinite(ends).any()
            ]
        key += _draw_errors(scene, errors, ax)
    heading(ax, key=key)


def _draw_parts(scene: Scene, ax: Axes) -> list[tuple[Any, str]]:
    """Draw each of several peaks by itself, on the baseline."""
    model = scene.fit.model
    if model.terms is not None or model.indexed or model.function:
        return []
    separable, terms = separable_of(model), tree.parts(model.prediction, "+")
    places = separable.positions.keys() - separable.corners.keys()
    peaks = [term for term in terms if places & set(tree.names(tree.Parameter, term))]
    if len(peaks) < 2:
        return []
    baseline, lines = [term for term in terms if term not in peaks], []
    columns = {field: (values, None) for field, values in scene.columns.items()}
    for peak in peaks:
        part = tree.with_params(tree.add(peak, *baseline), scene.fit.params)
        vertices = scene.vertices(evaluate(part, columns)[0])
        lines += ax.plot(*vertices, color=MUTED, ls=DASHES[1], lw=1.1, zorder=2.5)
    return [(lines[0], "each peak")]


def _draw_observed(scene: Scene, errors: Errors, ax: Axes) -> None:
    rule(ax, scene.x, scene.y)
    rows = marks.draw_rows(ax, scene.x(scene.along), scene.y(scene.points.response))
    (line,) = ax.plot(scene.x.limits, scene.y.limits, color=RED, zorder=3)
    key = [rows, (line, "fitted = observed"), *_draw_errors(scene, errors, ax)]
    heading(ax, "Observed against fitted", key)


def _draw_errors(scene: Scene, errors: Errors, ax: Axes) -> list[tuple[Any, str]]:
    if errors is None:
        return []
    rows, points = _some_rows(scene), scene.points
    x = scene.x(scene.along[rows])
    y, fitted = scene.y(points.response[rows]), scene.y(points.fitted[rows])
    some = f" of {len(rows)} rows" if len(rows) < len(scene.along) else ""
    if errors == "lines":
        return [(marks.draw_error_lines(ax, x, y, fitted), f"errors{some}")]
    squares = marks.draw_error_squares(ax, x, y, fitted, _sides(scene, rows))
    return [(squares, f"squared errors{some}")]


def _some_rows(scene: Scene) -> Any:
    return np.unique(np.linspace(0, len(scene.along) - 1, MOST_ERRORS).astype(int))


def _sides(scene: Scene, rows: Any) -> Any:
    """Turn each square away from the curve: 1 for right, -1 for left."""
    rising: Any = True
    if (
        not (scene.several or scene.x.levels or scene.levels[1:])
        and len(scene.fixed) > 1
    ):
        places = np.searchsorted(scene.fixed, scene.along[rows]).clip(1, None)
        places = places.clip(None, len(scene.fixed) - 1)
        rising = scene.best[places] >= scene.best[places - 1]
    return np.where(rising == (scene.points.residuals[rows] > 0), -1.0, 1.0)
