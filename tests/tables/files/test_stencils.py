import numpy as np
import pyarrow as pa
import pytest

from leastwise.tables.cells.rule import Rule
from leastwise.tables.files.stencils import numbers_of

VALUES = np.random.default_rng(0).normal(size=900) * 10.0 ** np.resize(range(7), 900)


@pytest.mark.parametrize(
    ("form", "rule", "factor"),
    [
        ("{:,.2f}", Rule("number", "."), 1),
        ("${:,.0f}", Rule("number", ".", "$"), 1),
        ("{:.3f} ms", Rule("number", ".", "s"), 1000),
        ("{:.1f} kg", Rule("number", ".", "kg"), 1),
    ],
)
def test_cells_read_by_stencil_are_those_read_one_by_one(form, rule, factor):
    cells = [*map(form.format, VALUES), "NA", ""]
    found, each = numbers_of(pa.array(cells), rule), rule.convert_distinct(cells)
    assert found.values.dtype == each.values.dtype
    assert np.array_equal(found.values[:-2], each.values[:-2])
    assert found.values[:-2] * factor == pytest.approx(VALUES, abs=0.5)
    assert list(found.absent) == [False] * 900 + [True] * 2


@pytest.mark.parametrize(
    "odd", ["0,123 s", "1e5 s", "3 min", "1:02:03", "6.O s", "2^10 s"]
)
def test_a_cell_whose_digits_are_not_its_value_is_left_to_the_rule(odd):
    cells = [*map("{:,.1f} s".format, VALUES), odd]
    assert numbers_of(pa.array(cells), Rule("number", ".", "s")) is None
