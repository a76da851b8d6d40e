import pytest

from leastwise import LeastwiseError, read_table


def contents(table, names=None):
    """Every cell as a Python value, by column; None where it is missing."""
    names = list(names or table.names)
    found = {name: [] for name in names}
    for batch in table.batches(names):
        for name in names:
            assert batch.start == len(found[name])
            values, missing, labels = batch.columns[name]
            assert len(values) == batch.length
            if values.dtype.kind == "M":
                values = values.astype("datetime64[us]")
            for row, value in enumerate(values.tolist()):
                if value != value or (missing is not None and missing[row]):
                    value = None
                elif labels is not None:
                    value = labels[value]
                found[name].append(value)
    return found


def read(path, **options):
    return contents(read_table(path, **options))


def refusal(path, **options):
    with pytest.raises(LeastwiseError) as raised:
        read(path, **options)
    return str(raised.value)
