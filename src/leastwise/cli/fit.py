"""`leastwise fit`: one model, fitted to a file."""

from typing import Any

import click

from leastwise.cli.fit_groups import group_options, show_groups
from leastwise.cli.fit_options import DataChoice, data_options
from leastwise.cli.output import (
    json_option,
    note,
    picture_options,
    print_json,
    protect,
    save_option,
    show,
    write_pictures,
)
from leastwise.cli.pictures import fit_picture_options, write_fit_pictures
from leastwise.cli.predict import level_option


def _read_start(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, float] | None:
    pairs = [pair.partition("=") for text in given for pair in text.split(",")]
    try:
        return {name.strip(): float(value) for name, _, value in pairs} or None
    except ValueError:
        raise click.BadParameter(
            "Give NAME=VALUE, such as k=0.5 or a=2,k=0.5."
        ) from None


@click.command()
@data_options
@click.argument("model", required=False)
@click.option(
    "--start",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_read_start,
    help="Where to start a nonlinear parameter. May be repeated.",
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
    predict: tuple[str, ...],
    as_json: bool,
    save: str | None,
    plot: str | None,
    report: str | None,
    errors: str | None,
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
    exponential), an equation in which every name that is not a column is a parameter,
    or an R-style formula.

    \b
    Examples:
      leastwise fit sales.csv --predict 60 --plot sales.png
      leastwise fit times.csv quadratic --x size --y seconds
      leastwise fit times.csv "seconds = a*size*log(size) + b" --json
      leastwise fit sales.csv "sales ~ temperature + C(city)" --save sales.json
      leastwise fit sales.csv --by city --csv > cities.csv
    """
    from leastwise.fitting.descent import GradientDescent
    from leastwise.fitting.fit import fit
    from leastwise.solve.jit import single_job

    descent = GradientDescent(learning_rate, epochs) if solver == "descent" else None
    if descent is None and (learning_rate, epochs) != (None, None):
        raise click.UsageError("--learning-rate and --epochs need --solver descent.")
    if (hc3 and hac) or (lags is not None and not hac):
        raise click.UsageError("Choose one of --hc3 and --hac; --lags goes with --hac.")
    protect(data.file, save, plot, report)
    with single_job():
        if by or as_csv:
            show_groups(data, model, by, as_json, as_csv, solver=descent, **options)
            return
        table, written, weighting = data.open(model)
        result = fit(table, written, solver=descent, **weighting, **options)
        result = result.hc3() if hc3 else result.hac(lags) if hac else result
        _show(result, data, level, predict, as_json)
        if save:
            result.save(save)
            note(f"Wrote {save}")
        write_pictures(result, plot, report, level=level, errors=errors)
        write_fit_pictures(result, landscape, pair, animate, sweep, frames)


def _show(
    result: Any,
    data: DataChoice,
    level: float,
    predict: tuple[str, ...],
    as_json: bool,
) -> None:
    from leastwise.inference.result import record_of
    from leastwise.problem.typed_rows import typed_table
    from leastwise.report.fit_sketch import fit_sketch
    from leastwise.report.fit_summary import fit_summary
    from leastwise.report.predictions import Predictions

    summaries = [fit_summary(result, level)]
    if predict:
        new = typed_table(record_of(result).problem, predict, **data.reading)
        summaries.append(Predictions(result, new, level).summary())
    if as_json:
        documents = [summary.to_dict() for summary in summaries]
        notes = [text for document in documents for text in document["notes"]]
        print_json(
            {k: v for each in documents for k, v in each.items()} | {"notes": notes}
        )
        for text in notes:
            note(text)
        return
    first, *others = (summary.text() for summary in summaries)
    show("\n\n".join(filter(None, [first, fit_sketch(result), *others])))
