"""The options on how to read a table, which every command that takes a file shares."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

_OPTIONS = {
    "sheet": click.option(
        "--sheet",
        metavar="NAME",
        help="Which of several sheets or tables to read, by title or number.",
    ),
    "encoding": click.option(
        "--encoding",
        metavar="NAME",
        help="Text encoding, if not UTF-8, UTF-16 or Windows-1252.",
    ),
    "decimal": click.option(
        "--decimal",
        metavar="point|comma",
        help="Decimal mark, if the file leaves 1,234 in doubt.",
    ),
    "date_order": click.option(
        "--date-order",
        type=click.Choice(["dmy", "mdy", "ymd"], case_sensitive=False),
        help="Order of day and month, if the file leaves 01/02/2024 in doubt.",
    ),
    "separator": click.option(
        "--separator",
        metavar="CHAR",
        help="What stands between cells: a character, tab or space.",
    ),
    "missing": click.option(
        "--missing",
        metavar="CODE",
        multiple=True,
        help="A number or word that stands for a missing value. May be repeated.",
    ),
    "no_missing": click.option(
        "--no-missing",
        is_flag=True,
        help="The file has no such codes, and NA is a label.",
    ),
    "suffix": click.option(
        "--suffix",
        type=click.Choice(["unit", "multiplier"], case_sensitive=False),
        help="What the letter of 273K or 0.1M is, if the header leaves it in doubt.",
    ),
    "header": click.option(
        "--header/--no-header",
        default=None,
        help="Whether the first row names the columns.",
    ),
}


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options, and pass those given as `reading`, keywords of `read_table`."""

    @wraps(command)
    def gathered(*arguments: Any, **options: Any) -> Any:
        chosen = {name: options.pop(name) for name in _OPTIONS}
        if chosen.pop("no_missing"):
            if chosen["missing"]:
                raise click.UsageError("Choose one of --missing and --no-missing.")
        elif not chosen["missing"]:
            del chosen["missing"]
        reading = {name: value for name, value in chosen.items() if value is not None}
        return command(*arguments, reading=reading, **options)

    decorated: Callable[..., Any] = gathered
    for option in reversed(_OPTIONS.values()):
        decorated = option(decorated)
    return decorated
