import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import odeint
from scipy.optimize import curve_fit

import leastwise as lw

X = np.linspace(0, 10, 80)
DOSES = np.repeat([0, *np.geomspace(1e-9, 1e-5, 7)], 3)


def dose_response(x, bottom, top, ec50, hill):
    with np.errstate(divide="ignore"):
        return bottom + (top - bottom) / (1 + (ec50 / x) ** hill)


def logistic(x, a, k, x0, c):
    return a / (1 + np.exp(-k * (x - x0))) + c


SHAPES = [
    ("decay", X, lambda x, a, k, c: a * np.exp(-k * x) + c, [3, 0.5, 1]),
    (
        "gaussian",
        X,
        lambda x, a, mu, sigma, c: a * np.exp(-((x - mu) ** 2) / (2 * sigma**2)) + c,
        [-3, 4, 0.7, 1],
    ),
    (
        "lorentzian",
        X,
        lambda x, a, w, mu, c: a * w**2 / ((x - mu) ** 2 + w**2) + c,
        [3, 0.4, 6, 1],
    ),
    ("logistic", X, logistic, [4, 2, 5, 1]),
    ("logistic", X, logistic, [4, -2, 5, 1]),
    ("dose-response", DOSES, dose_response, [1, 5, 1e-7, 1.3]),
    ("dose-response", DOSES, dose_response, [1, 5, 1e-7, -0.8]),
    ("michaelis-menten", X, lambda x, vmax, km: vmax * x / (km + x), [5, 2]),
    (
        "sine",
        X,
        lambda x, a, f, phase, c: a * np.sin(2 * np.pi * f * x + phase) + c,
        [2, 0.7, -2.5, 1],
    ),
    (
        "broken-line",
        X,
        lambda x, m1, x0, m2, y0: np.where(x < x0, m1, m2) * (x - x0) + y0,
        [1, 4.1, -2, 3],
    ),
]


@pytest.mark.parametrize(("name", "x", "curve", "truth"), SHAPES)
def test_named_shapes_and_functions_match_curve_fit(name, x, curve, truth):
    y = curve(x, *truth) + np.random.default_rng(0).normal(0, 0.03, len(x))
    best, covariance = curve_fit(curve, x, y, truth, ftol=1e-15, xtol=1e-15)
    errors = np.sqrt(covariance.diagonal())
    named, called = (
        lw.fit(x, y, name),
        lw.fit(x, y, curve, start=np.multiply(truth, 1.01)),
    )
    assert list(named.params) == list(called.params)
    for fit in (named, called):
        assert_allclose((list(fit.params.values()) - best) / errors, 0, atol=1e-3)
        assert_allclose(list(fit.stderr.values()), errors, rtol=1e-3)
        assert "not checked" not in fit.summary()
    assert_allclose(list(called.params.values()), list(named.params.values()), 1e-7)


def test_a_flat_response_is_called_flat_unless_chance_gives_it_a_shape():
    def said(seed):
        y = 50 + np.random.default_rng(seed).normal(0, seed, len(DOSES))
        try:
            return lw.fit(DOSES, y, "dose-response").summary()
        except lw.LeastwiseError as refusal:
            return str(refusal)

    assert "flat" in said(0)
    assert sum("flat" in said(seed) for seed in range(1, 21)) >= 18


def test_a_function_takes_columns_as_curve_fit_or_leastwise_lays_them_out():
    x = np.random.default_rng(0).uniform(1, 2, (2, 30))
    y = 2 * x[0] ** 1.5 / x[1]
    by_row = lw.fit(tuple(x), y, lambda x, a, k: a * x[0] ** k / x[1], start=[1, 1])
    by_column = lw.fit(x.T, y, lambda x, a, k: a * x[:, 0] ** k / x[:, 1], start=[1, 1])
    assert_allclose([by_row.predict(x), by_column.predict(x.T)], [y, y])


def test_a_function_may_have_defaults_or_many_arguments_and_fit_a_table():
    table = {"t": X, "v": 3 * X**2 + 1}
    fit = lw.fit(table, lambda x, a, b, k=2: a * x**k + b, start={"b": 0, "a": 1})
    assert fit.params == pytest.approx({"a": 3, "b": 1})
    fit = lw.fit(table, lambda x, *p: np.polyval(p, x), start=[1, 1, 1])
    assert fit.params == pytest.approx({"p0": 3, "p1": 0, "p2": 1}, abs=1e-9)


def test_a_function_may_solve_a_differential_equation():
    def solved(t, k):
        return odeint(lambda y, _: -k * y, 2.0, t, rtol=1e-12, atol=1e-12)[:, 0]

    y = 2 * np.exp(-0.3 * X) + np.random.default_rng(0).normal(0, 0.01, 80)
    fit, other = lw.fit(X, y, solved, start=[1]), lw.fit(X, y, "y = 2*exp(-k*x)")
    assert fit.conf_int()["k"] == pytest.approx(other.conf_int()["k"], rel=1e-5)
    many = np.linspace(0, 10, 9_000)
    with pytest.raises(lw.LeastwiseError, match="depends on the other rows"):
        lw.fit(many, np.exp(-many), solved, start=[1])


def test_what_a_function_cannot_do_is_refused(tmp_path):
    with pytest.raises(lw.LeastwiseError, match=r"start=\{'a': 1.0\}"):
        lw.fit(X, X, lambda x, a: a * x)
    with pytest.raises(lw.LeastwiseError, match="NumPy"):
        lw.fit(X, X, lambda x, a: math.exp(a * x), start=[1])
    with pytest.raises(lw.LeastwiseError, match="one real number for each row"):
        lw.fit(X, X, lambda x, a: a * x[1:], start=[1])
    with pytest.raises(lw.LeastwiseError, match="cannot be saved"):
        lw.fit(X, X, lambda x, a: a * x, start=[1]).save(tmp_path / "fit.json")
    assert not list(tmp_path.iterdir())


def test_a_function_of_the_whole_column_predicts_rightly_or_not_at_all():
    y = 3 * np.exp(-0.3 * X)
    fit = lw.fit(X, y, lambda x, a, k: a * np.exp(-k * (x - x[0])), start=[1, 1])
    assert fit.predict(5.0) == pytest.approx(3 * np.exp(-1.5))
    with pytest.raises(lw.LeastwiseError, match="depends on the other rows"):
        fit.predict(-1.0)


def test_a_function_of_timestamps_has_all_its_errors():
    def peak(x, a, mu, s, c):
        return a * np.exp(-((x - mu) ** 2) / (2 * s**2)) + c

    y, start = (
        peak(X, 5, 4, 1, 0) + np.cos(9 * X) / 10,
        {"a": 5, "mu": 1.7e9 + 4, "s": 1},
    )
    far = lw.fit(X + 1.7e9, y, peak, start=start, fixed={"c": 0})
    near = lw.fit(X, y, "gaussian", fixed={"c": 0})
    assert_allclose(list(far.stderr.values()), list(near.stderr.values()), rtol=1e-4)


@pytest.mark.parametrize("hill", [1, 2])
def test_doses_may_be_zero_under_a_fixed_slope_but_never_negative(hill):
    y = dose_response(DOSES, 1, 5, 1e-7, hill)
    fit = lw.fit(DOSES, y, "dose-response", fixed={"hill": hill})
    assert fit.params["ec50"] == pytest.approx(1e-7)
    with pytest.raises(lw.LeastwiseError, match="logistic"):
        lw.fit(np.log10(DOSES[3:]), y[3:], "dose-response")
