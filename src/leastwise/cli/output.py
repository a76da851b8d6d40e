"""The output options that commands share, and where each kind of output goes."""

import json
import math
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import click

from leastwise.errors import LeastwiseError

F = TypeVar("F", bound=Callable[..., Any])

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document instead of text."
)
save_option = click.option(
    "--save", metavar="FILE", help="Save the result as JSON, to load later."
)


def picture_options(command: F) -> F:
    """Add --plot and --report, which `write_pictures` carries out."""
    plot = file_option(
        "--plot", "picture", "Draw the result to a .png, .svg or .pdf file."
    )
    report = file_option("--report", "report", "Write a self-contained HTML report.")
    return plot(report(command))


def file_option(name: str, what: str, text: str) -> Callable[[F], F]:
    """Return an option for an output file, whose ending is checked before any work."""

    def check(_: click.Context, __: click.Parameter, path: str | None) -> str | None:
        if path is not None:
            from leastwise.report.export import checked_ending

            checked_ending(path, what)
        return path

    metavar = {"report": "FILE.html", "animation": "FILE.gif"}.get(what, "FILE")
    return click.option(name, metavar=metavar, callback=check, help=text)


def write_pictures(
    result: Any, plot: str | None, report: str | None, hc3: bool = False, **options: Any
) -> None:
    """Write the figure and the page of any result, or of a list of verdicts."""
    if plot:
        from leastwise.report.export import write_figure

        write_figure(result, plot, **options)
        note(f"Wrote {plot}")
    if report:
        from leastwise.report.export import write_report

        write_report(result, report, hc3=hc3, **options)
        note(f"Wrote {report}")


def protect(data: str, *outputs: str | None) -> None:
    """Refuse to write any of these files over the data."""
    for path in filter(None, outputs):
        with suppress(OSError):
            if os.path.samefile(*map(os.path.expanduser, (path, data))):
                raise LeastwiseError(
                    f"Writing {path} would overwrite the data. Choose another name."
                )


def note(text: str) -> None:
    """Tell the user something without disturbing standard output."""
    click.echo(text, err=True)


def print_json(document: Mapping[str, Any]) -> None:
    """Print strict JSON, with null for nan and infinities."""
    click.echo(json.dumps(_plain(document), indent=2, allow_nan=False))


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
