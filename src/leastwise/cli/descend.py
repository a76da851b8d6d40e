"""`leastwise descend`."""

import click

from leastwise.cli.fit_options import DataChoice, data_options
from leastwise.cli.output import (
    json_option,
    picture_options,
    print_json,
    protect,
    show,
    write_pictures,
)
from leastwise.cli.pictures import descent_picture_options, write_descent_pictures
lazy from leastwise.fitting.descent import descend
lazy from leastwise.report.descent_summary import descent_plot
lazy from leastwise.solve.jit import single_job


@click.command("descend")
@data_options
@click.argument("model", required=False)
@click.option(
    "--learning-rate",
    type=float,
    metavar="L",
    help="Run p = p - L * dMSE/dp on the raw data. Without it, steps are chosen.",
)
@click.option("--epochs", type=int, metavar="N", help="Steps to take. [default: 10000]")
@json_option
@picture_options
@descent_picture_options
def command(
    data: DataChoice,
    model: str | None,
    learning_rate: float | None,
    epochs: int | None,
    as_json: bool,
    plot: str | None,
    report: str | None,
    plot_rates: str | None,
    animate: str | None,
    frames: int,
    pair: tuple[str, str] | None,
) -> None:
    """Fit by gradient descent, and say how the run went.

    MODEL is as for `fit`, and must be linear in its parameters. The run starts from
    zero and is judged against the exact answer; one that fails is still a result.

    \b
    Examples:
      leastwise descend sales.csv
      leastwise descend sales.csv --learning-rate 1e-4 --epochs 5000 --plot run.png
    """
    protect(data.file, plot, report, plot_rates, animate)
    with single_job():
        table, chosen, keywords = data.open(model)
        run = descend(
            table, chosen, learning_rate=learning_rate, epochs=epochs, **keywords
        )
        if as_json:
            print_json(run.to_dict())
        else:
            show("\n\n".join(filter(None, [run.summary(), descent_plot(run)])))
        write_pictures(run, plot, report, pair=pair)
        write_descent_pictures(run, plot_rates, animate, frames, pair)
