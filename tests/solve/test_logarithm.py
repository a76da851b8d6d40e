from decimal import Decimal

import numpy as np
import pytest

from leastwise.solve.logarithm import quick_log

pytestmark = pytest.mark.usefixtures("each_engine")


def test_logarithms_err_by_about_a_unit_in_the_last_place():
    rng = np.random.default_rng(0)
    near_one = 1 + rng.normal(size=500) * 10.0 ** rng.integers(-15, -1, 500)
    x = np.r_[
        10 ** rng.uniform(-307, 308, 2000), rng.uniform(0.5, 2, 2000), near_one, 1
    ]
    for value, found in zip(x.tolist(), quick_log(x).tolist(), strict=True):
        miss = abs(Decimal(found) - Decimal(value).ln())
        assert miss <= 1.5 * np.spacing(abs(found)), value


@pytest.mark.parametrize("unusual", [0.0, -1.0, 5e-324, np.inf, np.nan])
def test_unusual_values_get_numpys_answer(unusual):
    x = np.r_[np.arange(1.0, 5000), unusual]
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(quick_log(x)[-1], np.log(unusual))
