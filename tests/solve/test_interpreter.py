"""The interpreter's curves and descents, against NumPy, exact arithmetic and SciPy."""

import math
from decimal import Decimal

import numpy as np
import pytest
from scipy.optimize import curve_fit, least_squares
from scipy.special import erf

from leastwise.fitting.nonlinear.separable import separable_of
from leastwise.fitting.nonlinear.slab import Slab, is_smooth
from leastwise.problem.arguments import pose
from leastwise.solve.many_curves import Report

pytestmark = pytest.mark.usefixtures("each_engine")

NAMES = vars(np) | {"erf": erf}
FUNCTIONS = (
    "exp log sin cos tan asin acos atan sinh cosh tanh log2 log10 log1p expm1 erf"
)
SHAPES = [
    *(f"{name}(k*x)" for name in FUNCTIONS.split()),
    *(
        "sqrt(k + x)",
        "x^k",
        "k^x",
        "(k + x)^3",
        "(k + x)^-1.5",
        "1/(k + x)",
        "x/(k - x^2 + 2)",
    ),
]


def slab_of(shape, x, y, roots=None):
    separable = separable_of(pose(x[0], y[0], f"y = a*{shape}").model)
    assert is_smooth(separable)
    return Slab(separable, {"x": (x, None)}, y, roots)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_descents_end_where_scipys_do(shape, weighted):
    curve = eval(f"lambda x, k, a: a*{shape.replace('^', '**')}", NAMES)
    rng = np.random.default_rng(0)
    x, roots = np.sort(rng.uniform(0.05, 1, (3, 37))), rng.uniform(1, 3, (3, 37))
    roots = roots if weighted else np.ones_like(roots)
    y = rng.normal(curve(x, 0.9, 2), 1e-4 / roots)
    slab, groups = slab_of(shape, x, y, roots if weighted else None), np.arange(3)
    ended = slab.descended(groups, slab.screened(groups, np.full((1, 3), 0.85))[0])
    for g, squares in enumerate(Report(*ended.report).squares):
        best, covariance = curve_fit(
            curve, x[g], y[g], [0.9, 2], 1 / roots[g], True, xtol=1e-14, ftol=1e-14
        )
        left = (y[g] - curve(x[g], *best)) * roots[g]
        assert ended.points[:, g] == pytest.approx(best, rel=1e-7)
        assert ended.variances[:, g] == pytest.approx(np.diag(covariance), rel=1e-4)
        assert squares == pytest.approx(left @ left, rel=1e-7)
        assert ended.residuals[g] == pytest.approx(left, abs=1e-7)


def test_descents_within_limits_end_where_scipys_do():
    rng, x = np.random.default_rng(0), np.tile(np.linspace(2, 4, 30), (40, 1))
    y = rng.normal(2 * np.exp(0.5 * x), 0.1)
    low = rng.uniform([0.3, 1], [0.55, 2.2], (40, 2)).T
    limits = np.array([low, low + rng.uniform(0.01, 1, (2, 40))])
    slab = slab_of("exp(k*x)", x, y)
    ended = slab.descended(np.arange(40), rng.uniform(*limits), limits=limits)
    assert (Report(*ended.report).inflation >= 1 - 1e-9).all()
    for g, ends in enumerate(limits.transpose(2, 0, 1)):
        best = least_squares(
            lambda p, g=g: p[1] * np.exp(p[0] * x[g]) - y[g],
            ends.mean(axis=0),
            bounds=ends,
            method="dogbox",
            ftol=1e-15,
            xtol=1e-15,
        )
        assert ended.points[:, g] == pytest.approx(best.x, rel=1e-6)
        assert [*np.isnan(ended.variances[:, g])] == list(best.active_mask != 0)


@pytest.mark.parametrize(
    "shape", ["min(x, k)", "max(k, x)", "(x < k)", "(x <= k)", "(x > k)", "(x >= k)"]
)
def test_comparisons_agree_with_numpy_at_a_tie(shape):
    x = np.arange(20.0)[None]
    slab = Slab(
        separable_of(pose(x[0], x[0], f"y = a*{shape}").model),
        {"x": (x, None)},
        0 * x,
        None,
    )
    ended = slab.descended(np.zeros(1, np.int64), np.array([[7.0], [-1.0]]), 1)
    names = {"min": np.minimum, "max": np.maximum, "x": x, "k": 7}
    assert (ended.residuals == eval(shape, names)).all()


def test_exponentials_err_by_about_a_unit_in_the_last_place():
    rng = np.random.default_rng(0)
    x = np.r_[rng.uniform(-740, 300, 2000), rng.normal(size=2000)][None]
    slab = slab_of("exp(k*x)", x, np.zeros_like(x))
    ended = slab.descended(np.zeros(1, np.int64), np.array([[1.0], [-1.0]]), 1)
    for power, found in zip(x[0].tolist(), ended.residuals[0].tolist(), strict=True):
        assert abs(Decimal(found) - Decimal(power).exp()) <= 1.5 * np.spacing(found)


def test_a_curve_that_overflows_or_is_undefined_is_never_the_best_guess():
    x = np.linspace(1, 2, 20)[None]
    slab = slab_of("sqrt(k)*exp(k*x)", x, np.exp(x))
    _, squares = slab.screened(np.zeros(3, np.int64), np.array([[1.0, 800.0, -1.0]]))
    assert squares == pytest.approx([0, np.inf, np.inf], abs=1e-9)


@pytest.mark.parametrize("name", ["sin", "cos", "tanh"])
def test_waves_and_steps_agree_with_the_c_library(name):
    rng = np.random.default_rng(0)
    x = rng.normal(size=6000) * 10.0 ** rng.integers(-8, 8, 6000)
    x = np.r_[x, rng.uniform(-4, 4, 6000), np.pi / 2 * np.arange(99)][None]
    slab = slab_of(f"{name}(k*x)", x, np.zeros_like(x))
    ended = slab.descended(np.zeros(1, np.int64), np.array([[1.0], [-1.0]]), 1)
    wanted = list(map(getattr(math, name), x[0]))
    np.testing.assert_array_max_ulp(ended.residuals[0], wanted, 3)
