"""Linear fits against certified values and exact arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest

import leastwise as lw
from leastwise.problem import passes
from tests import nist
from tests.rational import assert_params, exact_fit, power, rational

pytestmark = pytest.mark.usefixtures("each_engine")


@pytest.fixture
def passes_made(monkeypatch):
    """Lists whether each pass over the data was double-double."""
    made, original = [], passes.sum_rows

    def counted(rows, design, basis, scaling, precise):
        made.append(precise)
        return original(rows, design, basis, scaling, precise)

    monkeypatch.setattr(passes, "sum_rows", counted)
    return made


def assert_digits(fit, exact, params=1e-13, stderr=1e-10):
    assert_params(fit, exact, params)
    assert fit.stderr == pytest.approx(exact.stderr, rel=stderr, abs=0)


@pytest.mark.parametrize("rows", [1, 5_000, 300_000])
@pytest.mark.parametrize("name", nist.LINEAR)
def test_nist_problems_keep_their_certified_digits(public_data, name, rows):
    problem = nist.linear_problem(public_data, name)
    count, size = len(problem.table["y"]), len(problem.certified)
    copies = -(-rows // count)
    table = {key: np.tile(values, copies) for key, values in problem.table.items()}
    fit = lw.fit(table, problem.equation)
    shrunk = math.sqrt((count * copies - size) / (count - size))
    errors = [error * shrunk for error in fit.stderr.values()]
    assert nist.digits(fit.params.values(), problem.certified.values()) >= 13
    assert nist.digits(errors, problem.stderr.values()) >= 10


@pytest.mark.parametrize("seed", range(25))
def test_random_designs_match_rational_arithmetic(seed):
    rng = np.random.default_rng(seed)
    count, width = rng.integers(8, 40), rng.integers(1, 6)
    X = rng.normal(size=(count, width))
    X += rng.normal(size=(count, 1)) * 10.0 ** rng.integers(0, 5)
    X += rng.choice([0, 1e3, 1e8], width)
    y = X @ rng.normal(size=width) + rng.normal(size=count) * 10.0 ** -rng.integers(
        0, 7
    )
    X *= 10.0 ** rng.integers(-100, 100, width)
    terms = {f"m{k + 1}": column for k, column in enumerate(X.T)}
    weights = 4.0 ** rng.integers(-5, 5, count) if seed % 2 else None
    exact = exact_fit(y, weights=weights, b=None, **terms)
    assert_digits(lw.fit(X, y, weights=weights), exact)


@pytest.mark.parametrize("degree", range(13))
def test_polynomials_match_rational_arithmetic(degree):
    rng = np.random.default_rng(degree)
    x = rng.choice([0, 5, 2000]) + rng.normal(size=40)
    y = np.sin(x) + rng.normal(0, 0.01, 40)
    exact = exact_fit(y, **{f"b{k}": power(x, k) for k in range(degree + 1)})
    assert_digits(lw.fit(x, y, f"poly{degree}"), exact)


def test_products_and_quotients_of_columns_are_not_rounded():
    rng = np.random.default_rng(1)
    u, v, y = 1e5 + rng.random(30), 1e4 + rng.random(30), rng.random(30)
    pairs = list(zip(rational(u), rational(v), strict=True))
    terms = {"a": u, "b": v, "c": [p * q for p, q in pairs], "d": None}
    fit = lw.fit({"u": u, "v": v, "y": y}, "y = a*u + b*v + c*u*v + d")
    assert_digits(fit, exact_fit(y, **terms))
    fit = lw.fit({"u": u, "v": v, "y": y}, "y = a*u/v + b/u^3 + 2*v")
    terms = {"a": [p / q for p, q in pairs], "b": [p**-3 for p, _ in pairs]}
    rest = [Fraction(w) - 2 * q for w, (_, q) in zip(y, pairs, strict=True)]
    assert_digits(fit, exact_fit(rest, **terms))


def test_residuals_at_the_level_of_rounding_are_still_measured():
    x = np.linspace(0.1, 7, 30)
    y = 0.3 * x + 0.7
    assert_digits(lw.fit(x, y), exact_fit(y, m=x, b=None))


@pytest.mark.parametrize("x_scale", [1e-300, 1e-160, 1.0, 1e160, 1e307])
@pytest.mark.parametrize("ratio", [1e-5, 1.0])
def test_the_whole_range_of_float64(x_scale, ratio):
    rng = np.random.default_rng(2)
    u = rng.uniform(-9, 9, 20)
    x, y = u * x_scale, (u + 3 + rng.normal(size=20)) * (x_scale * ratio)
    assert_digits(lw.fit(x, y), exact_fit(y, m=x, b=None))


@pytest.mark.parametrize(("x_scale", "y_scale"), [(1e-200, 1e200), (1e200, 1e-200)])
def test_a_slope_that_no_float_holds_is_refused(x_scale, y_scale):
    x = np.arange(9.0)
    with pytest.raises(lw.LeastwiseError, match="range of float64"):
        lw.fit(x * x_scale, (x + np.sin(x)) * y_scale)


@pytest.mark.parametrize("size", [1e200, 1e-200])
def test_values_that_a_sample_misses_set_the_scale(size):
    x, y = np.zeros(5_000), np.zeros(5_000)
    x[[1, 2, 4]], y[[1, 2, 4]] = np.array([[1, 2, 3], [2, 3, 7]]) * size
    assert_digits(lw.fit(x, y), exact_fit(y, m=x, b=None))


def test_a_huge_weight_pins_the_line_to_its_point():
    x, y = np.arange(9.0), np.sin(np.arange(9.0))
    weights = np.where(x == 3, 2.0**100, 1.0)
    exact = exact_fit(y, weights=weights, m=x, b=None)
    assert_params(lw.fit(x, y, weights=weights), exact, 1e-13)


@pytest.mark.parametrize("width", [1, 4, 25])
def test_easy_data_take_one_plain_pass(passes_made, width):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(150_000, width))
    y = X[:, 0] + 5 + rng.normal(size=len(X))
    fit = lw.fit(X, y)
    assert passes_made == [False]
    wanted = np.linalg.lstsq(np.c_[np.ones(len(X)), X], y)[0]
    assert list(fit.params.values()) == pytest.approx(wanted, abs=1e-13)


def test_a_nearly_perfect_fit_skips_the_plain_pass(passes_made):
    x = np.arange(600_000.0)
    lw.fit(x, 3 * x + np.sin(x))
    assert passes_made == [True]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_column_that_follows_from_others_up_to_rounding_is_refused(dtype):
    rng = np.random.default_rng(4)
    celsius = (1000 + rng.random(500)).astype(dtype)
    table = {"celsius": celsius, "fahrenheit": celsius * 1.8 + 32, "y": rng.random(500)}
    with pytest.raises(lw.LeastwiseError, match="fahrenheit follows from celsius"):
        lw.fit(table, "y = a*celsius + b*fahrenheit + c")


def test_too_few_distinct_x_for_the_degree_are_refused():
    with pytest.raises(lw.LeastwiseError, match=r"x\^3 follows from"):
        lw.fit(np.tile([0.1, 0.7, 1.9], 9), np.arange(27.0), "cubic")
