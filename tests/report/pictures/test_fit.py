import io
import re

import numpy as np
import pytest
import statsmodels.api as sm
from matplotlib import dates
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

import leastwise as lw
from leastwise.report.pictures.marks import Squares
from tests.report.gallery import COLUMNS, DAYS, X, Y, lettering, line, words

PEER = sm.OLS(Y, sm.add_constant(X)).fit()


def test_curve_bands_and_residuals_are_those_of_statsmodels():
    upper, lower = line().plot(level=0.9).axes
    dots, *bands = upper.collections
    assert dots.get_offsets().data == pytest.approx(np.column_stack([X, Y]))
    x, y = upper.lines[0].get_data()
    peer = PEER.get_prediction(sm.add_constant(x))
    assert y == pytest.approx(peer.predicted_mean)
    for band, observed in zip(bands, (False, True), strict=True):
        outline = band.get_paths()[0].vertices
        ends = [np.unique(outline[outline[:, 0] == at, 1]) for at in x]
        assert np.array(ends) == pytest.approx(peer.conf_int(observed, alpha=0.1))
    assert lower.collections[0].get_offsets().data[:, 1] == pytest.approx(PEER.resid)


def test_error_lines_join_each_point_to_the_curve():
    ends = np.array(line().plot(errors="lines").axes[0].collections[-1].get_segments())
    assert ends[:, 0, 1] == pytest.approx(Y)
    assert ends[:, 1, 1] == pytest.approx(PEER.fittedvalues)


@pytest.mark.parametrize("size", [(7, 6), (12, 4)])
def test_squares_are_square_on_the_page_at_any_size(size):
    figure = lw.fit(X * 1e6, Y).plot(errors="squares")
    figure.set_size_inches(size)
    lettering(figure)
    ax = figure.axes[0]
    (squares,) = [c for c in ax.collections if isinstance(c, Squares)]
    for path, residual in zip(squares.get_paths(), PEER.resid, strict=True):
        corners = ax.transData.transform(path.vertices)
        width, height = np.ptp(corners, axis=0)
        assert width == pytest.approx(height)
        assert np.ptp(path.vertices[:, 1]) == pytest.approx(abs(residual))
        assert ax.bbox.x0 <= corners[:, 0].min() <= corners[:, 0].max() <= ax.bbox.x1


def test_several_predictors_get_observed_against_fitted_and_diagnostics():
    peer = sm.OLS(Y, sm.add_constant(COLUMNS)).fit()
    observed, residuals, quantiles, leverage = (
        ax.collections[0].get_offsets().data for ax in lw.fit(COLUMNS, Y).plot().axes
    )
    assert observed == pytest.approx(np.column_stack([peer.fittedvalues, Y]))
    assert residuals[:, 1] == pytest.approx(peer.resid)
    assert quantiles[:, 1] == pytest.approx(np.sort(peer.resid_pearson))
    assert leverage[:, 0] == pytest.approx(peer.get_influence().hat_matrix_diag)


def test_many_rows_become_a_density_in_which_one_outlier_shows():
    x = np.random.default_rng(0).normal(size=20_000)
    y = x.copy()
    y[7] = 100
    ax = lw.fit(x, y).plot().axes[0]
    shades = ax.collections[0].get_array()
    assert np.exp(shades).sum() == pytest.approx(20_000)
    assert shades[len(shades) // 2 :].count() == 1


def test_dates_stand_at_their_own_place_on_a_date_axis():
    figure = lw.fit({"day": DAYS, "sales": Y}).plot()
    places = figure.axes[0].collections[0].get_offsets().data[:, 0]
    assert places == pytest.approx(dates.date2num(DAYS), abs=1e-6)
    assert "Mar" in words(figure)


def test_axes_carry_the_names_and_units_of_a_file(tmp_path):
    (tmp_path / "t.csv").write_text("load,time\n1,2 ms\n2,4 ms\n3,6 ms\n4,9 ms\n")
    drawn = words(lw.fit(tmp_path / "t.csv").plot())
    assert {"load", "time (ms)", "time = 2.3·load − 0.5"} <= set(drawn)


def test_given_axes_are_drawn_on_and_no_others_are_made():
    figure = Figure()
    left, right = figure.subplots(1, 2)
    assert line().plot(ax=right) is figure
    assert figure.axes == [left, right]
    assert (len(left.lines), len(right.lines)) == (0, 1)


def test_a_loaded_fit_is_drawn_with_its_data(tmp_path):
    line().save(tmp_path / "fit.json")
    loaded = lw.load(tmp_path / "fit.json")
    with pytest.raises(lw.LeastwiseError, match="data="):
        loaded.plot()
    assert len(loaded.plot(data=(X, Y)).axes[0].collections[0].get_offsets()) == 20


def test_a_selection_shows_each_bic_and_the_best_curve():
    y = Y + X**2
    selection = lw.select(X, y, ["line", "quadratic", "cubic"])
    curves, ranking = selection.plot().axes
    bics = sorted(sm.OLS(y, np.vander(X, k)).fit().bic for k in (2, 3, 4))
    assert [bar.get_width() for bar in ranking.patches] == pytest.approx(bics - bics[0])
    x, best = curves.lines[0].get_data()
    assert best == pytest.approx(np.polyval(np.polyfit(X, y, 2), x))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"errors": "cubes"}, "'lines' or 'squares'"),
        ({"error": "lines"}, "Did you mean 'errors'"),
        ({"level": 95}, "level"),
        ({"ax": "left"}, "Matplotlib axes"),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(lw.LeastwiseError, match=message):
        line().plot(**options)


