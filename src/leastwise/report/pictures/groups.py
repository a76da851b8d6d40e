"""The fits of several groups, side by side."""

from functools import partial
from typing import Any

from matplotlib.axes import Axes

from leastwise.errors import LeastwiseError
from leastwise.report.group_summary import group_names
from leastwise.report.pictures.estimates import values_with_errors
from leastwise.report.pictures.fit import Errors, fit_picture
from leastwise.report.pictures.lettering import abridged
from leastwise.report.pictures.picture import Panel, Picture, heading
from leastwise.wording import counted
lazy from leastwise.fitting.groups.each import Groups

MOST_GROUPS = 12


def groups_picture(
    groups: Groups,
    *,
    errors: Errors = None,
    level: float = 0.95,
    xscale: str | None = None,
    yscale: str | None = None,
    to: Any = None,
) -> Picture:
    """Return a panel for each of the first groups that could be fitted."""
    names, failed = group_names(groups), groups.outcomes.reasons
    shown = [group for group in range(len(names)) if group not in failed][:MOST_GROUPS]
    if not shown:
        raise LeastwiseError("No group could be fitted, so there is nothing to draw.")
    panels = []
    for group, fit in sorted(groups.fits(shown).items()):
        main = fit_picture(
            fit, errors=errors, level=level, xscale=xscale, yscale=yscale, to=to
        )
        draw = partial(
            _draw, main.panels[0], f"{names[group]}\n{values_with_errors(fit, 33)}"
        )
        panels.append(Panel(draw, f"{names[group]}: {values_with_errors(fit)}."))
    title = (
        f"{abridged(groups.problem.model.text, 90)}, for {counted(len(names), 'group')}"
    )
    remarks = [
        f"The bands hold the true curve and a new observation at {100 * level:g}%."
    ]
    if len(shown) < len(names):
        remarks.append(
            f"{len(shown)} are drawn"
            + f"; {len(failed)} have no fit" * bool(failed)
            + "."
        )
    return Picture(title, " ".join(remarks), panels)


def _draw(panel: Panel, title: str, ax: Axes) -> None:
    panel.draw(ax)
    if legend := ax.get_legend():
        legend.remove()
    heading(ax, title)
