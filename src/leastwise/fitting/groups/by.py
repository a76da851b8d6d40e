"""Reads `by=`, and makes each key a column of the table."""

from collections.abc import Mapping, Set
from typing import Any

from leastwise.errors import LeastwiseError
from leastwise.fitting.groups.grouped_rows import GroupedRows
from leastwise.models.equation import unknown_column
from leastwise.models.model import Model
from leastwise.problem.arguments import Problem, pose_each, read_data
from leastwise.tables.memory import MemoryTable
from leastwise.tables.table import Table
from leastwise.tables.view import unused_name, with_column


def pose_groups(
    x: Any,
    y: Any,
    model: Any,
    by: Any,
    weights: Any = None,
    sigma: Any = None,
    sigma_x: Any = None,
) -> tuple[Problem, GroupedRows]:
    """Return the problem that all groups share, and its rows with their keys."""
    if isinstance(y, str | Model) and model is None:
        y, model = None, y
    data = read_data(x, y)
    keys = _keys(by, data.table)
    named = [key for key in keys if isinstance(key, str)]
    (problem,) = pose_each(data, [model], weights, sigma, named, sigma_x)
    table = problem.rows.table
    names: dict[str, str] = {}
    for number, key in enumerate(keys, 1):
        heading = _name_of(key) or ("group" if len(keys) == 1 else f"group{number}")
        if not isinstance(key, str):
            heading = unused_name(heading, [*names.values(), *problem.model.columns])
            table, key = with_column(table, heading, key, "by")
        names[key] = heading
    return problem, GroupedRows(problem.rows._replace(table=table), names)


def _name_of(key: Any) -> str | None:
    # A Dask array's name is only a token.
    name = getattr(key, "name", None) if hasattr(key, "to_frame") else key
    return name if isinstance(name, str) else None


def _keys(by: Any, table: Table) -> list[Any]:
    """Return the keys, each a column's name or a value for every row."""
    keys = [by]
    if len(getattr(by, "shape", ())) == 2:
        names = getattr(by, "column_names", getattr(by, "columns", None))
        keys = list(by.T) if names is None else [by[name] for name in names]
    elif isinstance(by, list | tuple) and by:
        several = any(isinstance(k, list) or getattr(k, "shape", ()) for k in by[:9])
        if several or (isinstance(by[0], str) and _are_names(by, table)):
            keys = list(by)
    if not keys or (isinstance(by, list | tuple) and not by):
        raise LeastwiseError(
            "by is empty. Name a column to group by, or leave it out for one fit."
        )
    return [_checked(key, table) for key in keys]


def _checked(key: Any, table: Table) -> Any:
    """Return a key; by its name, if it is one of the table's own columns."""
    if isinstance(key, str) or (isinstance(key, int) and str(key) in table.names):
        if str(key) not in table.names:
            raise unknown_column(str(key), table.names)
        return str(key)
    if isinstance(key, Set | Mapping) or not hasattr(type(key), "__iter__"):
        raise LeastwiseError(
            f"by is {key!r:.60}, which is not a sequence. Give a column's name, a list "
            "of names, or an array with a key for each row."
        )
    name = _name_of(key)
    if name and isinstance(table, MemoryTable) and callable(table.sources.get(name)):
        own = table.sources[name]()
        own = own.to_native() if hasattr(own, "to_native") else own
        if type(own) is type(key) and own.equals(key):
            return name
    return key


def _are_names(words: Any, table: Table) -> bool:
    """Whether a list of text names columns, as against giving each row its key."""
    if len(words) > len(table.names) or len(set(words)) < len(words):
        return False
    length = table.whole(()).length if isinstance(table, MemoryTable) else None
    return len(words) != length or all(word in table.names for word in words)
