"""The way from any result to a figure, a picture file or a report.

Matplotlib is imported only when something is drawn.
"""

import inspect
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

lazy import numpy as np
lazy from matplotlib.figure import Figure

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.storage import PathLike, write_atomically
from leastwise.wording import listed
lazy from leastwise.report.pages.page import html_of, with_summary
lazy from leastwise.report.pictures.picture import Picture, render, render_on
lazy from leastwise.report.summary import Summary
lazy from leastwise.solve.jit import single_job

ENDINGS = {
    "picture": (".png", ".svg", ".pdf"),
    "report": (".html", ".htm"),
    "animation": (".gif",),
}
#: For each kind of result, the functions in `pictures` and `pages` that show it.
_MAKERS = {
    "fit": ("fit:fit_picture", "fitting:fit_page"),
    "groups": ("groups:groups_picture", "fitting:groups_page"),
    "selection": ("selection:selection_picture", "fitting:selection_page"),
    "descent": ("descent:descent_picture", "fitting:descent_page"),
    "descents": ("descent:rates_picture", "fitting:rates_page"),
    "verdict": ("verdict:verdict_picture", "growth:verdict_page"),
    "verdicts": ("rivals:series_picture", "growth:series_page"),
    "jointverdict": ("rivals:joint_picture", "growth:joint_page"),
    "comparison": ("rivals:comparison_picture", "growth:comparison_page"),
}


def figure(result: Any, ax: Any = None, **options: Any) -> Figure:
    """Draw a result on a new figure, or on the given axes; return the figure.

    One `ax` gets the main panel, and a list of them gets one panel each.
    """
    if type(result).__name__ == "Fit" and ax is not None:
        options = _scales_of(np.ravel(np.array(ax, object))[:1]) | options
    picture = _picture(result, options)
    return render(picture) if ax is None else render_on(picture, ax)


def write_figure(result: Any, path: PathLike, **options: Any) -> None:
    """Draw a result to a .png, .svg or .pdf file."""
    kind = checked_ending(path, "picture").removeprefix(".")
    write_atomically(path, render(_picture(result, options)).encoded(kind))


def write_report(
    result: Any,
    path: PathLike,
    *,
    hc3: bool = False,
    also: Sequence[Summary] = (),
    **options: Any,
) -> None:
    """Write a result as one self-contained HTML page.

    The options are those of its picture; a fit's table also follows `level` and `hc3`.
    `also` holds the summaries that a command printed, none of which is left out.
    """
    checked_ending(path, "report")
    kind, result = _kind(result)
    build = resolve_name(f"leastwise.report.pages.{_MAKERS[kind][1]}")
    table = (options.get("level", 0.95), hc3) if kind == "fit" else ()
    page = build(result, _picture(result, options), *table)
    write_atomically(path, html_of(reduce(with_summary, also, page)))


def _scales_of(axes: Any) -> dict[str, str]:
    """Return the scales that the caller's axes already have."""
    found = {}
    for ax in (ax for ax in axes if hasattr(ax, "get_xscale")):
        for name, scale in (("xscale", ax.get_xscale()), ("yscale", ax.get_yscale())):
            if scale != "linear" or ax.has_data():
                found[name] = "linear" if scale == "linear" else "log"
    return found


def checked_ending(path: PathLike, what: str) -> str:
    """Return a file's ending, if a "picture", "report" or "animation" can have it."""
    ending = Path(path).suffix.lower()
    if ending not in ENDINGS[what]:
        choices = listed(ENDINGS[what], "or")
        raise LeastwiseError(
            f"Cannot write the {what} to {str(path)!r}: its name must end in "
            f"{choices}. Try {(Path(path).stem or what) + ENDINGS[what][0]!r}."
        )
    return ending


def _picture(result: Any, options: dict[str, Any]) -> Picture:
    if isinstance(result, Picture):
        return result
    kind, result = _kind(result)
    build = resolve_name(f"leastwise.report.pictures.{_MAKERS[kind][0]}")
    _, *known = inspect.signature(build).parameters
    for name in options.keys() - known:
        raise LeastwiseError(
            f"The picture of a {kind} has no option {name!r}."
            f"{did_you_mean(name, known)} It takes {', '.join(['ax', *known])}."
        )
    # The pass over the rows that a picture takes is not worth loading Numba for.
    with single_job():
        picture: Picture = build(result, **options)
    return picture


def _kind(result: Any) -> tuple[str, Any]:
    # Going by the class's name spares a verdict the import of all of fitting.
    every = list(result) if isinstance(result, list | tuple) else [result]
    names = {type(one).__name__.lower() for one in every}
    names -= {"unjudged"} if "verdict" in names else set()
    kind = " and ".join(sorted(names)) + ("s" if len(every) > 1 else "")
    if kind not in _MAKERS:
        raise LeastwiseError(
            f"Cannot draw {kind or 'an empty list'}. Give a Fit, Selection, Descent, "
            "Verdict or Comparison, or a list of Verdicts or of Descents."
        )
    return kind, every if len(every) > 1 else every[0]
