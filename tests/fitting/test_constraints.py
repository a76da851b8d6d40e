import lmfit
import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.optimize import lsq_linear

import leastwise as lw

RNG = np.random.default_rng(0)
X = np.linspace(0, 10, 60)
Y = 3 * np.exp(-0.5 * X) + 1 + RNG.normal(0, 0.05, 60)


def decay(x, a, k, c):
    return a * np.exp(-k * x) + c


def peer(x, y, fixed):
    model = lmfit.Model(decay)
    params = model.make_params(**{"a": 3, "k": 0.5, "c": 1} | fixed)
    for name in fixed:
        params[name].vary = False
    return model.fit(y, params, x=x, fit_kws={"ftol": 1e-14, "xtol": 1e-14})


@pytest.mark.parametrize("fixed", [{"c": 1}, {"k": 0.45}, {"a": 3, "c": 0.9}])
def test_fixed_parameters_match_lmfit(fixed):
    fit, other = lw.fit(X, Y, "decay", fixed=fixed), peer(X, Y, fixed)
    assert fit.params == pytest.approx(other.best_values, rel=1e-6)
    errors = {name: p.stderr for name, p in other.params.items()}
    assert fit.stderr == pytest.approx(errors, rel=1e-4)
    assert (fit.dof, fit.r_squared) == pytest.approx((other.nfree, other.rsquared))
    assert "fixed" in fit.summary()


@pytest.mark.parametrize("count", [60, 30_000])
@pytest.mark.parametrize(
    ("bounds", "held"),
    [
        ({"k": (None, 0.4)}, {"k": 0.4}),
        ({"c": (1.1, None), "k": (0, None)}, {"c": 1.1}),
        ({"a": (0, 2.5), "k": (0.6, 5)}, {"a": 2.5, "k": 0.6}),
        ({"a": (0, None), "k": (0, 10)}, {}),
    ],
)
def test_parameter_on_a_bound_is_as_if_fixed_there(bounds, held, count):
    x = np.linspace(0, 10, count)
    y = decay(x, 3, 0.5, 1) + np.random.default_rng(1).normal(0, 0.05, count)
    fit, other = lw.fit(x, y, "decay", bounds=bounds), peer(x, y, held)
    assert fit.params == pytest.approx(other.best_values, rel=1e-6)
    errors = {n: np.nan if n in held else p.stderr for n, p in other.params.items()}
    assert fit.stderr == pytest.approx(errors, rel=1e-4, nan_ok=True)
    assert ("on bound" in fit.summary()) == bool(held)


@pytest.mark.parametrize("seed", range(10))
def test_bounded_linear_fits_match_scipy(seed):
    rng = np.random.default_rng(seed)
    terms = rng.normal(size=(40, 6)) + rng.normal(size=(40, 1))
    y = terms @ rng.normal(size=6) + rng.normal(size=40)
    fit = lw.fit(terms, y, bounds={f"m{k}": (0, 0.8) for k in range(1, 7)})
    limits = [-np.inf, *[0] * 6], [np.inf, *[0.8] * 6]
    best = lsq_linear(sm.add_constant(terms), y, limits, tol=1e-14).x
    assert_allclose(list(fit.params.values()), best, atol=1e-7)


def test_bounds_choose_the_lesser_peak_without_a_start():
    y = (
        2 * np.exp(-8 * (X - 2) ** 2)
        - 5 * np.exp(-8 * (X - 7) ** 2)
        + RNG.normal(0, 0.02, 60)
    )
    for bounds in ({"mu": (0, 4), "a": (0, None)}, {"a": (0, 9), "sigma": (0, 0.5)}):
        assert lw.fit(X, y, "gaussian", bounds=bounds).params["mu"] == pytest.approx(
            2, abs=0.05
        )


def test_constraints_hold_under_huber_and_by_groups():
    y = 2 * X + 1 + RNG.normal(0, 0.1, 60) + 50 * (X[9] == X)
    robust = lw.fit(X, y, loss="huber", bounds={"b": (None, 0)})
    other = sm.RLM(y, X).fit(conv="coefs", tol=1e-12)
    assert robust.params == pytest.approx({"m": other.params[0], "b": 0}, rel=1e-5)
    groups = lw.fit(X, y, fixed={"b": 1}, by=np.arange(60) // 30)
    assert groups["m"][1] == pytest.approx(X[30:] @ (y[30:] - 1) / (X[30:] @ X[30:]))
    assert list(groups["b_stderr"]) == [0, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": {"kk": (0, 1)}}, "Did you mean 'k'"),
        ({"bounds": {"k": (1, 0)}}, "least and then"),
        ({"bounds": {"k": 1}}, "least and then"),
        ({"bounds": (0, 1)}, "must name"),
        ({"bounds": {"k": (0, 1)}, "fixed": {"k": 2}}, "outside its bounds"),
        ({"fixed": {"a": 1, "k": 1, "c": 1}}, "nothing to fit"),
        ({"fixed": {"a": np.nan}}, "finite"),
    ],
)
def test_bad_constraints_are_refused(options, message):
    with pytest.raises(lw.LeastwiseError, match=message):
        lw.fit(X, Y, "decay", **options)


@pytest.mark.parametrize(
    "options", [{"fixed": {"m": -0.3}}, {"bounds": {"b": (3, None)}}]
)
def test_r_squared_of_a_held_line_is_about_the_mean(options):
    fit = lw.fit(X, Y, **options)
    assert fit.r_squared == pytest.approx(
        1 - np.mean((Y - fit.predict(X)) ** 2) / Y.var()
    )
    assert np.isnan(fit.f_statistic)


def test_a_derived_value_keeps_to_the_bounds():
    low = lw.fit(X, Y).params["m"] - 0.001
    fit = lw.fit(X, Y, bounds={"m": (low, None)})
    assert fit.derive("2*m").conf_int()[0] == pytest.approx(2 * low)
