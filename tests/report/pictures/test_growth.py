from dataclasses import replace

import numpy as np
import pytest

import leastwise as lw
from leastwise.report.export import figure
from tests.report.gallery import N, timed, verdict


def key(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_every_repeat_is_on_log_log_axes_with_curve_and_band():
    result = timed(2)
    ax = result.plot().axes[0]
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")
    assert list(ax.lines[0].get_ydata()) == list(np.ravel(result.measurements.values))
    sizes, curve = ax.lines[1].get_data()
    assert curve == pytest.approx(1e-8 * sizes**2, rel=0.05)
    assert key(ax) == ["measured", "O(n²)", "95% prediction"]


@pytest.mark.parametrize("overhead", [0, 1e-4])
def test_only_the_right_class_gives_a_flat_line(overhead):
    _, right, *wrong = timed(2, overhead=overhead).plot().axes[1].lines
    spans = [
        np.nanmax(w.get_ydata()) / np.nanmin(w.get_ydata()) for w in (right, *wrong)
    ]
    assert spans[0] < 1.2
    assert min(spans[1:]) > 10


def test_each_rival_has_its_curve_and_its_share():
    result = timed(1)
    curves = {"n": result.curves["n"], "n^2": timed(2).curves["n^2"]}
    torn = replace(result, belief={"n": 0.6, "n^2": 0.4}, curves=curves)
    assert key(torn.plot().axes[0])[1:3] == ["O(n) 60%", "O(n²) 40%"]


def test_costs_of_zero_stay_in_the_picture():
    ax = verdict((N // 100) ** 2, metric="steps").plot().axes[0]
    assert len(ax.lines[0].get_ydata()) == len(N)
    assert ax.get_ylim()[0] < 0


def test_series_share_axes_unless_their_units_differ():
    memory = verdict(800 * N, "held", metric="memory")
    times, amounts = figure([timed(1, "_scan"), memory, timed(2, "pairs")]).axes
    assert key(times) == ["_scan: O(n)", "pairs: O(n²)"]
    assert key(amounts) == ["held: O(n)"]


def test_a_comparison_puts_what_worsened_first():
    old, new = [timed(1, "a"), timed(1, "b")], [timed(1, "a"), timed(2, "b")]
    first, second = lw.compare(old, new).plot().axes
    assert first.get_title("left").startswith("b: WORSE")
    assert key(first) == ["old: O(n)", "new: O(n²)"]
    assert second.get_title("left").startswith("a: same class")
