"""No lettering is clipped or overlaps, however awkward the data."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import leastwise as lw
from leastwise.report.export import figure
from tests.report import gallery
from tests.report.gallery import HOSTILE, LONG, SECONDS, SIZES, X, Y, faults, timed

TOWNS = ["Oslo", LONG, HOSTILE, "Lima"] * 5
FIGURES = {
    "raw timings": lambda: lw.fit(SIZES, SECONDS, "quadratic").plot_landscape(),
    "narrow valley": lambda: lw.fit(X + 1e6, Y / 1e3 + 12_345).plot_landscape(),
    "hostile names": lambda: lw.fit({HOSTILE: X, LONG: Y}).plot(errors="squares"),
    "constant": lambda: lw.fit(X, np.full(20, 3.0)).plot(),
    "no x": lambda: lw.fit(X, Y, "poly0").plot(),
    "no residuals": lambda: lw.fit([1, 2], [3, 5]).plot(),
    "huge": lambda: lw.fit(X * 1e300, Y * 1e305).plot(),
    "tiny and far": lambda: lw.fit(X + 1e12, Y * 1e-200).plot(),
    "categories": lambda: lw.fit({"town": TOWNS, "y": Y}, "y ~ C(town)").plot(),
    "weighted curve": lambda: lw.fit(X, Y, "exponential", sigma=X + 1).plot(),
    "selection": lambda: lw.select(gallery.DAYS, Y).plot(),
    "diverged": lambda: lw.descend(SIZES, SECONDS, learning_rate=1e-4).plot(),
    "one parameter": lambda: lw.descend(X, Y, "y = m*x", learning_rate=0.02).plot(),
    "rates": lambda: lw.descend(gallery.YEARS, Y).plot_rates(),
    "verdict": lambda: timed(1, HOSTILE + LONG, overhead=1e-6).plot(),
    "series": lambda: figure([timed(k % 3, f"{LONG}{k}") for k in range(7)]),
}


@pytest.mark.parametrize("name", FIGURES)
def test_the_figure_can_be_read(name):
    assert faults(FIGURES[name]()) == []


def test_the_check_finds_overlap_and_clipping():
    bad = Figure()
    for x, text in ((0.5, "one"), (0.51, "two"), (0.99, "three")):
        bad.text(x, 0.5, text)
    assert faults(bad) == ["'three' is clipped", "'one' touches 'two'"]
