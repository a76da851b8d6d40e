"""`leastwise fit --by`: one fit for each group of rows."""

from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from leastwise.cli.fit_options import DataChoice
from leastwise.cli.output import note, print_json, show
from leastwise.errors import LeastwiseError
lazy from leastwise.fitting.fit import fit_groups
lazy from leastwise.report.group_summary import groups_csv, groups_summary

#: Options that need a single fit.
SINGLE = (
    "level hc3 hac lags predict save landscape pair animate sweep "
    "frames clustered derive inverse replicates at between test method"
)


def group_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --by and --csv."""
    by = click.option(
        "--by",
        metavar="COLUMN",
        multiple=True,
        help="Fit each group of rows that share this column's value. May be repeated.",
    )
    as_csv = click.option(
        "--csv", "as_csv", is_flag=True, help="With --by: print CSV, with every digit."
    )
    return by(as_csv(command))


def show_groups(
    data: DataChoice,
    model: str | None,
    by: tuple[str, ...],
    as_json: bool,
    as_csv: bool,
    **options: Any,
) -> Any:
    """Fit, print and return the groups; that none could be fitted is an error."""
    _check_options(by, as_json, as_csv)
    keys = data.columns(by)
    table, written, weighting = data.open(model, keys)
    groups = fit_groups(table, written, by=keys, **weighting, **options)
    if as_csv:
        show(groups_csv(groups), end="")
    elif as_json:
        print_json(groups_summary(groups).to_dict())
    else:
        show(groups_summary(groups).text())
    for text in groups.notes if as_csv or as_json else ():
        note(text)
    if len(groups.outcomes.reasons) == groups.outcomes.keys.length:
        raise LeastwiseError(
            "No group could be fitted. Mend what the reasons name, or group by a "
            "column whose values repeat."
        )
    return groups


def _check_options(by: tuple[str, ...], as_json: bool, as_csv: bool) -> None:
    if not by:
        raise click.UsageError("--csv prints a row for each group, so it needs --by.")
    if as_json and as_csv:
        raise click.UsageError("Choose one of --json and --csv.")
    source = click.get_current_context().get_parameter_source
    for name in SINGLE.split():
        if source(name) == ParameterSource.COMMANDLINE:
            raise click.UsageError(
                f"--{name} needs a single fit, but --by makes one for each group. "
                "Leave one of them out; --csv or --json gives every group's figures."
            )
