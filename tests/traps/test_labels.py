import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import leastwise as lw
from tests.traps.making import lines_by_label, write


@pytest.mark.parametrize(
    "labels",
    [("3.1", "3.10"), ("89014103211118510720", "89014103211118510721")],
    ids=["versions", "20 digits"],
)
def test_groups_whose_labels_round_to_one_number_stay_apart(labels):
    slopes = dict(zip(labels, [2, 10], strict=True))
    path = write("data.csv", ["key,x,y", *lines_by_label(slopes)])
    groups = lw.fit(path, "y = m*x + b", by="key")
    found = dict(zip(map(str, groups["key"]), groups["m"], strict=True))
    assert found == pytest.approx(slopes)


def test_levels_that_differ_by_a_leading_zero_stay_apart():
    slopes = {"01234": 2, "1234": 10, "5678": 4}
    path = write("data.csv", ["zip,x,y", *lines_by_label(slopes)])
    expected = smf.ols("y ~ x + C(zip)", pd.read_csv(path, dtype={"zip": str}))
    fit = lw.fit(path, "y ~ x + C(zip)")
    assert fit.dof == 14
    assert fit.mse == pytest.approx(expected.fit().ssr / 18)


def test_bare_na_in_a_category_is_missing_as_in_pandas():
    sexes = ["female", "male", "male", "female", "NA"] * 6
    mass = [3400 + 650 * (s == "male") + 37 * (i % 7) for i, s in enumerate(sexes)]
    path = write("birds.csv", ["sex,mass", *map("{},{}".format, sexes, mass)])
    expected = smf.ols("mass ~ sex", pd.read_csv(path)).fit()
    fit = lw.fit(path, "mass ~ sex")
    assert dict(fit.params) == pytest.approx(dict(expected.params))
    assert (fit.n_obs, fit.n_dropped) == (24, 6)


def test_still_can_keep_na_among_country_codes():
    """Either as it stands, or once the file is declared to have no gaps."""
    slopes = {"BW": 1, "NA": 2, "ZA": 3, "ZM": 4}
    path = write("data.csv", ["country,x,y", *lines_by_label(slopes)])

    def slopes_in(table):
        groups = lw.fit(table, "y = m*x + b", by="country")
        return dict(zip(map(str, groups["country"]), groups["m"], strict=True))

    found = {}
    found = slopes_in(path)
    if "NA" not in found:
        found = slopes_in(lw.read_table(path, missing=[]))
    assert found == pytest.approx(slopes)


def test_select_keeps_a_column_numeric_beside_its_category():
    k = np.array([1, 2, 5, 10] * 6)
    y = 3 * k + np.random.default_rng(0).normal(0, 0.1, 24)
    selection = lw.select({"k": k, "y": y}, models=["y ~ k", "y ~ C(k)"])
    assert selection.best_name == "y ~ k"
    assert selection.best.params["k"] == pytest.approx(np.polyfit(k, y, 1)[0])
