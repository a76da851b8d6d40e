import csv
import io

import numpy as np
import pytest

from leastwise.tables.writing import csv_text


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "a;=1", "a\t=1", "\r=1"]
)
def test_text_never_starts_a_formula(text, separator):
    written = csv_text([text, "b"], [[text, 1]])
    for row in csv.reader(io.StringIO(written), delimiter=separator):
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row)


def test_numbers_keep_their_sign_and_every_digit():
    row = [-1.5, np.float64(0.1) + 0.2, 2**63, None, float("nan"), "a,b"]
    assert csv_text(list("abcdef"), [row]).splitlines()[1] == (
        '-1.5,0.30000000000000004,9223372036854775808,,,"a,b"'
    )
