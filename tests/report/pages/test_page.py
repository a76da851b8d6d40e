import re
from html import unescape

import numpy as np
import pytest

import leastwise as lw
from leastwise.growth.classify import try_classify
from leastwise.report.export import write_report
from leastwise.report.pages.page import Page, html_of
from leastwise.report.pictures.picture import Panel
from leastwise.report.summary import Listing
from tests.report.gallery import X, Y, timed

SHORT = lw.Measurements((1, 2), ((1.0,), (2.0,)), name="short")
REPORTS = {
    "fit": (
        lambda: lw.fit([0, 1, 2, 3], [1, 3, 5, 8]),
        "The best fit is y = 2.3·x + 0.8.",
        "std. error",
    ),
    "selection": (
        lambda: lw.select(X, X**2, ["line", "quadratic"]),
        "The best model by BIC is quadratic",
        "The ranking",
    ),
    "descent": (
        lambda: lw.descend(X, Y, learning_rate=1),
        "Gradient descent diverged",
        "largest stable",
    ),
    "verdict": (
        lambda: timed(2, "pairs"),
        "The time of pairs grows as O(n²).",
        "How it was measured",
    ),
    "series": (
        lambda: [timed(1, "scan"), try_classify(SHORT)],
        "scan is O(n) and short is undecided.",
        "short was not judged",
    ),
    "comparison": (
        lambda: lw.compare(timed(1, "scan"), timed(2, "scan")),
        "The class has worsened",
        "WORSE",
    ),
}


@pytest.mark.parametrize("kind", REPORTS)
def test_the_answer_comes_first_and_nothing_is_fetched(tmp_path, kind):
    make, answer, later = REPORTS[kind]
    write_report(make(), tmp_path / "a.html")
    html = (tmp_path / "a.html").read_text(encoding="utf-8")
    body = html.partition("<body>")[2]
    assert unescape(re.sub("<.*?>", "", body)).strip().startswith(answer)
    assert body.index("<h1>") < body.index("<svg") < body.index("<table")
    assert later in body
    targets = re.findall(r'(?:href="|src="|url\()([^")]*)', html)
    assert all(target.startswith(("#", "data:")) for target in targets)
    ids = re.findall(r' id="([^"]*)"', html)
    assert len(ids) == len(set(ids))
    assert {target[1:] for target in targets if target[0] == "#"} <= set(ids)


def test_a_page_stays_under_a_megabyte_and_says_what_it_left_out():
    noise = np.random.default_rng(0).random((250, 250, 3))
    heavy = Panel(lambda ax: ax.imshow(noise, interpolation="none"), "noise")
    table = Listing("rows", [["<" * 500, "1"]] * 5_000)
    html = html_of(Page("Yes.", [], [heavy] * 4, [table], ["&" * 5_000] * 500, []))
    assert len(html.encode()) < 1_000_000
    assert re.search(r"holds [1-3] of the 4 pictures", html)
    assert "first 200 of 4999 rows" in html


def test_a_fit_too_large_for_its_squares_has_a_report_without_sliders(tmp_path):
    write_report(lw.fit(X, Y * 1e200), tmp_path / "a.html")
    assert "There are no sliders" in (tmp_path / "a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["time", "Time (s)"])
def test_a_series_named_for_its_cost_is_not_the_time_of_time(tmp_path, name):
    write_report(timed(2, name), tmp_path / "a.html")
    html = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "<h1>The time grows as O(n²).</h1>" in html
