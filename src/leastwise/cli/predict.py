"""`leastwise predict`: a saved fit's value at new rows."""

from typing import Any

import click

from leastwise.cli.output import json_option, note, print_json, show
from leastwise.cli.question_options import Questions, print_summaries, question_options
from leastwise.cli.reading import reading_options
from leastwise.errors import LeastwiseError
lazy from leastwise.inference.result import Fit, record_of
lazy from leastwise.loading import load
lazy from leastwise.problem.typed_rows import names_a_file, stand_ins, typed_table
lazy from leastwise.report.predictions import Predictions
lazy from leastwise.solve.jit import single_job
lazy from leastwise.tables.files import read_table
lazy from leastwise.tables.view import with_aliases
lazy from leastwise.wording import percent


def _check_level(
    context: click.Context, option: click.Parameter, level: float
) -> float:
    if not 0 < level < 1:
        raise click.BadParameter("Give a number between 0 and 1, such as 0.95.")
    return level


level_option = click.option(
    "--level",
    type=float,
    default=0.95,
    show_default=True,
    metavar="P",
    callback=_check_level,
    help="The share of cases that each interval covers.",
)


# Unknown options are let through because -5 is a value.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("saved", metavar="SAVED.json")
@click.argument("values", nargs=-1, metavar="VALUE...")
@level_option
@click.option(
    "--confidence",
    is_flag=True,
    help="Give the interval for the true curve, not for one new observation.",
)
@question_options
@json_option
@reading_options
def command(
    saved: str,
    values: tuple[str, ...],
    level: float,
    confidence: bool,
    questions: Questions,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Predict from a saved fit, with an interval.

    Give values of the one predictor, or NAME=VALUE for each of several, or one FILE
    (- for standard input) with those columns, whose predictions are printed as CSV.
    Repeat a name for more rows. In a weighted fit, a value for the column of weights
    or sigma sets the width of the interval.

    \b
    Examples:
      leastwise predict sales.json 60 75 90
      leastwise predict sales.json temperature=60 city=Oslo day=2025-07-01
      leastwise predict sales.json forecast.csv > expected.csv
      leastwise predict standards.json --inverse 0.4 --replicates 3
    """
    for value in values:
        if value.startswith("--"):
            raise click.NoSuchOption(value)
    if bool(values) == questions.any:
        raise click.UsageError(
            "Give either a VALUE to predict at, or --derive, --inverse or --test."
        )
    fit = load(saved)
    if not isinstance(fit, Fit):
        raise LeastwiseError(
            f"{saved} holds measurements, not a fit. Use: leastwise classify {saved} "
            "--predict N"
        )
    if answers := questions.answers(fit, level):
        print_summaries(answers) if as_json else show(answers[0].text())
        return
    problem = record_of(fit).problem
    from_file = len(values) == 1 and names_a_file(problem, values[0])
    table = (
        read_table(values[0], **reading)
        if from_file
        else typed_table(problem, values, **reading)
    )
    aliases = stand_ins(problem, table.names)
    for name, column in aliases.items():
        note(f"Taking {column!r} as {name!r}.")
    predictions = Predictions(fit, with_aliases(table, aliases), level, confidence)
    with single_job():
        if from_file and not as_json:
            if not all(show(lines, end="") for lines in predictions.csv()):
                return
            notes = [f"The {percent(level)} interval is for {predictions.subject}."]
            notes += predictions.notes()
        elif as_json:
            print_json(predictions.summary().to_dict())
            notes = predictions.notes()
        else:
            show(predictions.summary().text())
            notes = []
    for text in (*notes, *table.notes):
        note(text)
