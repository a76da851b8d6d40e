"""The output options that commands share, and where each kind of output goes."""

import errno
import json
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TextIO

import click

from leastwise.errors import LeastwiseError
from leastwise.wording import printable_lines
lazy from leastwise.report.export import checked_ending, write_figure, write_report
lazy from leastwise.report.summary import strict_json

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document instead of text."
)
save_option = click.option(
    "--save", metavar="FILE", help="Save the result as JSON, to load later."
)


def picture_options[F: Callable[..., Any]](command: F) -> F:
    """Add --plot and --report, which `write_pictures` carries out."""
    plot = file_option(
        "--plot", "picture", "Draw the result to a .png, .svg or .pdf file."
    )
    report = file_option("--report", "report", "Write a self-contained HTML report.")
    return plot(report(command))


def file_option[F: Callable[..., Any]](
    name: str, what: str, text: str
) -> Callable[[F], F]:
    """Return an option for an output file, whose ending is checked before any work."""

    def check(_: click.Context, __: click.Parameter, path: str | None) -> str | None:
        if path is not None:
            checked_ending(path, what)
        return path

    metavar = {"report": "FILE.html", "animation": "FILE.gif"}.get(what, "FILE")
    return click.option(name, metavar=metavar, callback=check, help=text)


def write_pictures(
    result: Any, plot: str | None, report: str | None, also: Any = (), **options: Any
) -> None:
    """Write the figure and the page of any result, or of a list of verdicts."""
    if plot:
        write_figure(result, plot, **options)
        note(f"Wrote {plot}")
    if report:
        write_report(result, report, also=also, **options)
        note(f"Wrote {report}")


def protect(data: str, *outputs: str | None) -> None:
    """Refuse to write any of these files over the data."""
    for path in filter(None, outputs):
        with suppress(OSError):
            if os.path.samefile(*map(os.path.expanduser, (path, data))):
                raise LeastwiseError(
                    f"Writing {path} would overwrite the data. Choose another name."
                )


def show(text: str, end: str = "\n") -> bool:
    """Print to standard output, and return whether anything is still reading it.

    A reader that has left, as `head` does, is no reason to stop: the command may have
    files to write, and its status must still say whether a bound held.
    """
    try:
        click.echo(text + end, nl=False)
    except OSError as error:
        discard(sys.stdout)
        # Windows reports a closed pipe as an invalid argument.
        if error.errno in (errno.EPIPE, errno.EINVAL):
            return False
        raise cannot_print(error) from None
    return True


def note(text: str) -> None:
    """Tell the user something without disturbing standard output."""
    try:
        click.echo(printable_lines(text), err=True)
    except OSError:
        discard(sys.stderr)


def print_json(document: Mapping[str, Any]) -> None:
    """Print strict JSON, with null for nan and infinities."""
    show(json.dumps(strict_json(document), indent=2, allow_nan=False))


def discard(stream: TextIO) -> None:
    """Send the rest of a failed stream nowhere, or Python would fail on it at exit."""
    with suppress(OSError), open(os.devnull, "wb") as void:
        os.dup2(void.fileno(), stream.fileno())


def cannot_print(error: OSError) -> LeastwiseError:
    return LeastwiseError(
        f"Cannot write the output: {error.strerror}. Make room, or send it elsewhere."
    )
