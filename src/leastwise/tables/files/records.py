"""JSON records and JSON Lines as rows of cells."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, repeat
from typing import Any

from leastwise.errors import LeastwiseError
from leastwise.tables.cells.missing import QUOTED_NA
from leastwise.tables.cells.numbers import Cell
from leastwise.tables.files.columnar import Columnar
from leastwise.tables.files.layout import Origin
from leastwise.tables.files.options import MAX_LOADED_CELLS
from leastwise.tables.files.raw_rows import Row

#: A list of records or of rows; or the values of each column, by its name.
Items = list[Any] | dict[str, list[Any]]

# Between documents there may be a comment, or the fence of a pasted block.
_SPACE = re.compile(r"(?:\s++|(?://|```)[^\r\n]*+)*+")


def is_json(text: str) -> bool:
    """Whether text begins as JSON does, and not as `[s],[m]` does."""
    start = r'(?:\{\s*(?:["}]|$)|\[\s*(?:[\[\]{"\d-]|$))'
    return re.match(_SPACE.pattern + start, text) is not None


def json_tables(text: str, file: str) -> Iterator[tuple[str, Origin, Sequence[Row]]]:
    """Yield each table's title, origin and rows; if `Columnar`, the first are names."""
    try:
        lines, documents = _documents(text)
        if len(documents) > 1:
            yield "", Origin(file), _rows(documents, lines, file)
            return
        for title, items in _tables(documents[0], ""):
            yield title, Origin(file, "record"), _rows(items, None, file)
    except LeastwiseError:
        raise
    except (ValueError, RecursionError) as error:
        raise LeastwiseError(
            f"{file} is truncated or is not valid JSON ({error}). Save it again."
        ) from None


def _documents(text: str) -> tuple[list[int], list[Any]]:
    """Return the line on which each document starts, and the documents."""
    packed = text.rstrip().replace("}\r\n{", "}\n{")
    if (count := packed.count("\n")) and count == packed.count("}\n{"):
        # One call reads a record on each line several times faster than many calls.
        with suppress(ValueError):
            records = json.loads("[" + packed.replace("\n", ",\n") + "]")
            if len(records) == count + 1:
                return list(range(1, count + 2)), records
    lines, documents = [], []
    decoder = json.JSONDecoder()
    line, last, place = 1, 0, 0
    while space := _SPACE.match(text, place):
        if space.end() == len(text):
            break
        line += text.count("\n", last, space.end())
        last = space.end()
        document, place = decoder.raw_decode(text, last)
        lines.append(line)
        documents.append(document)
    return lines, documents


def _tables(document: Any, title: str) -> Iterator[tuple[str, Items]]:
    """Find the tables, in any layout that pandas or a person writes."""
    if isinstance(document, list):
        if document and _types(document) <= {dict, list}:
            yield title, document
        return
    if not isinstance(document, dict):
        return
    names, data = document.get("columns"), document.get("data")
    if isinstance(names, list) and isinstance(data, list) and _types(data) <= {list}:
        if set(map(len, data)) - {len(names)}:
            raise ValueError("its rows differ in length from its names")
        yield title, {str(n): [row[k] for row in data] for k, n in enumerate(names)}
        return
    columns = {key: value for key, value in document.items() if _is_flat(value)}
    lists = {key: value for key, value in columns.items() if isinstance(value, list)}
    nested = [
        found
        for key, value in document.items()
        if key not in columns and not (key == "schema" and "data" in document)
        for found in _tables(value, key)
    ]
    if nested:
        yield from nested
    elif len(lists) > 1:
        if len({len(value) for value in lists.values()}) > 1:
            raise ValueError("its columns differ in length")
        yield title, lists
    elif columns and not lists and len(columns) == len(document):
        if all(key.isdecimal() for key in columns):
            yield title, [{"": key, **row} for key, row in columns.items()]
        else:
            keys = list(dict.fromkeys(chain.from_iterable(columns.values())))
            _check_size(len(columns) * len(keys), "The file")
            each = {name: list(map(own.get, keys)) for name, own in columns.items()}
            yield title, {"": keys} | each


def _types(values: Iterable[Any]) -> set[type]:
    return set(map(type, values))


def _is_flat(value: Any) -> bool:
    items = value.values() if isinstance(value, dict) else value
    return isinstance(value, dict | list) and not _types(items) & {dict, list}


def _rows(items: Items, lines: list[int] | None, file: str) -> Sequence[Row]:
    """Number the rows from 1, unless their `lines` are given."""
    length = len(items if isinstance(items, list) else next(iter(items.values()), []))
    lines = lines or list(range(1, length + 1))
    if isinstance(items, list):
        if (types := _types(items)) == {list}:
            cells = ([_cell(value) for value in item] for item in items)
            return list(map(Row, lines, cells, strict=False))
        if types != {dict}:
            line = lines[[type(item) is dict for item in items].index(False)]
            raise LeastwiseError(
                f"Item {line} of {file} is not a record. Give records such as "
                '{"x": 1, "y": 2}.'
            )
    columns: dict[str, list[Any]] = {}
    for name, values in _flattened(items, "", file):
        if name in columns:
            pairs = zip(columns[name], values, strict=True)
            values = [old if new is None else new for old, new in pairs]
        columns[name] = values
        _check_size(len(columns) * length, file)
    return Columnar([0, *lines], [[n, *_cells(v)] for n, v in columns.items()])


def _flattened(items: Items, prefix: str, file: str) -> Iterator[tuple[str, list[Any]]]:
    """Yield the name and the values of each column; those within records get dots."""
    if isinstance(items, list):
        keys = dict.fromkeys(chain.from_iterable(items))
        _check_size(len(keys) * len(items), file)
        items = {key: list(map(dict.get, items, repeat(key))) for key in keys}
    for key, values in items.items():
        if dict not in (types := _types(values)):
            yield prefix + key, values
            continue
        if types - {dict, type(None)}:
            yield prefix + key, [None if type(v) is dict else v for v in values]
        inner = [value if type(value) is dict else {} for value in values]
        yield from _flattened(inner, f"{prefix}{key}.", file)


def _check_size(cells: int, file: str) -> None:
    if cells > MAX_LOADED_CELLS:
        raise LeastwiseError(
            f"{file} is over the limit of {MAX_LOADED_CELLS:,} cells for JSON. "
            "Save it as CSV or Parquet, which have no limit."
        )


def _cells(values: list[Any]) -> Iterable[Cell]:
    if (types := _types(values)) <= {int, float}:
        return values
    if types <= {int, float, type(None)}:
        return ["" if value is None else value for value in values]
    return map(cache(_cell) if types <= {str, type(None)} else _cell, values)


def _cell(value: Any) -> Cell:
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which no terminal can show.
        return (
            QUOTED_NA
            if value == "NA"
            else value.encode(errors="replace").decode().strip()
        )
    if isinstance(value, bool | list | dict):
        return json.dumps(value)
    return "" if value is None else value
