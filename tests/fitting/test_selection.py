import numpy as np
import pytest
import statsmodels.api as sm

import leastwise as lw

NAMES = ["poly0", "line", "quadratic", "cubic", "poly4", "poly5"]
X = np.linspace(-2, 3, 200)


def polynomial(order, x=X):
    return np.polyval([1.5, -2, 0.7, 3, -1, 2][: order + 1], x)


@pytest.mark.parametrize("order", range(6))
def test_the_order_of_a_noisy_polynomial_is_found(order):
    noises = np.random.default_rng(order).normal(0, 0.5, (10, len(X)))
    found = [lw.select(X, polynomial(order) + noise).best_name for noise in noises]
    assert found.count(NAMES[order]) >= 9


@pytest.mark.parametrize("order", range(6))
@pytest.mark.parametrize("x", [X, np.arange(1, 9), np.linspace(0.3, 900, 50)])
def test_noise_free_data_get_the_simplest_exact_polynomial(order, x):
    selection = lw.select(x, polynomial(order, x))
    assert selection.best_name == NAMES[order]
    assert selection.candidates[0].exact


@pytest.mark.parametrize("noise", [0, 1e-3])
@pytest.mark.parametrize(
    ("name", "curve"),
    [
        ("log", lambda x: 2 * np.log(x) + 1),
        ("nlogn", lambda x: 0.1 * x * np.log(x) + 4),
        ("power", lambda x: 3 * x**0.6),
        ("exponential", lambda x: 2 * np.exp(0.04 * x)),
    ],
)
def test_the_other_named_models_are_found(name, curve, noise):
    x = np.linspace(1, 100, 60)
    y = curve(x) + np.random.default_rng(1).normal(0, noise, 60)
    assert lw.select(x, y).best_name == name


def test_bic_and_weights_equal_those_from_statsmodels():
    y = polynomial(2) + np.random.default_rng(2).normal(size=len(X))
    bics = np.array([sm.OLS(y, np.vander(X, k + 1)).fit().bic for k in range(6)])
    odds = np.exp((bics.min() - bics) / 2)
    found = {c.name: c for c in lw.select(X, y, models=NAMES).candidates}
    assert [found[name].bic for name in NAMES] == pytest.approx(bics, rel=1e-10)
    assert [found[name].weight for name in NAMES] == pytest.approx(odds / odds.sum())
    assert list(found["cubic"].fit.params.values()) == pytest.approx(
        np.polyfit(X, y, 3)
    )


def test_every_candidate_is_fitted_to_the_same_rows():
    table = {"u": [*X[:-1], None], "v": np.sin(X), "y": np.cos(X)}
    selection = lw.select(table, models=["y = a*u + b", "y = a*v + b", "y = c"])
    assert {candidate.fit.n_obs for candidate in selection.candidates} == {199}


def test_a_model_that_is_undefined_is_listed_with_the_reason():
    selection = lw.select(X, polynomial(1))
    assert "undefined at row 1" in selection.skipped["log"]
    assert "Left out log" in selection.summary()


def test_few_rows_do_not_earn_a_high_order():
    selection = lw.select([1, 2, 3, 4, 5, 6], [1.1, 1.9, 3.2, 3.9, 5.05, 6.1])
    assert max(len(c.fit.params) for c in selection.candidates) == 4


@pytest.mark.parametrize(
    ("x", "models", "words"),
    [
        ([1, 2, 3, 4], ["y = a*x", "log(y) = a*x"], "do not compare"),
        ([1, 2, 3, 4], [], "models must list"),
        ([1, 2, 3, 4], ["lien"], "Did you mean 'line'"),
        ([1, 2], None, "too few rows"),
        ([1, 1, 1, 1], None, "same in every row"),
        ([1, 2, 3, np.inf], None, "infinite"),
    ],
)
def test_a_comparison_without_meaning_is_refused(x, models, words):
    with pytest.raises(lw.LeastwiseError, match=words):
        lw.select(x, [2.0, 3.5, 7.0, 8.0][: len(x)], models=models)


@pytest.mark.usefixtures("each_engine")
def test_a_nan_in_one_models_column_drops_the_row_from_the_others():
    u = np.r_[np.nan, np.arange(5000.0)]
    table = {"u": u, "v": np.sin(np.arange(5001)), "y": np.cos(np.arange(5001))}
    selection = lw.select(table, models=["y = a*u + b", "y = a*v + b", "y = a*v^2"])
    assert {candidate.fit.n_obs for candidate in selection.candidates} == {5000}
