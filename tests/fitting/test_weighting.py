import numpy as np
import odrpack
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import leastwise as lw

X = np.linspace(1, 10, 25)
CURVES = {
    "line": (lambda x, p: p[0] * x + p[1], [2, 1]),
    "quadratic": (lambda x, p: p[0] * x**2 + p[1] * x + p[2], [0.5, -4, 1]),
    "decay": (lambda x, p: p[0] * np.exp(-p[1] * x) + p[2], [30, 0.4, 1]),
    "michaelis-menten": (lambda x, p: p[0] * x / (p[1] + x), [40, 3]),
}


@pytest.mark.parametrize("count", [25, 5_000])
@pytest.mark.parametrize("name", CURVES)
def test_errors_in_x_match_odrpack(name, count):
    (curve, truth), rng = CURVES[name], np.random.default_rng(count)
    exact, (dx, dy) = np.linspace(1, 10, count), rng.uniform(0.1, 0.3, (2, count))
    x, y = rng.normal(exact, dx), rng.normal(curve(exact, truth), dy)
    fit = lw.fit(x, y, name, sigma=dy, sigma_x=dx)
    options = {"sstol": 1e-15, "partol": 1e-15, "maxit": 500, "diff_scheme": "central"}
    other = odrpack.odr_fit(
        curve, x, y, truth, weight_x=dx**-2, weight_y=dy**-2, **options
    )
    assert_allclose(list(fit.params.values()), other.beta, rtol=1e-6)
    assert_allclose(fit.covariance, other.cov_beta, rtol=1e-5)
    assert fit.chi_square == pytest.approx(other.sum_square, rel=1e-9)
    assert_allclose(fit.residuals(), y - curve(x, other.beta), atol=1e-4)


def test_equal_errors_give_the_principal_axis():
    x, y = np.random.default_rng(0).normal([X, 2 * X], 1.5)
    _, axes = np.linalg.eigh(np.cov(x, y))
    fit = lw.fit(x, y, sigma=1, sigma_x=1)
    assert fit.params["m"] == pytest.approx(axes[1, 1] / axes[0, 1], rel=1e-9)
    groups = lw.fit(x, y, sigma=1, sigma_x=1, by=np.zeros(25))
    assert groups["m"][0] == pytest.approx(fit.params["m"])


def test_an_expression_weights_new_rows_too():
    table = {"conc": X, "area": np.random.default_rng(1).normal(3 * X, 0.05 * X)}
    fit = lw.fit(table, "area = b + m*conc", weights="1/conc^2")
    other = sm.WLS(table["area"], sm.add_constant(X), X**-2).fit()
    assert_allclose(list(fit.stderr.values()), other.bse)
    wanted = other.get_prediction().conf_int(obs=True)
    assert_allclose(np.transpose(fit.predict_interval(X)), wanted)


def test_an_expression_of_the_response_uses_the_curve_at_new_rows():
    fit = lw.fit(X, 3 * X + np.sin(X) / 9, sigma="0.05*y")
    own = 0.05 * fit.predict(4)
    assert fit.predict_interval(4) == pytest.approx(fit.predict_interval(4, sigma=own))


@pytest.mark.parametrize(
    "cells",
    [
        ["1300 ± 300", "2100±100", "2900 +/- 200", "4200 ± 420"],
        ["1.3 ± 0.3 s", "2100 ms ± 0.1 s", "2900 ± 200 ms", "4.2 s ± 10%"],
    ],
)
def test_cells_supply_their_own_sigma(cells, tmp_path):
    rows = (f"{x},{cell}\n" for x, cell in enumerate(cells))
    (path := tmp_path / "t.csv").write_text("x,t (ms)\n" + "".join(rows), "utf-8")
    other = lw.fit(range(4), [1300, 2100, 2900, 4200], sigma=[300, 100, 200, 420])
    assert lw.fit(path, sigma="±").stderr == pytest.approx(other.stderr)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "1/z^2"}, "'z' is not a column"),
        ({"weights": "1/(x - 1)"}, "infinite at row 1"),
        ({"sigma": "sqrt(x - 2)"}, "undefined at row 1"),
        ({"sigma": "±"}, "absent"),
        ({"sigma_x": 1}, "needs sigma"),
        ({"sigma": 1, "sigma_x": -1}, "negative"),
        ({"sigma": 1, "sigma_x": 1, "loss": "huber"}, "least squares"),
    ],
)
def test_bad_weighting_is_refused(options, message):
    with pytest.raises(lw.LeastwiseError, match=message):
        lw.fit(X, X**2, **options)


@pytest.mark.parametrize(
    ("cell", "value", "error"),
    [
        ("1.2 ± 2e-05", 1.2, 2e-5),
        ("1200 ± 1e2", 1200, 100),
        ("1.2e-3 ± 1e-4", 1.2e-3, 1e-4),
        ("(1.2 ± 0.1)e-3", 1.2e-3, 1e-4),
        ("1.2 ± 0.1k", 1200, 100),
    ],
)
def test_each_side_of_a_written_error_keeps_its_own_exponent(
    cell, value, error, tmp_path
):
    (path := tmp_path / "t.csv").write_text(f"x,y\n1,{cell}\n2,{cell}\n", "utf-8")
    fit = lw.fit(path, "poly0", sigma="±")
    assert (fit.params["b0"], fit.stderr["b0"]) == pytest.approx(
        (value, error / 2**0.5)
    )
