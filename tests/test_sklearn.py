"""The estimator, against scikit-learn's own checks, its Ridge and exact arithmetic."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import check_estimator

import leastwise as lw
from leastwise.sklearn import DeficientDesignWarning, LeastSquares
from tests.rational import exact_fit

quietly = pytest.mark.filterwarnings("ignore::UserWarning")


def problem(rows=300, columns=4, targets=3):
    rng = np.random.default_rng(0)
    X = rng.normal(3, 1, (rows, columns)) * np.geomspace(0.1, 10, columns)
    y = X @ rng.normal(size=(columns, targets)) + rng.normal(5, 1, (rows, targets))
    return X, y, rng.uniform(0, 3, rows)


@quietly
@pytest.mark.parametrize(
    "model", [LeastSquares(), LeastSquares(2, fit_intercept=False)]
)
def test_passes_scikit_learns_checks(model):
    outcomes = check_estimator(model)
    assert sum(outcome["status"] == "passed" for outcome in outcomes) > 50


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("alpha", [0, 7.5, np.array([0.1, 3, 1e6])])
@pytest.mark.filterwarnings("error")
def test_equals_ridge(alpha, intercept, each_engine):
    X, y, weights = problem()
    ours = LeastSquares(alpha, fit_intercept=intercept).fit(X, y, weights)
    theirs = Ridge(alpha, fit_intercept=intercept, solver="svd").fit(X, y, weights)
    assert_allclose(ours.coef_, theirs.coef_, rtol=1e-10)
    assert_allclose(ours.intercept_, theirs.intercept_, rtol=1e-10)
    assert_allclose(ours.predict(X), theirs.predict(X), rtol=1e-9)


def test_a_penalty_may_dwarf_a_column():
    X, y, _ = problem(targets=1)
    X[:, 0] *= 1e-200
    ours, theirs = LeastSquares(1.0).fit(X, y[:, 0]), Ridge(1.0).fit(X, y[:, 0])
    assert_allclose(ours.coef_, theirs.coef_, rtol=1e-10)


def test_a_search_over_a_pipeline_finds_the_degree():
    x = np.random.default_rng(0).uniform(-2, 2, (60, 1))
    pipeline = make_pipeline(PolynomialFeatures(include_bias=False), LeastSquares())
    grid = {"polynomialfeatures__degree": [1, 2], "leastsquares__alpha": [0, 50]}
    search = GridSearchCV(pipeline, grid).fit(x, 3 * x[:, 0] ** 2 + 1)
    assert_allclose(search.best_estimator_[-1].coef_, [0, 3], atol=1e-14)


@pytest.mark.parametrize("repeats", [1, 2000])
def test_an_ill_conditioned_design_keeps_every_digit(repeats, each_engine):
    x = np.tile(np.arange(21.0), repeats)
    X = np.vander(x, 8, increasing=True)[:, 1:]
    model = LeastSquares().fit(X, np.c_[X.sum(axis=1) + 1, 2 * X.sum(axis=1) + 2])
    assert_allclose(model.coef_, [[1] * 7, [2] * 7], rtol=1e-14)
    assert_allclose(model.intercept_, [1, 2], rtol=1e-14)


def test_large_integers_in_a_mixed_dataframe_stay_exact():
    steps, z = np.arange(50), np.random.default_rng(0).integers(0, 9, 50) / 4
    frame = pd.DataFrame({"ns": steps + 17 * 10**17, "z": z})
    model = LeastSquares().fit(frame, 2 * steps + z)
    assert_allclose(model.coef_, [2, 1], rtol=1e-14)
    assert list(model.feature_names_in_) == ["ns", "z"]


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("rows", [5, 300])
def test_a_deficient_design_gets_the_shortest_answer(rows, intercept, each_engine):
    X, y, _ = problem(rows)
    levels = np.eye(3)[np.arange(rows) % 3]
    X = np.c_[np.zeros(rows), X, 2 * X[:, 0] - X[:, 1], levels, np.full(rows, 4.0)]
    with pytest.warns(DeficientDesignWarning, match="least norm") as caught:
        model = LeastSquares(fit_intercept=intercept).fit(X, y)
    centre, mean = intercept * X.mean(axis=0), intercept * y.mean(axis=0)
    shortest, _, rank, _ = np.linalg.lstsq(X - centre, y - mean, rcond=1e-12)
    assert_allclose(model.coef_, shortest.T, atol=1e-10)
    assert_allclose(model.intercept_, mean - centre @ shortest, atol=1e-9)
    assert (model.rank_, caught[0].filename) == (rank, __file__)


@quietly
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("alpha", [0.0, 2.0])
def test_partial_fits_equal_one_fit(alpha, intercept):
    X, y, weights = problem(2000)
    X[:, 0] = 1e9 + np.arange(len(X)) ** 2
    X[:40, 1], X[:900, 2] = 0.0, X[:900, 2] * 1e-9
    weights[100:200] *= 1e6
    whole = LeastSquares(alpha, fit_intercept=intercept).fit(X, y, weights)
    model = LeastSquares(alpha, fit_intercept=intercept)
    for rows in np.split(np.arange(len(X)), [1, 2, 40, 100, 200, 900, 1999]):
        model = pickle.loads(pickle.dumps(model))
        model.partial_fit(X[rows], y[rows], weights[rows])
    assert_allclose(model.coef_, whole.coef_, rtol=1e-12)
    assert_allclose(model.intercept_, whole.intercept_, rtol=1e-12)
    assert model.n_samples_seen_ == len(X)


def test_a_batch_of_no_weight_changes_nothing():
    X, y, _ = problem()
    model = LeastSquares().partial_fit(X, y)
    before = model.coef_
    assert_allclose(model.partial_fit(X, -y, np.zeros(len(X))).coef_, before, rtol=0)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_refused_batch_leaves_the_model_as_it_was(bad):
    X, y, weights = problem()
    model, spoilt = LeastSquares().fit(X[:100], y[:100]), X.copy()
    spoilt[7, 1] = bad
    with pytest.raises(ValueError, match=r"NaN|infinity"):
        model.partial_fit(spoilt, y, weights)
    with pytest.raises(lw.LeastwiseError, match="number of targets"):
        model.partial_fit(X, y[:, 0])
    with pytest.raises(ValueError, match="egative"):
        model.partial_fit(X, y, -weights)
    model.partial_fit(X[100:], y[100:])
    assert_allclose(model.coef_, Ridge(0).fit(X, y).coef_, rtol=1e-10)


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['sklearn'] = None; import leastwise.sklearn"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[sklearn]"' in run.stderr


def test_dates_are_refused_rather_than_fitted_per_storage_tick():
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=4)})
    with pytest.raises(lw.LeastwiseError, match="dates or durations"):
        LeastSquares().fit(days, [1.0, 2.0, 4.0, 5.0])


def exact_ridge(X, y, weights, alpha, intercept):
    """A penalty is a row for each column, with a 1 there and that weight."""
    count = X.shape[1]
    terms = {f"x{k}": column for k, column in enumerate(np.r_[X, np.eye(count)].T)}
    terms |= {"b": np.r_[np.ones(len(X)), np.zeros(count)]} if intercept else {}
    weights = np.r_[weights, np.full(count, alpha)]
    found = exact_fit(np.r_[y, np.zeros(count)], weights=weights, **terms).params
    return [float(found[f"x{k}"]) for k in range(count)], float(found.get("b", 0))


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("common", "offset"), [(0, 0), (2**13, 0), (0, 2**16)])
def test_more_columns_than_rows_keep_every_digit(common, offset, intercept):
    rng = np.random.default_rng(0)
    X = rng.integers(-9, 9, (9, 32)) / 4 + offset
    X += common * np.outer(rng.integers(-9, 9, 9), rng.integers(-9, 9, 32))
    y, weights = rng.integers(0, 99, 9) / 8, np.r_[0, rng.integers(1, 9, 8) / 2]
    model = LeastSquares(0.25, fit_intercept=intercept).fit(X, y, weights)
    assert type(model._sums).__name__ == "Data"
    slopes, constant = exact_ridge(X, y, weights, 0.25, intercept)
    assert_allclose(model.coef_, slopes, 0, 1e-13 * np.abs(slopes).max())
    assert model.intercept_ == pytest.approx(constant, rel=1e-13)
    assert model.n_samples_seen_ == 8


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("rows", "alpha"), [(40, 0.0), (2500, 0.3)])
def test_many_targets_on_collinear_columns_keep_every_digit(
    rows, alpha, intercept, weighted, monkeypatch
):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 3)) + 200 * rng.normal(size=(rows, 1))
    X += [0, 1e5 * intercept, 30]
    Y = X @ rng.uniform(1, 2, (3, 14)) + rng.normal(size=(rows, 14)) + 5 * intercept
    X *= [1e-6, 1, 1e6] if alpha == 0 else 1
    weights = rng.uniform(1, 3, rows) if weighted else np.ones(rows)
    with monkeypatch.context() as patch:
        patch.setattr("leastwise.fitting.ridge.routes.Data.summed", None)
        model = LeastSquares(alpha, fit_intercept=intercept).fit(X, Y, weights)
    slopes, constant = exact_ridge(X, Y[:, -1], weights, alpha, intercept)
    assert_allclose(model.coef_[-1], slopes, 1e-14)
    assert model.intercept_[-1] == pytest.approx(constant, rel=1e-12)
    assert_allclose(model.partial_fit(X, Y, 1e-30 * weights).coef_[-1], slopes, 1e-14)


def test_thousands_of_columns_get_the_shortest_answer():
    X, y, _ = problem(20, 3000)
    with pytest.warns(DeficientDesignWarning, match="2981 column"):
        model = LeastSquares().fit(X, y)
    shortest = np.linalg.lstsq(X - X.mean(axis=0), y - y.mean(axis=0), 1e-9)[0]
    assert_allclose(model.coef_, shortest.T, atol=1e-13)
    assert_allclose(model.predict(X), y, rtol=1e-11)
    with pytest.raises(lw.LeastwiseError, match="limit is 1,000"):
        model.partial_fit(X, y)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(
    "shape", [(5000, 3, 40), (300, 20, 8), (900, 150, 3), (30, 40, 2)]
)
def test_any_shape_equals_ridge_and_can_be_continued(shape, intercept):
    X, y, weights = problem(*shape)
    X = X if intercept else X - X.mean(axis=0)
    ours = LeastSquares(2, fit_intercept=intercept).fit(X[9:], y[9:], weights[9:])
    peer = Ridge(2, fit_intercept=intercept, solver="svd")
    assert_allclose(ours.coef_, peer.fit(X[9:], y[9:], weights[9:]).coef_, atol=1e-11)
    assert_allclose(ours.intercept_, peer.intercept_, atol=1e-10)
    saved = pickle.dumps(ours)
    assert X[20, 1].tobytes() not in saved
    for model in (ours, pickle.loads(saved)):
        model.partial_fit(X[:9], y[:9], weights[:9])
        assert_allclose(model.coef_, peer.fit(X, y, weights).coef_, atol=1e-11)
        assert model.n_samples_seen_ == len(X)


@pytest.mark.parametrize("shape", [(300, 3, 40), (30, 40, 1)])
@pytest.mark.parametrize("weight", [0, 1])
def test_a_gap_is_refused_at_any_shape(shape, weight):
    X, y, weights = problem(*shape)
    y[5, 0], weights[5] = np.nan, weight
    with pytest.raises(ValueError, match="y contains NaN"):
        LeastSquares(1).fit(X, y, weights)


@quietly
@pytest.mark.parametrize("alpha", [0, 1, np.array([1, 2, 3])])
@pytest.mark.parametrize("kind", ["repeats", "flags", "constant"])
def test_any_rows_under_thousands_of_columns_are_fitted(kind, alpha):
    X, y, weights = problem(20, 1200)
    X[:, 3], X[:, 5], X[-1] = 0, X[:, 4], X[0]
    X = {"repeats": X, "flags": X > 30, "constant": 0 * X + 2}[kind]
    model = LeastSquares(alpha).fit(X, y, weights)
    if np.any(alpha):
        wanted = Ridge(alpha, solver="svd").fit(1.0 * X, y, weights).coef_
    else:
        roots = np.sqrt(weights)[:, None]
        rows = (X - np.average(X, 0, weights)) * roots * (kind != "constant")
        wanted = np.linalg.lstsq(rows, (y - np.average(y, 0, weights)) * roots, 1e-9)[
            0
        ].T
    assert_allclose(model.coef_, wanted, atol=1e-11)
    assert_allclose(weights @ (y - model.predict(X)), 0, atol=1e-8)


def test_a_penalty_determines_columns_that_float32_barely_resolves():
    X, y, _ = problem(30, 20, 1)
    X = (X + 1e6).astype(np.float32)
    wanted = Ridge(1, solver="svd").fit(X.astype(float), y[:, 0]).coef_
    assert_allclose(LeastSquares(1).fit(X, y[:, 0]).coef_, wanted, atol=1e-9)
