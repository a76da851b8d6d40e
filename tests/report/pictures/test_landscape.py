import numpy as np
import pytest
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure

import leastwise as lw
from tests.report.gallery import SECONDS, SIZES, YEARS, X, Y, line


def error(x, y, m, b):
    return np.mean((y - m * x - b) ** 2)


def test_each_slice_is_the_error_with_the_other_parameter_held():
    m, b = np.polyfit(X, Y, 1)
    slope, intercept, _, surface = line().plot_landscape().axes
    for value, height in slope.lines[0].get_xydata():
        assert height == pytest.approx(error(X, Y, value, b))
    for value, height in intercept.lines[0].get_xydata():
        assert height == pytest.approx(error(X, Y, m, value))
    lowest = np.ravel(surface.lines[0].get_data_3d())
    assert lowest == pytest.approx([m, b, error(X, Y, m, b)])


@pytest.mark.parametrize(
    ("x", "y", "label"),
    [(SIZES, SECONDS, "b"), (YEARS, Y, "b + 2,010·m"), (X + 1e6, Y, "b + 1,000,00")],
    ids=["raw timings", "years", "far from zero"],
)
def test_contours_are_true_and_wide_enough_to_read(x, y, label):
    ax = lw.fit(x, y).plot_landscape().axes[2]
    assert ax.get_ylabel().startswith(label)
    shear = float(ax.get_ylabel()[4:-2].replace(",", "") or 0)
    least = error(x, y, *np.polyfit(x, y, 1))
    _, lines = [c for c in ax.collections if isinstance(c, ContourSet)]
    ring, radius = lines.get_paths()[1].vertices, lines.levels[1]
    heights = [error(x, y, m, v - shear * m) for m, v in ring]
    assert heights == pytest.approx([least + radius**2] * len(ring), rel=0.02)
    on_page = ax.transLimits.transform(ring)
    assert np.sqrt(np.linalg.eigvalsh(np.cov(on_page.T))[0]) > 0.02


def test_steps_too_fine_for_a_parameter_are_drawn_as_distances():
    ax = lw.fit(YEARS, Y, "poly8").plot_landscape(ax=Figure().subplots()).axes[0]
    assert (ax.get_xlabel(), *ax.lines[0].get_xydata()[0]) == ("Δb0", 0, 0)


def test_the_chosen_pair_is_drawn_with_its_minimum():
    ax = lw.fit(X, Y, "quadratic").plot_landscape(pair=("c", "a")).axes[3]
    a, _, c = np.polyfit(X, Y, 2)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("c", "a")
    assert ax.lines[0].get_xydata()[0] == pytest.approx([c, a])


@pytest.mark.parametrize(
    ("make", "pair", "message"),
    [
        (line, ("m", "q"), "'q' is not a parameter"),
        (line, ("m", "m"), "two different"),
        (line, "mb", "two different"),
        (lambda: lw.fit(X, Y, sigma=1, sigma_x=1), None, "sigma_x"),
        (lambda: lw.fit(X, Y, loss="huber"), None, "Huber"),
        (lambda: lw.fit(X, Y * 1e200), None, "Rescale"),
    ],
)
def test_what_has_no_landscape_is_refused(make, pair, message):
    with pytest.raises(lw.LeastwiseError, match=message):
        make().plot_landscape(pair=pair)


def test_a_nonlinear_landscape_is_the_error_itself():
    x = np.linspace(0, 5, 30)
    y = 3 * np.exp(-x) + np.sin(7 * x) / 10
    fit = lw.fit(x, y, "y = a*exp(-k*x)")
    rates, errors = fit.plot_landscape().axes[1].lines[0].get_data()
    wanted = np.mean((y - fit.params["a"] * np.exp(-np.outer(rates, x))) ** 2, axis=1)
    assert np.isfinite(errors).sum() > 60
    assert errors[np.isfinite(errors)] == pytest.approx(wanted[np.isfinite(errors)])
