"""`leastwise compare`: how each series changed between two runs."""

import sys
from typing import Any

import click

from leastwise.cli.classify import series_options
from leastwise.cli.output import (
    json_option,
    picture_options,
    print_json,
    show,
    write_pictures,
)
from leastwise.cli.reading import reading_options
from leastwise.cli.verdicts import EXCEEDED, UNDECIDED
lazy from leastwise.growth.compare import compare


@click.command()
@click.argument("old")
@click.argument("new")
@series_options
@click.option("--markdown", is_flag=True, help="Print a table for a pull request.")
@json_option
@picture_options
@reading_options
def command(
    old: str,
    new: str,
    x: tuple[str, ...],
    y: tuple[str, ...],
    by: tuple[str, ...],
    markdown: bool,
    as_json: bool,
    plot: str | None,
    report: str | None,
    reading: dict[str, Any],
) -> None:
    """Compare two runs, and fail if a complexity class has worsened.

    OLD and NEW are any files that `classify` reads. For each series this gives the
    change of class, the ratio of costs at the largest common size, and any crossover.
    The exit status is 1 only when a class has conclusively worsened, and otherwise 3
    if a part of the new run failed.

    \b
    Examples:
      leastwise compare main.json branch.json
      leastwise compare old.txt new.txt --markdown >> "$GITHUB_STEP_SUMMARY"
    """
    if markdown and as_json:
        raise click.UsageError("Choose one of --markdown and --json.")
    if old == new == "-":
        raise click.UsageError("Only one of OLD and NEW can be standard input.")
    comparison = compare(old, new, x=x, y=y or None, by=by or None, **reading)
    if as_json:
        print_json(comparison.to_dict())
    else:
        show(comparison.markdown() if markdown else comparison.summary())
    write_pictures(comparison, plot, report)
    if comparison.worsened:
        sys.exit(EXCEEDED)
    if comparison.unseen:
        sys.exit(UNDECIDED)
