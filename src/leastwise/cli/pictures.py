"""The further pictures of `fit` and `descend`: landscapes, rates and animations."""

from collections.abc import Callable
from typing import Any

import click

from leastwise.cli.output import file_option, note
lazy from leastwise.report.export import write_figure
lazy from leastwise.report.pictures.descent import three_rates
lazy from leastwise.report.pictures.landscape import landscape_picture

_pair_option = click.option(
    "--pair",
    nargs=2,
    metavar="NAME NAME",
    help="The two parameters to draw contours over. [default: the first two]",
)
_frames_option = click.option(
    "--frames",
    type=click.IntRange(2, 400),
    default=48,
    show_default=True,
    metavar="N",
    help="The length of an animation.",
)


def fit_picture_options[F: Callable[..., Any]](command: F) -> F:
    """Add a plot's options, and those that `write_fit_pictures` carries out."""
    errors = click.option(
        "--errors",
        type=click.Choice(["lines", "squares"]),
        help="In --plot and --report, draw each error as a line or as a square.",
    )
    landscape = file_option(
        "--landscape", "picture", "Draw the error over the parameters."
    )
    animate = file_option(
        "--animate", "animation", "Show what each parameter does to curve and error."
    )
    sweep = click.option(
        "--sweep", metavar="NAME", help="Move only this parameter in --animate."
    )
    for axis in "yx":
        command = click.option(
            f"--{axis}scale",
            type=click.Choice(["linear", "log"]),
            help=f"The scale of {axis} in --plot and --report.",
        )(command)
    command = click.option(
        "--to", metavar="X", help="Carry the curve in --plot and --report out to here."
    )(command)
    return errors(landscape(_pair_option(animate(sweep(_frames_option(command))))))


def write_fit_pictures(
    fit: Any,
    landscape: str | None,
    pair: tuple[str, str] | None,
    animate: str | None,
    sweep: str | None,
    frames: int,
) -> None:
    """Write the landscape and the animation, if they were asked for."""
    if landscape:
        write_figure(landscape_picture(fit, pair), landscape)
        note(f"Wrote {landscape}")
    if animate:
        fit.animate(animate, parameter=sweep, frames=frames)
        note(f"Wrote {animate}")


def descent_picture_options[F: Callable[..., Any]](command: F) -> F:
    """Add the options that `write_descent_pictures` carries out."""
    rates = file_option(
        "--plot-rates", "picture", "Compare rates that are too small, right, too large."
    )
    animate = file_option(
        "--animate", "animation", "Show the curve settling, beside its path."
    )
    return rates(animate(_frames_option(_pair_option(command))))


def write_descent_pictures(
    run: Any,
    rates: str | None,
    animate: str | None,
    frames: int,
    pair: tuple[str, str] | None,
) -> None:
    """Write the comparison of rates and the animation, if they were asked for."""
    if rates:
        write_figure(three_rates(run), rates, pair=pair)
        note(f"Wrote {rates}")
    if animate:
        run.animate(animate, pair=pair, frames=frames)
        note(f"Wrote {animate}")
