"""Columns as float64, with a low part wherever that alone would lose digits."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise.models.evaluate import Values
from leastwise.models.expression import Field
from leastwise.models.model import Levels
from leastwise.solve import double_double
from leastwise.tables.cells.numbers import read_quantity
from leastwise.tables.table import Batch, Column, Table

FLOAT64 = np.dtype(np.float64)
#: Bounds on relative rounding, with room for a few operations.
DOUBLE_ROUNDING, SINGLE_ROUNDING = 1.5 * 2.0**-53, 2.0**-24
UNKNOWN_LEVEL = -1.0


def number_values(values: NDArray[Any]) -> Values:
    """Return numbers of any dtype exactly; float64 is not copied."""
    if values.dtype == FLOAT64 and values.flags.aligned:
        return values, None
    with np.errstate(all="ignore"):
        high = values.astype(np.float64)
        if values.dtype.itemsize < 8 or not len(values):
            return high, None
        if values.dtype.kind == "f":
            return high, np.nan_to_num((values - high).astype(np.float64))
    if high.max() < 2**53 and high.min() > -(2**53):
        return high, None
    rest = values & 0x7FF
    return double_double.two_sum(
        (values - rest).astype(np.float64), rest.astype(np.float64)
    )


def day_values(dates: NDArray[Any], origin: np.datetime64) -> Values:
    """Return the days since `origin`, which may be one for each row; nan for NaT."""
    # Shift in integers first: nanosecond timestamps do not fit in a float64.
    days, part, part_low = _days_and_part(dates)
    first, first_part, first_low = _days_and_part(np.atleast_1d(origin))
    whole = np.where(np.isnat(dates), np.nan, days - first)
    if not (part.any() or first_part.any()):
        return whole, None
    part, part_low = double_double.add(part, part_low, -first_part, -first_low)
    return double_double.add(whole, 0.0, part, part_low)


def _days_and_part(dates: NDArray[Any]) -> tuple[Any, Any, Any]:
    unit = np.datetime_data(dates.dtype)[0]
    if unit in ("Y", "M", "W", "D", "generic"):
        return dates.astype("M8[D]").view(np.int64), np.zeros(1), np.zeros(1)
    unit = "ns" if unit in ("fs", "as") else unit
    per_day = int(np.timedelta64(1, "D") // np.timedelta64(1, unit))  # type: ignore[call-overload]
    days, ticks = np.divmod(dates.astype(f"M8[{unit}]").view(np.int64), per_day)
    return days, *double_double.divide(
        ticks.astype(np.float64), 0.0, float(per_day), 0.0
    )


def presence(column: Column) -> Values:
    """Return 0 for each row that has a label, and nan for the others."""
    absent = column.absent
    values = np.zeros(len(column.values))
    return (values if absent is None else np.where(absent, np.nan, values)), None


def level_values(column: Column, levels: Levels) -> Values:
    """Return the code of each row's level, or UNKNOWN_LEVEL."""
    values, _, labels = column
    if labels is not None:
        codes = [_code_of(label, levels) for label in labels]
        return np.array([*codes, np.nan]).take(values, mode="clip"), None
    known, indices = _level_keys(levels.labels, values.dtype)
    if not len(known):
        return np.full(len(values), UNKNOWN_LEVEL), None
    if values.dtype.kind == "i" and int(known[-1]) - int(known[0]) < len(values):
        # A table with an entry to spare at each end is far quicker than a search.
        table = np.full(int(known[-1]) - int(known[0]) + 3, UNKNOWN_LEVEL)
        table[known.astype(np.int64) - known[0] + 1] = indices
        return table.take(values - np.int64(known[0]) + 1, mode="clip"), None
    nearest = known.searchsorted(values).clip(max=len(known) - 1)
    found = np.where(known[nearest] == values, indices[nearest], UNKNOWN_LEVEL)
    return np.where(np.isnan(values), np.nan, found), None


def _code_of(label: str, levels: Levels) -> float:
    by_text, by_number = _level_codes(levels)
    if label in by_text:
        return by_text[label]
    if levels.are_numbers:
        quantity = read_quantity(label)
        is_clear = quantity is not None and not quantity.ambiguous
        readings = quantity[:2] if quantity and is_clear else ()
        return next((by_number[r] for r in readings if r in by_number), UNKNOWN_LEVEL)
    # pandas writes 2 as 2.0 in a column that has a gap.
    other = label[:-2] if label.endswith(".0") else f"{label}.0"
    return by_text.get(other, UNKNOWN_LEVEL) if other[:1].isdigit() else UNKNOWN_LEVEL


@lru_cache(maxsize=64)
def _level_codes(levels: Levels) -> tuple[dict[str, float], dict[Any, float]]:
    by_text = {label: float(code) for code, label in enumerate(levels.labels)}
    quantities = {code: read_quantity(label) for label, code in by_text.items()}
    return by_text, {q.with_point: code for code, q in quantities.items() if q}


@lru_cache(maxsize=64)
def _level_keys(
    levels: tuple[str, ...], dtype: np.dtype[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the levels that spell values of this type, in order, and their indices."""
    found = {}
    for place, level in enumerate(levels):
        text = {"False": "0", "True": "1"}.get(level, level).removesuffix(".0")
        with suppress(ValueError, OverflowError, KeyError):
            key = {"0": False, "1": True}[text] if dtype.kind == "b" else text
            value = np.array(key).astype(dtype)[()]
            # Of 3.1 and 3.10, the number is the one that is spelled as numbers are.
            if value not in found or str(value).removesuffix(".0") == text:
                found[value] = float(place)
    keys = sorted(found)
    return np.array(keys, dtype), np.array([found[key] for key in keys])


def rounding(column: Column) -> float:
    """Return the relative rounding that the column's values may carry."""
    dtype = column.values.dtype
    if dtype.kind != "f":
        return 0.0
    return DOUBLE_ROUNDING if dtype.itemsize >= 8 else SINGLE_ROUNDING


def earliest_dates(table: Table, names: Sequence[str]) -> dict[str, np.datetime64]:
    """Return the earliest value of each of these date columns."""

    def earliest(batch: Batch) -> dict[Field, Any]:
        found = {}
        for name, column in batch.columns.items():
            absent = column.absent
            if len(
                dates := column.values if absent is None else column.values[~absent]
            ):
                found[name] = dates.min()
        return found

    parts = list(table.map(names, earliest))
    epoch = np.datetime64(0, "D")
    return {n: min((p[n] for p in parts if n in p), default=epoch) for n in names}
