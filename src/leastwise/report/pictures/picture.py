"""A picture as a title and some panels, laid out on a figure or on given axes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from leastwise.errors import LeastwiseError
from leastwise.report.pictures.lettering import (
    breadth,
    letters_in,
    shortened,
    wrapped,
)
from leastwise.report.pictures.style import (
    LARGE,
    MUTED,
    NORMAL,
    SMALL,
    StyledFigure,
    styled,
)
lazy from leastwise.report.pictures.scene import Scene

#: Inches for a panel in a grid, which is also what a phone can show legibly.
PANEL_WIDTH, PANEL_HEIGHT = 4.4, 3.5
_LINE = 1.3 / 72


@dataclass(frozen=True)
class Panel:
    """What to draw on one pair of axes, and the words for whoever cannot see it."""

    draw: Callable[[Axes], object]
    caption: str
    solid: bool = False


@dataclass(frozen=True)
class Picture:
    """Panels in a grid, or `stacked`: a main one over a lower one with the same x."""

    title: str
    subtitle: str
    panels: Sequence[Panel]
    stacked: bool = False
    #: What stands for the whole on a single pair of axes, if not the first panel.
    alone: Panel | None = None
    #: The fit that is shown, so that a report need not read its rows again.
    scene: Scene | None = None


def render(picture: Picture, width: float | None = None) -> StyledFigure:
    """Return a new figure of the whole picture."""
    count = len(picture.panels)
    if picture.stacked or count == 1:
        columns, width = 1, width or 7.2
        height = (1.6 if picture.stacked else 1.3) + 0.52 * width
    else:
        columns = 2 if count in (2, 4) else 3
        width = width or columns * PANEL_WIDTH + 0.4
        height = math.ceil(count / columns) * PANEL_HEIGHT + 0.3
    with styled():
        figure = titled_figure(picture.title, picture.subtitle, width, height)
        ratios = (2.6, 1) if picture.stacked else None
        rows = math.ceil(count / columns)
        grid = figure.add_gridspec(rows, columns, height_ratios=ratios)
        every = [
            figure.add_subplot(grid[place], projection="3d" if panel.solid else None)
            for place, panel in enumerate(picture.panels)
        ]
        if picture.stacked:
            every[1].sharex(every[0])
        for panel, ax in zip(picture.panels, every, strict=True):
            panel.draw(ax)
        if picture.stacked:
            every[0].set_xlabel("")
            every[0].tick_params(which="both", labelbottom=False)
            every[0].xaxis.get_offset_text().set_visible(False)
            figure.align_ylabels(every)
    return figure


def titled_figure(
    title: str, subtitle: str, width: float, height: float
) -> StyledFigure:
    """Return an empty figure with `height` inches free beneath its titles."""
    room = letters_in(width - 0.3, LARGE * 1.12)
    title = "\n".join(wrapped(line, room) for line in title.split("\n", 8))
    subtitle = wrapped(subtitle, letters_in(width - 0.3, NORMAL), 3)
    above = 0.15 + len(title.splitlines()) * LARGE * _LINE if title else 0
    header = above + len(subtitle.splitlines()) * NORMAL * _LINE
    whole = height + header
    layout = ConstrainedLayoutEngine(
        h_pad=0.08, w_pad=0.1, rect=(0, 0, 1, height / whole)
    )
    figure = StyledFigure(figsize=(width, whole), layout=layout)
    place: dict[str, Any] = {"x": 0.12 / width, "ha": "left", "va": "top"}
    if title:
        top = 1 - 0.12 / whole
        figure.suptitle(title, y=top, size=LARGE, weight="bold", **place)
    if subtitle:
        figure.text(y=1 - above / whole, s=subtitle, color=MUTED, **place)
    return figure


def render_on(picture: Picture, ax: Any) -> Figure:
    """Draw on the caller's axes, one panel on each, and return their figure."""
    every = list(np.ravel(np.array(ax, dtype=object)))
    if not every or not all(isinstance(one, Axes) for one in every):
        raise LeastwiseError(
            f"ax must be Matplotlib axes or a list of them, not {type(ax).__name__}. "
            "Make them with figure, ax = matplotlib.pyplot.subplots()."
        )
    panels = [picture.alone] if picture.alone and len(every) == 1 else picture.panels
    with styled():
        for panel, one in zip(panels, every, strict=False):
            if panel.solid != (one.name == "3d"):
                raise LeastwiseError(
                    f"This panel needs {'3-D' if panel.solid else 'flat'} axes: "
                    f"{panel.caption} Only a surface takes projection='3d'."
                )
            panel.draw(one)
        if not every[0].get_title("left"):
            _set_title(every[0], picture.title)
    figure: Figure = every[0].figure.figure
    return figure


def inches(ax: Axes) -> tuple[float, float]:
    """Return about how wide and how high the axes will be."""
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def name_axes(ax: Axes, x: str, y: str) -> None:
    """Label both axes, in no more room than they have."""
    width, height = inches(ax)
    ax.set_xlabel(wrapped(x, letters_in(width * 0.9, NORMAL)), parse_math="$" not in x)
    ax.set_ylabel(
        wrapped(y, max(letters_in(height * 0.9, NORMAL), 13)), parse_math="$" not in y
    )


def heading(ax: Axes, title: str = "", key: Sequence[tuple[Any, str]] = ()) -> None:
    """Put a title and a key of (artist, label) above the axes, clear of the data."""
    if key:
        room = letters_in(inches(ax)[0] * 1.05, SMALL)
        labels = [shortened(label, room - 5) for _, label in key]
        widths = [breadth(label) + 5.5 for label in labels]
        columns = next(
            count
            for count in range(len(key), 0, -1)
            if count == 1 or sum(map(max, np.array_split(widths, count))) <= room
        )
        legend = ax.legend(
            [artist for artist, _ in key],
            # A label that began with an underscore would be left out.
            ["label"] * len(key),
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=columns,
            frameon=False,
            fontsize=SMALL,
            borderpad=0,
            borderaxespad=0.4,
            columnspacing=1.1,
            handlelength=1.7,
            handletextpad=0.5,
            labelspacing=0.3,
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)
    if title:
        _set_title(ax, title)


def _set_title(ax: Axes, title: str) -> None:
    legend: Any = ax.get_legend()
    key = legend.get_window_extent().height * 72 / ax.figure.dpi + 3 if legend else 0
    room = letters_in(inches(ax)[0], NORMAL * 1.08)
    text = "\n".join(wrapped(line, room) for line in title.split("\n", 8))
    ax.set_title(text, loc="left", y=1, pad=6 + key, weight="bold", parse_math=False)
