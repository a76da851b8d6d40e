import math
import re

import numpy as np
import pandas as pd
import pytest

import leastwise as lw
from leastwise.inference.naming import column_label
from leastwise.inference.result import record_of
from leastwise.report.fit_labels import fitted_equation


def words(fit, **options):
    return " ".join(fit.summary(**options).split())


def test_the_summary_of_a_line():
    fit = lw.fit([1, 2, 3, 4, None], [2, 3, 5, 6, 7])
    assert str(fit) == repr(fit) == fit.summary()
    assert fit.summary().splitlines() == [
        "y = 1.4*x + 0.5",
        "Least-squares fit of y = m*x + b to 4 rows; 1 row dropped for missing values.",
        "",
        "parameter  estimate  std. error     t     p  95% low  95% high",
        "m               1.4      0.1414   9.9  0.01   0.7915     2.008",
        "b               0.5      0.3873  1.29  0.33   -1.166     2.166",
        "",
        "R² = 0.98, adjusted R² = 0.97",
        "residual SD = 0.3162 on 2 degrees of freedom, MSE = 0.05",
        "F(1, 2) = 98, p = 0.01, AIC = 3.369, BIC = 2.141",
    ]


@pytest.mark.parametrize(
    ("x", "y", "model", "statistic", "reason"),
    [
        ([1, 2], [1, 3], "line", "residual_sd", "no degree of freedom"),
        ([1, 2], [1, 3], "line", "bic", "no degree of freedom"),
        ([1, 2, 3], [0.1] * 3, "line", "r_squared", "y is constant"),
        ([1, 2, 3], [0] * 3, "y = m*x", "r_squared", "y is constant"),
        ([1, 2, 3], [1, 3, 2], "poly0", "f_statistic", "only a constant"),
        ([1, 2, 3], [1, 3, 4], "power", "f_statistic", "nonlinear"),
    ],
)
def test_each_nan_comes_with_its_reason(x, y, model, statistic, reason):
    fit = lw.fit(x, y, model)
    assert math.isnan(getattr(fit, statistic))
    assert reason in words(fit)


def test_r_squared_is_labelled_without_an_intercept():
    assert "uncentred R²" in words(lw.fit([1, 2, 3], [1, 3, 2], "y = m*x"))


def test_r_squared_short_of_one_does_not_show_as_one():
    assert "R² = 0.99999999" in words(lw.fit([1, 2, 3], [1, 2.0001, 3]))


def test_sigma_brings_chi_square_and_doubt_about_sigma():
    text = words(lw.fit([1, 2, 3, 4], [2, 3, 5, 6], sigma=0.1))
    assert "reduced chi-square = 10 (chi-square 20 on 2 degrees" in text
    assert "larger than sigma allows" in text


def test_rows_of_weight_zero_are_counted():
    fit = lw.fit([1, 2, 3, 4, 5], [2, 3, 5, 6, 0], weights=[1, 1, 1, 0, 0])
    assert "2 rows of weight 0" in words(fit)


def test_hc3_says_why_it_is_undefined():
    assert "leverage 1" in words(lw.fit([0, 0, 0, 5], [1, 2, 3, 4]), hc3=True)


def test_origin_units_and_the_readers_notes_are_shown(tmp_path):
    rows = "2024-03-01,2\n2024-03-02,3\n2024-03-04,7\n2024-03-05,9\nTotal,21\n"
    (tmp_path / "t.csv").write_text(f"day,wait (ms)\n{rows}")
    fit = lw.fit(tmp_path / "t.csv")
    assert "day counts in days since 2024-03-01" in words(fit)
    assert re.search(r"residual SD = [\d.]+ ms", words(fit))
    assert "total" in words(fit).casefold()
    assert column_label(record_of(fit).problem, "day") == "day (days since 2024-03-01)"
    assert column_label(record_of(fit).problem, "wait (ms)") == "wait (ms)"


def test_the_equation_keeps_the_digits_that_its_terms_cancel():
    x = 1.7e9 + np.arange(20)
    y = np.arange(20) / 3 + np.sin(x)
    fit = lw.fit(x, y)
    slope, intercept = re.fullmatch(
        r"y = (.+)\*x - (.+)", fitted_equation(fit)
    ).groups()
    assert float(slope) * x - float(intercept) == pytest.approx(
        fit.predict(x), abs=0.05
    )


def test_the_equation_names_levels():
    data = {"town": ["a", "b", "a", "b"], "y": [1, 4, 3, 6]}
    assert fitted_equation(lw.fit(data, "y ~ C(town)")) == "y = 2 + 3*[town = b]"


def test_names_stay_text():
    x = pd.Series([1, 2, 3], name="<img src=x>\x1b[2J")
    fit = lw.fit(x, [1, 3, 2])
    assert "\x1b" not in fit.summary()
    assert "&lt;img" in fit._repr_html_()
    assert "<img" not in fit._repr_html_()
