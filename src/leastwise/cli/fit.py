"""`leastwise fit`: one model, fitted to a file."""

import re
from typing import Any

import click

from leastwise.cli.fit_groups import group_options, show_groups
from leastwise.cli.fit_options import DataChoice, data_options
from leastwise.cli.output import (
    json_option,
    note,
    picture_options,
    protect,
    save_option,
    show,
    write_pictures,
)
from leastwise.cli.pictures import fit_picture_options, write_fit_pictures
from leastwise.cli.predict import level_option
from leastwise.cli.question_options import Questions, print_summaries, question_options
lazy from leastwise.fitting.descent import GradientDescent
lazy from leastwise.fitting.fit import fit
lazy from leastwise.inference.result import record_of
lazy from leastwise.problem.typed_rows import typed_table
lazy from leastwise.report.fit_sketch import fit_sketch
lazy from leastwise.report.fit_summary import fit_summary
lazy from leastwise.report.predictions import Predictions
lazy from leastwise.solve.jit import single_job


def _read_values(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, float] | None:
    pairs = [pair.partition("=") for text in given for pair in text.split(",")]
    try:
        return {name.strip(): float(value) for name, _, value in pairs} or None
    except ValueError:
        raise click.BadParameter(
            "Give NAME=VALUE, such as k=0.5 or a=2,k=0.5."
        ) from None


def _read_bounds(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, list[float | None]] | None:
    try:
        pairs = [text.split("=") for text in given]
        ends = {name.strip(): re.split("[:,]", both) for name, both in pairs}
        return {
            n: [float(e) if e.strip() else None for e in p] for n, p in ends.items()
        } or None
    except ValueError:
        raise click.BadParameter(
            "Give NAME=LOW:HIGH, such as k=0:2, or k=0: for no upper bound."
        ) from None


@click.command()
@data_options
@click.argument("model", required=False)
@click.option(
    "--start",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_read_values,
    help="Where to start a nonlinear parameter. May be repeated.",
)
@click.option(
    "--bounds",
    metavar="NAME=LOW:HIGH",
    multiple=True,
    callback=_read_bounds,
    help="Keep a parameter within these; either may be left out. May be repeated.",
)
@click.option(
    "--fixed",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_read_values,
    help="Hold a parameter at a value. May be repeated.",
)
@click.option(
    "--sigma-x",
    metavar="COLUMN",
    help="Known standard deviations of x, given as for --sigma.",
)
@click.option(
    "--loss",
    type=click.Choice(["squares", "huber"]),
    default="squares",
    help="What to minimise; huber resists outliers.",
)
@click.option(
    "--solver",
    type=click.Choice(["exact", "descent"]),
    default="exact",
    help="Solve exactly, or reach the same answer by gradient descent.",
)
@click.option(
    "--learning-rate", type=float, metavar="L", help="With descent: a fixed step."
)
@click.option("--epochs", type=int, metavar="N", help="With descent: the most steps.")
@group_options
@level_option
@click.option(
    "--hc3", is_flag=True, help="Use standard errors that allow uneven noise."
)
@click.option(
    "--hac", is_flag=True, help="Use standard errors that allow autocorrelated noise."
)
@click.option("--lags", type=int, metavar="N", help="With --hac: how many rows back.")
@click.option(
    "--clustered",
    metavar="COLUMN",
    help="Use standard errors that allow noise shared within these groups.",
)
@question_options
@click.option(
    "--predict",
    metavar="[NAME=]VALUE",
    multiple=True,
    help="Predict here, with an interval. May be repeated.",
)
@json_option
@save_option
@picture_options
@fit_picture_options
def command(
    data: DataChoice,
    model: str | None,
    solver: str,
    learning_rate: float | None,
    epochs: int | None,
    by: tuple[str, ...],
    as_csv: bool,
    level: float,
    hc3: bool,
    hac: bool,
    lags: int | None,
    clustered: str | None,
    questions: Questions,
    predict: tuple[str, ...],
    as_json: bool,
    save: str | None,
    plot: str | None,
    report: str | None,
    landscape: str | None,
    pair: tuple[str, str] | None,
    animate: str | None,
    sweep: str | None,
    frames: int,
    **options: Any,
) -> None:
    """Fit a model to a table by least squares.

    FILE is CSV or other text, a workbook, JSON or Parquet; - is standard input. With
    two columns of numbers, the first is x and the second y.

    MODEL is a name (line, the default; quadratic, cubic, polyK, log, nlogn, power,
    exponential, decay, gaussian, lorentzian, logistic, dose-response, michaelis-menten,
    sine, broken-line), an R-style formula, or an equation in which every name that is
    not a column is a parameter. There, k[column] is one for each level of a column.

    \b
    Examples:
      leastwise fit sales.csv --predict 60 --plot sales.png
      leastwise fit times.csv quadratic --x size --y seconds
      leastwise fit times.csv "seconds = a*size*log(size) + b" --json
      leastwise fit sales.csv "sales ~ temperature + C(city)" --save sales.json
      leastwise fit standards.csv --weights "1/x^2" --inverse 0.4
      leastwise fit sales.csv --by city --csv > cities.csv
    """
    descent = GradientDescent(learning_rate, epochs) if solver == "descent" else None
    if descent is None and (learning_rate, epochs) != (None, None):
        raise click.UsageError("--learning-rate and --epochs need --solver descent.")
    if hc3 + hac + bool(clustered) > 1 or (lags is not None and not hac):
        raise click.UsageError(
            "Choose one of --hc3, --hac and --clustered; --lags goes with --hac."
        )
    look = {name: options.pop(name) for name in ("errors", "xscale", "yscale", "to")}
    protect(data.file, save, plot, report)
    with single_job():
        if by or as_csv:
            groups = show_groups(
                data, model, by, as_json, as_csv, solver=descent, **options
            )
            write_pictures(groups, plot, report, **look)
            return
        clusters = data.columns((clustered,) if clustered else ())
        table, written, weighting = data.open(model, clusters)
        result = fit(table, written, solver=descent, **weighting, **options)
        result = result.hc3() if hc3 else result.hac(lags) if hac else result
        result = result.clustered(*clusters) if clusters else result
        asked = _show(result, data, level, predict, questions, as_json)
        if save:
            result.save(save)
            note(f"Wrote {save}")
        write_pictures(result, plot, report, also=asked, level=level, **look)
        write_fit_pictures(result, landscape, pair, animate, sweep, frames)


def _show(
    result: Any,
    data: DataChoice,
    level: float,
    predict: tuple[str, ...],
    questions: Questions,
    as_json: bool,
) -> list[Any]:
    """Print the fit and the answers to what was asked; return those answers."""
    summaries = [
        fit_summary(result, level, questions.method),
        *questions.answers(result, level),
    ]
    if predict:
        new = typed_table(record_of(result).problem, predict, **data.reading)
        summaries.append(Predictions(result, new, level).summary())
    if as_json:
        print_summaries(summaries)
    else:
        first, *others = (summary.text() for summary in summaries)
        show("\n\n".join(filter(None, [first, fit_sketch(result), *others])))
    return summaries
