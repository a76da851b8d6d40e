"""Finding the columns that a user means."""

from collections.abc import Callable

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.tables.cells.numbers import tidy
from leastwise.tables.table import Table
from leastwise.units import without_unit, words_of
from leastwise.wording import listed, quoted

_LIKENESSES: tuple[Callable[[str], object], ...] = (
    str,
    lambda name: tidy(name).casefold(),
    lambda name: words_of(name) or name,
)


def find_column(table: Table, wanted: str | int) -> str:
    """Return the column of that name in any letter case, or at that position from 1."""
    names = table.names
    if isinstance(wanted, str):
        for likeness in _LIKENESSES:
            for form in (str, without_unit):
                found = [n for n in names if likeness(form(n)) == likeness(wanted)]
                if len(found) == 1:
                    return found[0]
                if found:
                    raise LeastwiseError(
                        f"{wanted!r} could be any of {quoted(found)}. "
                        "Give the name exactly."
                    )
    position = str(wanted).strip()
    if position.isdecimal() and len(position) < 10:
        if int(position) in table.positions:
            return table.positions[int(position)]
        places = (f"{name!r} is {place}" for place, name in table.positions.items())
        raise LeastwiseError(
            f"There is no column {position} to use. Positions count as in the file: "
            f"{listed(places)}."
        )
    raise LeastwiseError(
        f"There is no column {wanted!r}.{did_you_mean(position, names)} "
        f"The columns are {quoted(names)}."
    )


def choose_pair(
    table: Table, x: str | int | None = None, y: str | int | None = None
) -> tuple[str, str]:
    """Return the names of x and y, taking any not given from the numbers and dates."""
    given = [None if name is None else find_column(table, name) for name in (x, y)]
    if given[0] is not None and given[1] is not None:
        return given[0], given[1]
    free = [n for n in table.names if n not in given and table.kind(n) != "text"]
    options = [f"--{axis}" for axis, name in zip("xy", given, strict=True) if not name]
    if len(free) > len(options):
        raise LeastwiseError(
            f"Several columns could be fitted: {quoted(free)}. Choose with "
            f"{' and '.join(options)}, or name the columns in an equation."
        )
    if len(free) < len(options):
        numeric = [name for name in table.names if table.kind(name) != "text"]
        text = [name for name in table.names if name not in numeric]
        raise LeastwiseError(
            "Two columns of numbers or dates are needed, but there is "
            + (f"only {quoted(numeric)}" if numeric else "none")
            + (f"; there is only text or nothing in {quoted(text)}" if text else "")
            + ". Check the cells, and the separator between them (--separator)."
        )
    first, second = (free.pop(0) if name is None else name for name in given)
    return first, second
