"""A chunk of plain rows, parsed in bulk by Arrow.

This is only a short cut: whatever it declines is read row by row, as a small file is.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from leastwise.models.expression import Field, column_of
from leastwise.tables.cells.dates import ISO
from leastwise.tables.cells.missing import QUOTED_NA
from leastwise.tables.cells.numbers import PLAIN, is_missing
from leastwise.tables.cells.rule import BadCell, Rule, take
from leastwise.tables.files.arrow import distinct, fixed_width
from leastwise.tables.files.chunks import count_lines
from leastwise.tables.files.layout import Layout
from leastwise.tables.files.raw_rows import Row
from leastwise.tables.files.stencils import begin_with_digits, examples, numbers_of
from leastwise.tables.files.totals import SUMMARY, any_suspect
from leastwise.tables.table import Batch, Column

_TEXT = pa.dictionary(pa.int32(), pa.string())
#: For cells that may all differ, as numbers do.
_STRINGS = pa.string()
_LAST_RESORTS = _TEXT, _STRINGS, pa.null()
_GAPS = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "None", "-", "?"]
_ROWS_TRIED = 300
_BLOCK_BYTES = 2**20 + 2**10


class BulkParser:
    """Knows from a file's first rows which types its columns are likely to have."""

    def __init__(self, layout: Layout, rows: Sequence[Row], width: int) -> None:
        self._layout, self._rows, self._width = layout, rows, width
        origin = layout.origin
        self._separator = " " if origin.is_spaced else origin.separator or ","
        self._has_spaced_cells = origin.is_spaced and any(
            " " in str(cell) for row in rows for cell in row.cells
        )
        self._types: dict[tuple[int, str | None], Any] = {}
        edge = re.escape(self._separator)
        header = re.escape(str(layout.header.filled[0])) if layout.header else "#"
        summary = (
            ""
            if 0 in layout.label_places
            else rf'|[{edge}\t "]*+(?![-+.0-9])(?i:{SUMMARY})[:*." ]*{edge}'
        )
        self._not_data = re.compile(
            (
                rf'\n(?![0-9]|\r?\n)(?:[ \t"]*+(?:#(?!N/A)|```){summary}'
                rf'|[{edge}\t\r "=_+|:─━═┼\xa0-]++(?:\n|\Z)'
                rf'|[{edge} "]*+{header}[ "]*[{edge}\r\n])'
            ).encode()
        )
        self._well_quoted = re.compile(
            rf'(?:[^"]++|(?<![^{edge}\n])"(?:[^"]++|"")*+"(?![^{edge}\r\n]))*+'.encode()
        )

    def convert(
        self, data: bytes, rules: Mapping[Field, Rule], wary: bool = False
    ) -> Batch | None:
        """Return the columns, or None if the chunk is not plain.

        To one who is `wary`, a chunk with a label that may mark a total is not plain.
        """
        places = {field: self._layout.places[column_of(field)] for field in rules}
        marks = {rule.mark for rule in rules.values()}
        mark = "," if "," in marks and "." not in marks else "."
        watched = self._layout.label_places if wary else ()
        types = {
            places[f]: self._type(places[f], rule, mark) for f, rule in rules.items()
        }
        texts = [places[field] for field, rule in rules.items() if rule.kind == "text"]
        types |= dict.fromkeys([*texts, *watched], _TEXT)
        floatable = {places[f] for f, rule in rules.items() if rule.mark == mark}
        if texts and b'"NA"' in data:
            data = data.replace(b'"NA"', f'"{QUOTED_NA}"'.encode())
        table = self._parse(data, types, mark, floatable)
        if table is None or any(any_suspect(_cells(table, place)) for place in watched):
            return None
        columns = {}
        for field, rule in rules.items():
            array = table.column(str(places[field])).chunk(0)
            is_text = array.type in (_TEXT, _STRINGS)
            column = _by_rule(array, rule) if is_text else fixed_width(array)
            if column is None:
                return None
            was_whole = (
                types[places[field]] == pa.int64() and array.type == pa.float64()
            )
            if was_whole and (np.abs(column.values) >= 2**53).any():
                return None
            columns[field] = column
        return Batch(columns, 0, table.num_rows)

    def distinct_cells(
        self, data: bytes, names: Sequence[str], by_stencil: bool = False
    ) -> dict[str, list[str]] | None:
        """Return each column's different cells, or None if the chunk is not plain.

        With `by_stencil`, cells that differ only in their digits may count as one.
        """
        places = {name: self._layout.places[name] for name in names}
        types = dict.fromkeys(places.values(), _STRINGS if by_stencil else _TEXT)
        table = self._parse(data, types, ".", set())
        if table is None:
            return None
        if by_stencil:
            return {n: examples(table[str(p)].chunk(0)) for n, p in places.items()}
        return {name: _cells(table, place) for name, place in places.items()}

    def _type(self, place: int, rule: Rule, mark: str) -> Any:
        if rule.kind == "text":
            return _TEXT
        if not rule.unit_implied or rule.mark not in (mark, None):
            return _STRINGS
        if (place, rule.mark) not in self._types:
            cells = (str(row.cells[place]) for row in self._rows[:_ROWS_TRIED])
            filled = [cell for cell in cells if cell not in _GAPS]
            self._types[place, rule.mark] = _likely_type(filled, rule)
        return self._types[place, rule.mark]

    def _parse(
        self, data: bytes, types: dict[int, Any], mark: str, floatable: set[int]
    ) -> Any:
        if self._layout.origin.is_spaced:
            if self._has_spaced_cells or b'"' in data or b"#" in data:
                return None
            data = _squeeze(data)
        if max(types, default=0) >= self._width:
            return None
        # Cells past the last column must be empty; and one column at least is read.
        types = dict.fromkeys(range(self._layout.width, self._width), pa.null()) | types
        types = types or {0: pa.binary()}
        is_quoted = b'"' in data
        while True:
            try:
                table = self._read(data, types, mark, is_quoted).combine_chunks()
                break
            except pa.ArrowInvalid as error:
                failed = re.match(r"In CSV column #(\d+)", str(error))
                if not failed or types[place := int(failed[1])] in _LAST_RESORTS:
                    return None
                is_float = types[place] == pa.int64() and place in floatable
                types[place] = pa.float64() if is_float else _STRINGS
        if not table.num_rows or not self._is_all_data(data, table, types.get(0)):
            return None
        # Arrow is lenient, and would let a stray quote swallow whole rows.
        if is_quoted and table.num_rows != count_lines(data) + (data[-1:] != b"\n"):
            return table if self._well_quoted.fullmatch(data) else None
        return table

    def _read(
        self, data: bytes, types: dict[int, Any], mark: str, is_quoted: bool
    ) -> Any:
        return pa.csv.read_csv(
            pa.BufferReader(data),
            pa.csv.ReadOptions(
                use_threads=False,
                block_size=_BLOCK_BYTES,
                column_names=[str(place) for place in range(self._width)],
            ),
            pa.csv.ParseOptions(
                delimiter=self._separator,
                quote_char='"' if is_quoted else False,
                newlines_in_values=is_quoted,
            ),
            pa.csv.ConvertOptions(
                column_types={str(place): kind for place, kind in types.items()},
                include_columns=[str(place) for place in types],
                null_values=_GAPS,
                decimal_point=mark,
            ),
        )

    def _is_all_data(self, data: bytes, table: Any, first_type: Any) -> bool:
        # No comment, rule, header or empty row begins with a number or a date.
        is_text = first_type in (_TEXT, _STRINGS)
        if first_type not in (None, pa.binary()) and not (
            is_text or table["0"].null_count
        ):
            return True
        if is_text:
            # The different first cells are often far fewer than the rows.
            firsts, header = table["0"].chunk(0), self._layout.header
            firsts = firsts.dictionary if first_type == _TEXT else firsts
            if header and re.search(r"\d", str(header.filled[0])):
                cells = firsts.dictionary_encode().dictionary.to_pylist()
            else:
                cells = [] if begin_with_digits(firsts) else examples(firsts)
            starts = "".join(f"\n{cell}{self._separator}" for cell in cells)
            if not self._not_data.search(starts.encode()):
                return True
        first_line = b"\n" + data[: data.find(b"\n") + 1 or None]
        return not (self._not_data.match(first_line) or self._not_data.search(data))


