"""Choosing one of the sheets or tables in a file."""

from collections.abc import Sequence

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.tables.files.loaded import FileTable


def place_of(wanted: str | int, titles: Sequence[str]) -> int | None:
    """Find a title in any letter case, or else take `wanted` as a number from 1."""
    folded = [title.casefold() for title in titles]
    if folded.count(str(wanted).casefold()) == 1 and isinstance(wanted, str):
        return folded.index(wanted.casefold())
    numbers = [str(number) for number in range(1, len(titles) + 1)]
    return numbers.index(str(wanted)) if str(wanted) in numbers else None


def chosen(tables: Sequence[FileTable], wanted: str | int | None) -> list[FileTable]:
    """Return the table that is wanted, or all if none is."""
    if wanted is None or not tables:
        return list(tables)
    titles = [table.title for table in tables]
    place = place_of(wanted, titles)
    if place is None:
        raise LeastwiseError(
            f"No one sheet or table is called {wanted!r}."
            f"{did_you_mean(str(wanted), titles)} Choose from {_listed(tables)}."
        )
    return [tables[place]]


def only(tables: Sequence[FileTable]) -> FileTable:
    """Return the one table, or ask which."""
    if len(tables) > 1:
        raise LeastwiseError(
            f"The file holds {len(tables)} tables: {_listed(tables)}. Choose one with "
            "--sheet (sheet= in Python)."
        )
    return tables[0]


def _listed(tables: Sequence[FileTable]) -> str:
    titles = [table.title for table in tables]
    return ", ".join(
        repr(table.title)
        if table.title and titles.count(table.title) == 1
        else f"{number} (with columns {', '.join(table.names[:4])})"
        for number, table in enumerate(tables[:20], start=1)
    )
