"""`leastwise select`."""

import re

import click

from leastwise.cli.fit_options import DataChoice, data_options
from leastwise.cli.output import (
    json_option,
    note,
    picture_options,
    print_json,
    protect,
    show,
    write_pictures,
)
lazy from leastwise.fitting.selection import select_among
lazy from leastwise.problem.arguments import read_data
lazy from leastwise.report.fit_sketch import fit_sketch
lazy from leastwise.solve.jit import single_job

SEPARATE = re.compile(r"(?:`[^`]*`|[^,])+")


@click.command("select")
@data_options
@click.option(
    "--model",
    "--models",
    "models",
    multiple=True,
    metavar="MODEL",
    help="Names or equations to compare; repeat the option or separate with commas.",
)
@json_option
@click.option("--save", metavar="FILE", help="Save the best fit, for `predict`.")
@picture_options
def command(
    data: DataChoice,
    models: tuple[str, ...],
    as_json: bool,
    save: str | None,
    plot: str | None,
    report: str | None,
) -> None:
    """Find the model that suits the points best, by BIC.

    By default it tries the polynomials up to order 8, log, nlogn, power and
    exponential. FILE may be - for standard input.

    \b
    Examples:
      leastwise select timings.csv
      leastwise select timings.csv --models line,nlogn --model "y = a*sqrt(x) + b"
    """
    names = [name.strip() for text in models for name in SEPARATE.findall(text)]
    protect(data.file, save, plot, report)
    with single_job():
        table, keywords = data.contents
        weighting = keywords.get("weights"), keywords.get("sigma")
        selection = select_among(
            read_data(table, None), names or None, *weighting, lambda n: data.open(n)[1]
        )
        if as_json:
            print_json(selection.to_dict())
        else:
            show(selection.summary())
            if picture := fit_sketch(selection.best):
                show(f"\n{picture}")
        if save:
            selection.best.save(save)
            note(f"Wrote {save}")
        write_pictures(selection, plot, report)
