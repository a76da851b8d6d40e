import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import leastwise as lw
from tests.traps.making import lines_by_label, run, write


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
    path = write(
        "birds.csv", ["sex,mass", *map("{},{}".format, sexes, mass, strict=False)]
    )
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


@pytest.mark.parametrize("copies", [1, 3_000])
def test_labels_stay_apart_in_a_file_of_any_size(copies):
    slopes = {"1.1": 1, "1.10": 2, "01": 3, "1": 4, "1e2": 5, "100": 6}
    path = write("t.csv", ["v,x,y", *lines_by_label(slopes) * copies])
    with pytest.warns(lw.LeastwiseWarning, match="kept apart"):
        groups = lw.fit(path, "y = m*x + b", by="v")
    assert dict(zip(groups["v"], groups["m"], strict=True)) == pytest.approx(slopes)
    assert len(lw.fit(path, "y ~ 0 + C(v):x").params) == 6


@pytest.mark.parametrize("make", [dict, pd.DataFrame])
def test_long_integer_ids_in_memory_stay_apart(make):
    ids = [10**19 + 1] * 3 + [10**19 + 2] * 3 + [10**20 + 1] * 3 + [10**20 + 2] * 3
    x = [1.0, 2.0, 3.0] * 4
    table = make({"id": ids, "x": x, "y": np.repeat([1, 2, 3, 4], 3) * x})
    assert list(lw.fit(table, "y = m*x", by="id")["m"]) == pytest.approx([1, 2, 3, 4])
    assert len(lw.fit(table, "y ~ 0 + C(id):x").params) == 4


@pytest.mark.parametrize("copies", [1, 5_000])
def test_quoted_na_is_a_label_and_a_bare_one_is_not(copies):
    rows = lines_by_label({"DE": 1, '"NA"': 2, "NA": 3}) * copies
    fit = lw.fit(write("t.csv", ["land,x,y", *rows]), "y ~ 0 + land + land:x")
    assert fit.params["land[NA]:x"] == pytest.approx(2)
    assert fit.n_dropped == 6 * copies


def test_labels_that_differ_in_case_or_a_full_stop_get_a_note():
    rows = lines_by_label({"Oslo": 1, "oslo": 1, "St. Paul": 2, "St Paul": 2})
    notes = " ".join(lw.fit(write("t.csv", ["city,x,y", *rows]), "y ~ x + city").notes)
    assert "'Oslo' and 'oslo'" in notes
    assert "'St Paul' and 'St. Paul'" in notes


def test_terminal_escapes_in_labels_stay_text():
    rows = lines_by_label({"a\x1b[2J": 1, "b\x1b]0;title\x07": 2})
    path = write("t.csv", ["kind,x,y", *rows])
    for arguments in (["y ~ x + kind"], ["--by", "kind"]):
        done = run("fit", path, *arguments)
        assert "title" in done.stdout
        assert not {"\x1b", "\x07"} & set(done.stdout + done.stderr)
