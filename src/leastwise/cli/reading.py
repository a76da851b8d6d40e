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
        reading = {name: value for name, value in chosen.items() if value is not None}
        return command(*arguments, reading=reading, **options)

    decorated: Callable[..., Any] = gathered
    for option in reversed(_OPTIONS.values()):
        decorated = option(decorated)
    return decorated
