"""JSON records and JSON Lines as rows of cells."""

import json
import re
from collections.abc import Iterator
from typing import Any

from leastwise.errors import LeastwiseError
from leastwise.tables.cells.missing import QUOTED_NA
from leastwise.tables.cells.numbers import Cell
from leastwise.tables.files.layout import Origin
from leastwise.tables.files.options import MAX_LOADED_CELLS
from leastwise.tables.files.raw_rows import Row

# Between documents there may be a comment, or the fence of a pasted block.
_SPACE = re.compile(r"(?:\s++|(?://|```)[^\r\n]*+)*+")


def is_json(text: str) -> bool:
    """Whether text begins as JSON does, and not as `[s],[m]` does."""
    start = r'(?:\{\s*(?:["}]|$)|\[\s*(?:[\[\]{"\d-]|$))'
    return re.match(_SPACE.pattern + start, text) is not None


def json_tables(
    text: str, file: str
) -> Iterator[tuple[str, Origin, list[Row], bool | None]]:
    """Yield each table's title, origin and rows, and whether the first row is names."""
    try:
        documents = list(_documents(text))
        if len(documents) > 1:
            yield "", Origin(file), *_rows(documents, file)
            return
        for title, items in _lists(documents[0][1], ""):
            numbered = list(enumerate(items, start=1))
            yield title, Origin(file, "record"), *_rows(numbered, file)
    except LeastwiseError:
        raise
    except (ValueError, RecursionError) as error:
        raise LeastwiseError(
            f"{file} is truncated or is not valid JSON ({error}). Save it again."
        ) from None


def _documents(text: str) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder()
    line, last, place = 1, 0, 0
    while space := _SPACE.match(text, place):
        if space.end() == len(text):
            return
        line += text.count("\n", last, space.end())
        last = space.end()
        document, place = decoder.raw_decode(text, last)
        yield line, document


def _lists(document: Any, title: str) -> Iterator[tuple[str, list[Any]]]:
    """Find the lists of rows, in any layout that pandas or a person writes."""
    if isinstance(document, list):
        if document and all(isinstance(item, dict | list) for item in document):
            yield title, document
        return
    if not isinstance(document, dict):
        return
    names, data = document.get("columns"), document.get("data")
    if (
        isinstance(names, list)
        and isinstance(data, list)
        and all(isinstance(row, list) for row in data)
    ):
        yield title, [dict(zip(map(str, names), row, strict=True)) for row in data]
        return
    columns = {key: value for key, value in document.items() if _is_flat(value)}
    lists = {key: value for key, value in columns.items() if isinstance(value, list)}
    nested = [
        found
        for key, value in document.items()
        if key not in columns and not (key == "schema" and "data" in document)
        for found in _lists(value, key)
    ]
    if nested:
        yield from nested
    elif len(lists) > 1:
        if len({len(value) for value in lists.values()}) > 1:
            raise ValueError("its columns differ in length")
        rows = zip(*lists.values(), strict=True)
        yield title, [dict(zip(lists, row, strict=True)) for row in rows]
    elif columns and not lists and len(columns) == len(document):
        if all(key.isdecimal() for key in columns):
            yield title, [{"": key, **row} for key, row in columns.items()]
        else:
            keys = dict.fromkeys(key for column in columns.values() for key in column)
            yield (
                title,
                [
                    {"": key}
                    | {name: column.get(key) for name, column in columns.items()}
                    for key in keys
                ],
            )


def _is_flat(value: Any) -> bool:
    items = value.values() if isinstance(value, dict) else value
    return isinstance(value, dict | list) and not any(
        isinstance(item, dict | list) for item in items
    )


def _rows(items: list[tuple[int, Any]], file: str) -> tuple[list[Row], bool | None]:
    if all(isinstance(item, list) for _, item in items):
        return [
            Row(line, [_cell(value) for value in item]) for line, item in items
        ], None
    records = []
    for line, item in items:
        if not isinstance(item, dict):
            raise LeastwiseError(
                f"Item {line} of {file} is not a record. Give records such as "
                '{"x": 1, "y": 2}.'
            )
        records.append((line, dict(_flatten(item, ""))))
    names = list(dict.fromkeys(name for _, record in records for name in record))
    if len(names) * len(records) > MAX_LOADED_CELLS:
        raise LeastwiseError(
            f"{file} is over the limit of {MAX_LOADED_CELLS:,} cells for JSON. "
            "Save it as CSV or Parquet, which have no limit."
        )
    rows = [Row(line, [r.get(name, "") for name in names]) for line, r in records]
    return [Row(0, list(names)), *rows], True


def _flatten(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, Cell]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, _cell(value)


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
