"""Each row of `by=` is the fit to that group alone."""

import numpy as np
import pandas as pd
import pytest

import leastwise as lw
from leastwise.fitting.groups import apart, grouped_rows, together, unsorted
from leastwise.tables.memory import MemoryTable
from leastwise.tables.table import Table
from tests.fitting.groups.alone import assert_each_row_is_the_fit_alone, sales
from tests.rational import exact_fit

LINE = "y = m*x + b"


class Streamed(Table):
    """Gives a dataframe a few rows at a time, as a file would."""

    def __init__(self, frame):
        self.table = MemoryTable({name: frame[name] for name in frame})
        self.names = self.table.names

    def kind(self, name):
        return self.table.kind(name)

    def batches(self, names):
        whole = self.table.whole(names)
        for start in range(0, whole.length, 61):
            yield whole.take(slice(start, start + 61))


@pytest.fixture(params=["in memory", "unsorted", "streamed"])
def source(request, monkeypatch):
    """Send a small dataframe down each of the ways that a large one may take."""
    monkeypatch.setattr(together.compiler, "on", True)
    if request.param == "unsorted":
        monkeypatch.setattr(together, "SORTED_UP_TO", 0)
        monkeypatch.setattr(unsorted, "FEWEST_ROWS", 100)
    monkeypatch.setattr(grouped_rows, "CHUNK_CELLS", 300)
    monkeypatch.setattr(apart, "GATHERED_CELLS", 500)
    return Streamed if request.param == "streamed" else lambda frame: frame


def check(source, frame, model=LINE, rel=1e-11, **options):
    table = pd.DataFrame(lw.fit(source(frame), model, by="g", **options))
    assert_each_row_is_the_fit_alone(table, frame, model, rel=rel, **options)
    return table


def test_slopes_equal_polyfit(each_engine):
    frame = sales()
    table = lw.fit(frame, LINE, by="g")
    expected = [np.polyfit(part.x, part.y, 1) for _, part in frame.groupby("g")]
    np.testing.assert_allclose(table[["m", "b"]], expected, rtol=1e-12)
    assert_each_row_is_the_fit_alone(table, frame, LINE)


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"sigma": "w"}])
@pytest.mark.parametrize(
    "model",
    [LINE, "y = k*x", "y = a*x*log(x) + b", "y = a*x^2 + b*x + 3*c*z + d - x^3"],
)
def test_linear_models_with_gaps(source, model, options):
    frame = sales(1200)
    frame.loc[::7, "y"] = frame.loc[::31, "w"] = np.nan
    check(source, frame, model, **options)


def test_rows_of_no_weight_are_neither_used_nor_dropped(source):
    frame = sales()
    frame.loc[::5, "w"] = frame.loc[frame.g == 2, "w"] = 0.0
    assert "weight above 0" in check(source, frame, weights="w").reason[2]


@pytest.mark.parametrize("model", [LINE, "y = a*x^3 + b*x^2 + c*x + d"])
def test_groups_far_apart_keep_their_digits(source, model):
    frame = sales().sort_values("x")
    frame["x"] = (frame.x * 1000).astype(int) + 17 * 10**17 + frame.g * 10**15
    frame["y"] *= 1e30 ** (frame.g - 2.0)
    check(source, frame, model)


def test_groups_at_the_ends_of_the_float_range(source):
    frame = sales()
    frame["x"] *= np.array([1e-250, 1e250, 1, 1e-200, 1])[frame.g]
    frame["y"] *= np.array([1e-250, 1e250, 1e-200, 1e200, 1])[frame.g]
    assert check(source, frame).reason.notna().tolist() == [0, 0, 0, 1, 0]


def test_dates_count_from_each_groups_earliest(source):
    frame = sales()
    frame["x"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.x + frame.g, "D")
    frame.loc[::9, "x"] = pd.NaT
    table = check(source, frame)
    assert table.x_origin.tolist() == frame.groupby("g").x.min().tolist()


def test_a_perfect_fit_reports_its_true_residuals(source):
    frame = sales()
    frame["y"] = 0.1 * frame.x + frame.g
    assert check(source, frame, rel=1e-6, weights="w").residual_sd.max() < 1e-15


