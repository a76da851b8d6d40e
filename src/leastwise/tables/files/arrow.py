"""Arrow arrays as columns.

They are read from their buffers, because Arrow's own conversions import pandas.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from leastwise.tables.table import Column


def fixed_width(array: Any) -> Column:
    """Convert integers, floats, timestamps or durations, without a copy if no gaps."""
    kind = array.type
    if pa.types.is_timestamp(kind):
        dtype = f"datetime64[{kind.unit}]"
    else:
        letter = "f" if pa.types.is_floating(kind) else "i"
        dtype = (
            f"{'u' if pa.types.is_unsigned_integer(kind) else letter}{kind.byte_width}"
        )
    rows = slice(array.offset, array.offset + len(array))
    validity, data = array.buffers()
    values = np.frombuffer(data or b"", dtype, rows.stop)[rows]
    if not array.null_count:
        return Column(values)
    bits = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")
    missing = bits[rows] == 0
    if values.dtype.kind in "iu":
        return Column(np.where(missing, 0, values), missing)
    gap = "NaT" if values.dtype.kind == "M" else "nan"
    return Column(np.where(missing, np.array(gap, dtype), values))


def distinct(array: Any) -> tuple[list[Any], NDArray[Any], NDArray[np.bool_] | None]:
    """Return a dictionary array's values, each row's code, and the missing rows."""
    codes, missing, _ = fixed_width(array.indices)
    return array.dictionary.to_pylist(), codes, missing
