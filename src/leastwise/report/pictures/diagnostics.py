"""The residuals of a fit, drawn in the ways that show what is wrong with it."""

from functools import partial
from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes

from leastwise.report.pictures.marks import MOST_DOTS, draw_rows
from leastwise.report.pictures.picture import Panel, heading
from leastwise.report.pictures.ruler import open_to_additions, rule, ruler_for
from leastwise.report.pictures.scene import Scene
from leastwise.report.pictures.style import MUTED, RED
from leastwise.solve.jit import Array


def panels(scene: Scene) -> list[Panel]:
    """Return residuals against fitted values, normal quantiles, and leverage."""
    if not np.isfinite(scene.points.standardised).all():
        return [residual_panel(scene)]
    quantiles = Panel(
        partial(_draw_quantiles, scene),
        "The sorted residuals against those of a normal distribution. The intervals "
        "assume that they follow the line.",
    )
    leverage = Panel(
        partial(_draw_leverage, scene),
        "A row far to the right has unusual predictors. Beyond the dashed curves, one "
        "row alone moves the fit far.",
    )
    return [residual_panel(scene), quantiles, leverage]


def residual_panel(scene: Scene) -> Panel:
    """Return the residuals along the scene's x axis."""
    return Panel(
        partial(_draw_residuals, scene),
        "What the fit leaves over. A curve or a fan here means that the model misses "
        "something.",
    )


def _draw_residuals(scene: Scene, ax: Axes) -> None:
    residuals, weights, label = scene.points.residuals, scene.points.weights, "residual"
    if weights is not None and np.isfinite(weights).all() and weights.any():
        relative = weights / weights.max()
        residuals = residuals * np.sqrt(relative / relative.mean())
        label = "weighted residual"
    largest = np.abs(residuals).max()
    y = ruler_for(label, [-largest, largest], margin=0.08)
    rows = np.column_stack([scene.x(scene.along), y(residuals)])
    with open_to_additions(ax, scene.x, y, rows):
        rule(ax, scene.x, y)
        ax.axhline(0, color=MUTED if scene.levels[1:] else RED, lw=1.2, zorder=3)
        scene.draw_rows(ax, rows[:, 1])
    heading(ax, "Residuals against fitted" if scene.several else "")


def _draw_quantiles(scene: Scene, ax: Axes) -> None:
    ordered = np.sort(scene.points.standardised)
    count = len(ordered)
    ranks = np.arange(count)
    if count > MOST_DOTS:
        # The tails are what matters, so they keep every row.
        tail = np.geomspace(1, count / 2, 400).astype(int) - 1
        ranks = np.union1d(tail, count - 1 - tail)
    expected = np.array([NormalDist().inv_cdf((r + 0.5) / count) for r in ranks])
    x = ruler_for("normal quantile", expected)
    rule(ax, x, ruler_for("standardised residual", ordered[ranks], expected))
    ax.plot(x.limits, x.limits, color=RED, lw=1.2, zorder=3)
    draw_rows(ax, expected, ordered[ranks])
    heading(ax, "Are the residuals normal?")


def _draw_leverage(scene: Scene, ax: Axes) -> None:
    leverage, errors = scene.points.leverage, scene.points.standardised
    largest = np.abs(errors).max()
    x = ruler_for("leverage", leverage, 0)
    y = ruler_for("standardised residual", [-largest, largest], margin=0.08)
    rule(ax, x, y)
    draw_rows(ax, x(leverage), errors)
    ax.axhline(0, color=RED, lw=1.2, zorder=3)
    grid = np.linspace(0, min(x.high, 1), 200)[1:]
    edge = _far_residual(grid, len(scene.fit.params))
    key = []
    if edge.min() < y.high:
        lines = ax.plot(grid, edge, grid, -edge, color=MUTED, ls="--", lw=1)
        key.append((lines[0], "Cook's distance 1"))
    heading(ax, "Does one row decide the fit?", key)


def _far_residual(leverage: Array, n_params: int) -> Array:
    """Return the standardised residual at which Cook's distance is 1."""
    return np.asarray((1 - leverage) * np.sqrt(n_params / leverage))