@pytest.mark.parametrize("model", [LINE, "y = a*log(x) + b"])
def test_a_group_that_cannot_be_fitted_spoils_no_other(source, model):
    frame = sales(groups=10)
    frame.loc[frame.g == 0, "x"] = 4.0
    frame.loc[frame.g == 1, "y"] = np.nan
    frame.loc[frame.g == 2, "y"] = 7.0
    row = {g: frame.index[frame.g == g][3] for g in (3, 4, 5)}
    frame.loc[row[3], "y"], frame.loc[row[4], "w"] = np.inf, -1.0
    frame.loc[row[5], "x"] = 0.0
    frame.loc[[397, 398, 399], "g"] = 10, 11, 11
    table = check(source, frame, model, weights="w")
    assert f"y is infinite at row {row[3] + 1}." in table.reason[3]
    assert f"w is negative at row {row[4] + 1}." in table.reason[4]
    assert (table.n_obs + table.n_dropped).tolist() == list(frame.groupby("g").size())
    assert "1 usable row" in table.reason[10]
    assert table.loc[[0, 1, 3, 4, 10]].filter(["b", "b_stderr"]).isna().all(axis=None)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("y = a*x^k + b", {"start": {"k": 1}, "weights": "w"}),
        (LINE, {"loss": "huber"}),
        (LINE, {"solver": lw.GradientDescent()}),
    ],
)
def test_models_that_are_fitted_group_by_group(source, model, options):
    frame = sales(groups=4)
    frame.loc[frame.g == 3, "g"], frame.loc[0, "g"] = 2, 9
    table = check(source, frame, model, rel=1e-7, **options)
    assert table.n_obs.tolist() == frame.groupby("g").size().tolist()


@pytest.mark.parametrize("model", ["y ~ x + C(city)", "y ~ 0 + x + C(city)"])
def test_a_level_that_a_group_lacks_is_nan(source, model):
    frame = sales().assign(city=list("abcd") * 100)
    frame = frame[(frame.g != 1) | (frame.city != "c")]
    table = check(source, frame, model)
    assert table.drop(columns="reason").isna().sum(axis=1).tolist() == [0, 2, 0, 0, 0]


def test_a_group_without_the_reference_level_is_not_given_another():
    frame = sales().assign(city=list("abcd") * 100)
    frame = frame[(frame.g != 1) | (frame.city != "a")]
    table = lw.fit(frame, "y ~ x + C(city)", by="g")
    assert table.reason.notna().tolist() == [0, 1, 0, 0, 0]


def test_a_dot_leaves_out_the_key():
    frame = sales()
    table = lw.fit(frame, "y ~ .", by="g", weights="w")
    assert_each_row_is_the_fit_alone(table, frame, "y ~ x + z", weights="w")


def test_arrays_of_keys_and_weights_beside_a_stream(source):
    frame = sales()
    given = {"by": frame.g.to_numpy(), "weights": frame.w.to_numpy()}
    table = lw.fit(source(frame[["x", "y"]]), **given)
    assert_each_row_is_the_fit_alone(table, frame, LINE, weights="w", rel=1e-11)


def test_sigma_gives_the_reduced_chi_square():
    frame = sales()
    alone = lw.fit(frame[frame.g == 0], LINE, sigma="w").reduced_chi_square
    table = lw.fit(frame, LINE, by="g", sigma="w")
    assert table.reduced_chi_square[0] == pytest.approx(alone, rel=1e-13)


@pytest.mark.parametrize("option", [{"loss": "hubert"}, {"start": {"q": 1}}])
def test_a_mistaken_option_is_raised(option):
    with pytest.raises(lw.LeastwiseError):
        lw.fit(sales(), "y = a*x^k", by="g", **option)


@pytest.mark.parametrize("order", ["shuffled", "by group", "by x"])
@pytest.mark.parametrize(("offset", "noise"), [(0, 1), (1e9, 1e-3), (0, 1e-9)])
def test_unsorted_lines_match_exact_arithmetic(order, offset, noise, monkeypatch):
    monkeypatch.setattr(together.compiler, "on", True)
    monkeypatch.setattr(together, "_fit_exactly", lambda *_: pytest.fail("sorted"))
    frame = sales(60_000, 300)
    frame["x"] += offset
    frame["y"] = (frame.g + 0.1) * frame.x + noise * frame.z
    if order != "shuffled":
        frame = frame.sort_values(order[3], kind="stable")
    table = lw.fit(frame, LINE, by="g")
    for g in (0, 150, 299):
        part = frame[frame.g == g]
        exact = exact_fit(part.y.to_numpy(), m=part.x.to_numpy(), b=None)
        for name, value in exact.params.items():
            assert table[name][g] == pytest.approx(float(value), rel=1e-13, abs=0)
            error = table[f"{name}_stderr"][g]
            assert error == pytest.approx(exact.stderr[name], rel=1e-12, abs=0)