DOSES = np.repeat([0, *np.geomspace(1e-3, 100, 6)], 2)
RESPONSES = 100 / (1 + DOSES) + np.resize([1, -1], 14)


def shares(ax, x, y):
    """Where points stand in the axes, from 0 to 1."""
    ax.figure.savefig(io.BytesIO(), format="png")
    return (ax.transData - ax.transAxes).transform(np.column_stack([x, y]))


def test_doses_get_a_log_axis_with_zero_apart():
    ax = lw.fit(DOSES, RESPONSES, "dose-response", sigma=1).plot().axes[0]
    zero, *steps = np.diff(shares(ax, DOSES[::2], RESPONSES[::2])[:, 0])
    assert steps == pytest.approx([steps[0]] * 5)
    assert min(zero, steps[0]) > 0.08
    assert "//" in [text.get_text() for text in ax.texts]
    bars = next(c for c in ax.collections if isinstance(c, LineCollection))
    assert np.ptp(bars.get_segments(), axis=1) == pytest.approx(
        np.tile([0, 2], (14, 1))
    )
    assert re.search(r"ec50 = \d\.\d+ ± 0\.\d+", ax.figure.get_suptitle())


def test_the_axes_take_a_log_scale_and_a_line_afterwards():
    x = np.linspace(0, 10, 41)
    ax = lw.fit(x, 3 * x + np.sin(x)).plot().axes[0]
    assert ax.get_xscale() == "linear"
    ax.set_xscale("log")
    assert np.ptp(shares(ax, x[1:], x[1:])[:, 0]) > 0.8
    assert all(label.get_parse_math() for label in ax.figure.axes[1].get_xticklabels())
    ax.plot([1, 50], [200, 200])
    assert (shares(ax, [50], [200]) < 1).all()


def test_a_later_log_scale_numbers_only_the_lower_panel():
    x = np.linspace(50, 90, 9)
    upper, lower = lw.fit(x, 3 * x + np.sin(x)).plot().axes
    upper.set_xscale("log")
    assert lower.get_xticklabels(minor=True)
    assert not upper.get_xticklabels(minor=True)


def test_log_axes_of_the_caller_hold_the_data():
    ax, x = Figure().subplots(), np.arange(1.0, 9)
    ax.set(xscale="log", yscale="log")
    lw.fit(x, x**2 + np.sin(x), "power").plot(ax=ax)
    places = shares(ax, x, x**2)
    assert ((places > 0) & (places < 1)).all()
    assert (np.ptp(places, axis=0) > 0.6).all()


def test_the_curve_goes_on_to_where_it_is_asked():
    fit = lw.fit([3, 4, 5, 6], [9, 17, 24, 37], "power")
    ax = fit.plot(to=0).axes[0]
    assert tuple(ax.lines[0].get_xydata()[0]) == (0, 0)
    assert (shares(ax, [0], [0]) > 0).all()
    with pytest.raises(lw.LeastwiseError, match="Give a number"):
        fit.plot(to="far")


@pytest.mark.parametrize("model", ["y ~ x * g", "y = a[g]*x^k"])
def test_each_level_gets_its_curve(model):
    x = np.tile(np.arange(1.0, 6), 2)
    table = {"x": x, "g": np.repeat(["p", "q"], 5), "y": x * np.repeat([1, 3], 5)}
    lines = lw.fit(table, model).plot().axes[0].lines
    assert [np.nanmax(line.get_ydata()) for line in lines] == pytest.approx([5, 15])
    titles = [
        ax.get_title("left")
        for ax in lw.fit_groups(table, "y = m*x", by="g").plot().axes
    ]
    assert titles == ["g = p\nm = 1", "g = q\nm = 3"]


def test_a_sum_of_peaks_shows_each():
    x = np.linspace(0, 10, 100)
    y = 3 * np.exp(-((x - 4) ** 2)) + np.exp(-((x - 6) ** 2)) + 1
    fit = lw.fit(x, y, "y = a*exp(-(x - m)^2) + b*exp(-(x - n)^2) + c")
    _, *parts = fit.plot().axes[0].lines
    assert [line.get_ydata().max() for line in parts] == pytest.approx([4, 2], abs=0.01)
