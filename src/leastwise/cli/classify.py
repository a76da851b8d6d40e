"""`leastwise classify`: verdicts on timings that already exist."""

import sys
from collections.abc import Callable
from typing import Any

import click

from leastwise.cli.output import note, protect, save_option
from leastwise.cli.reading import reading_options
from leastwise.cli.verdicts import show_verdicts, verdict_options
lazy from leastwise.formats.read import read_measurements
lazy from leastwise.measuring.measurements import save_series
lazy from leastwise.measuring.sweeps import apart
lazy from leastwise.report.verdict_list import origin_text


def series_options[F: Callable[..., Any]](command: F) -> F:
    """Add --x, --y and --by, which pick the series out of a file."""
    x = click.option(
        "--x",
        metavar="NAME",
        multiple=True,
        help="The column or benchmark parameter that holds the size. Repeat it for "
        "growth in two or three sizes at once.",
    )
    y = click.option(
        "--y",
        metavar="NAME",
        multiple=True,
        help="A column that holds costs; in a tool's results, cpu_time, memory or "
        "allocations instead of time.",
    )
    by = click.option(
        "--by",
        metavar="COLUMN",
        multiple=True,
        help="A column whose values split a table into series.",
    )
    return x(y(by(command)))


@click.command()
@click.argument("file")
@series_options
@verdict_options
@save_option
@reading_options
def command(
    file: str,
    x: tuple[str, ...],
    y: tuple[str, ...],
    by: tuple[str, ...],
    save: str | None,
    reading: dict[str, Any],
    **output: Any,
) -> None:
    """Say how cost grows with size in timings that you already have.

    FILE is a table of sizes and costs, a file saved by `measure --save`, or the
    results of Google Benchmark, pytest-benchmark, hyperfine, go test -bench, JMH,
    Criterion (its folder), asv or BenchmarkDotNet. Use - for standard input.

    \b
    Examples:
      leastwise classify timings.csv --predict 1e6
      leastwise classify target/criterion --at-most "n log n"
      go test -bench . | leastwise classify -
    """
    protect(file, save)
    series = read_measurements(file, x=x, y=y or None, by=by or None, **reading)
    if origin := origin_text(list(apart(series))):
        note(origin)
    if save:
        save_series(apart(series), save)
        note(f"Wrote {save}")
    sys.exit(
        show_verdicts(
            series, source="standard input" if file == "-" else file, **output
        )
    )