def _cells(table: Any, place: int) -> list[str]:
    """Return the different cells of a column that was parsed as text."""
    return list(table.column(str(place)).chunk(0).dictionary.to_pylist())


def _likely_type(cells: list[str], rule: Rule) -> Any:
    if rule.kind == "date":
        if not all(map(ISO.fullmatch, cells)):
            return _TEXT
        is_fine = any(re.search(r"\.\d{7}", cell) for cell in cells)
        return pa.timestamp("ns" if is_fine else "us", "UTC" if rule.is_zoned else None)
    plain = [
        PLAIN.fullmatch(cell.replace(",", ".") if rule.mark == "," else cell)
        for cell in cells
        if not is_missing(cell)
    ]
    if all(match and match.lastindex is None for match in plain):
        return pa.int64()
    return pa.float64() if all(plain) and rule.mark else _STRINGS


def _by_rule(array: Any, rule: Rule) -> Column | None:
    if array.type == _STRINGS:
        if (numbers := numbers_of(array, rule)) is not None:
            return numbers
        array = array.dictionary_encode()
    cells, codes, _ = distinct(array)
    joined = "\n".join(cells)
    # Arrow does not see a quote after a space; and a first mark is new evidence.
    if ' "' in joined and any(re.match(' +"', cell) for cell in cells):
        return None
    if rule.kind == "number" and not rule.mark and re.search(r"\d[.,]\d", joined):
        return None
    try:
        return take(rule.convert_distinct([cell.strip() for cell in cells]), codes)
    except BadCell:
        return None


def _squeeze(data: bytes) -> bytes:
    """Leave one space between cells, and none at either end of a line."""
    text = np.frombuffer(data.replace(b"\t", b" ").replace(b"\r\n", b"\n"), np.uint8)
    for step in (1, -1):
        text = text[::step]
        spare = text == ord(" ")
        spare[1:] &= spare[:-1] | (text[:-1] == ord("\n"))
        text = (text[~spare] if spare.any() else text)[::step]
    return text.tobytes()
