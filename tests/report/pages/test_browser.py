"""Reports in headless Chromium."""

import os
import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import leastwise as lw
from leastwise.report.export import write_report
from tests.report.gallery import COLUMNS, HOSTILE, LONG, X, Y, line, timed

OFFLINE = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
PATIENCE_MS = 180_000


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        reason = "Chromium is not on PATH; on Debian, install the package chromium"
        if os.environ.get("LEASTWISE_REQUIRE_ALL"):
            pytest.fail(reason)
        pytest.skip(reason)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=OFFLINE.split(), timeout=PATIENCE_MS
        )


@pytest.fixture
def visit(browser, tmp_path):
    """Open a result's report; afterwards, require that nothing went wrong in it."""
    context, troubles = browser.new_context(offline=True), []
    context.set_default_timeout(PATIENCE_MS)
    page, path = context.new_page(), tmp_path / "report.html"
    for event in ("console", "pageerror"):
        page.on(event, lambda trouble: troubles.append(str(trouble)))
    page.on("request", lambda r: r.url == path.as_uri() or troubles.append(r.url))

    def opened(result):
        write_report(result, path)
        assert path.stat().st_size < 1_000_000
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert [trouble for trouble in troubles if not trouble.startswith("data:")] == []


def error(page):
    return float(page.inner_text("#error"))


def params(page):
    return [float(box.input_value()) for box in page.locator("[type=number]").all()]


def test_the_keyboard_raises_the_error_and_returns_to_the_best_fit(visit):
    page = visit(line())
    least = np.mean((Y - np.polyval(np.polyfit(X, Y, 1), X)) ** 2)
    curve = page.get_attribute("#moving", "d")
    assert error(page) == pytest.approx(least, rel=1e-5)
    for key in ("Tab", "ArrowRight"):
        page.keyboard.press(key)
    assert error(page) > least * 1.0001
    assert page.get_attribute("#moving", "d") != curve
    for key in ("Tab", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert error(page) == pytest.approx(least, rel=1e-5)
    assert page.get_attribute("#moving", "d") == curve


def test_a_typed_line_passes_through_the_points_that_lie_on_it(visit):
    page = visit(lw.fit([1, 2, 3, 4], [3, 9, 4, 9]))
    for box, value in zip(page.locator("[type=number]").all(), "21", strict=True):
        box.fill(value)
    assert error(page) == (4**2 + 3**2) / 4
    curve = page.locator("#moving").evaluate(
        """path => [0, path.getTotalLength()].map(length => {
            const point = path.getPointAtLength(length);
            const end = point.matrixTransform(path.getScreenCTM());
            return [end.x, end.y];
        })"""
    )
    dots = page.locator(".live g[clip-path] > use")
    for end, dot in zip(curve, (dots.nth(0), dots.nth(3)), strict=True):
        box = dot.bounding_box()
        centre = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        assert end == pytest.approx(centre, abs=1)


MANY = np.random.default_rng(2).uniform(0, 10, 30_000)
BENT = np.exp(MANY / 4) + np.sin(MANY)
WAVE = "y = a*log(x + 1)^2 + sin(k*x)/abs(x - 20)"
CASES = {
    "weighted": (
        lambda: lw.fit(X, Y, "quadratic", weights=X),
        lambda p: np.average((Y - np.polyval(p, X)) ** 2, weights=X),
    ),
    "several": (
        lambda: lw.fit(COLUMNS, Y),
        lambda p: np.mean((Y - p[0] - COLUMNS @ p[1:]) ** 2),
    ),
    "nonlinear": (
        lambda: lw.fit(X, Y, WAVE, start={"k": 1}, sigma=X + 1),
        lambda p: np.average(
            (Y - p[0] * np.log(X + 1) ** 2 - np.sin(p[1] * X) / (20 - X)) ** 2,
            weights=(X + 1) ** -2,
        ),
    ),
    "huber": (
        lambda: lw.fit(X, Y, loss="huber"),
        lambda p: np.mean((Y - np.polyval(p, X)) ** 2),
    ),
    "sampled": (
        lambda: lw.fit(MANY, BENT, "exponential"),
        lambda p: np.mean((BENT - p[0] * np.exp(p[1] * MANY)) ** 2),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_error_shown_is_that_of_all_the_rows(visit, case):
    make, expected = CASES[case]
    page = visit(make())
    least = error(page)
    page.fill("#slider0", "40")
    page.fill("#slider1", "-25")
    sampled = case == "sampled"
    assert error(page) > least
    assert error(page) == pytest.approx(
        expected(params(page)), 0.02 if sampled else 1e-3
    )
    assert ("estimated from 5,000" in page.inner_text("main")) == sampled


@pytest.mark.parametrize(
    "make",
    [lambda: lw.fit({HOSTILE: X, LONG: Y}), lambda: timed(2, HOSTILE)],
    ids=["fit", "verdict"],
)
def test_names_stay_text_and_the_page_fits_a_phone_in_the_dark(visit, make):
    page = visit(make())
    page.set_viewport_size({"width": 340, "height": 640})
    page.emulate_media(color_scheme="dark")
    assert "onerror=alert(1)" in page.inner_text("main")
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    paper, inks = page.evaluate(
        """[getComputedStyle(document.body).backgroundColor,
            [...document.querySelectorAll("svg text")].map(
                text => getComputedStyle(text).fill)]"""
    )
    assert max(map(int, re.findall(r"\d+", paper))) < 50
    assert min(map(int, re.findall(r"\d+", " ".join(inks)))) > 150


def test_boxes_read_numbers_as_people_write_them(visit):
    page = visit(lw.fit(X, 1e-4 * Y))
    box = page.locator("[type=number]").first
    start = float(box.input_value())
    box.press("ArrowUp")
    assert 0 < float(box.input_value()) - start < 0.1 * abs(start)
    box.fill("")
    box.press_sequentially("9,5")
    assert box.input_value() == "9.5"
    paste = """(box, text) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text", text);
        box.dispatchEvent(new ClipboardEvent("paste", {clipboardData, cancelable:
        true}));
    }"""
    pasted = {"−343.3": -343.3, "1.234,5": 1234.5, "2.5×10⁻⁷": 2.5e-7, "1,234": 2.5e-7}
    for text, value in pasted.items():
        box.evaluate(paste, text)
        assert float(box.input_value()) == value


def test_a_phone_keeps_the_chart_in_view_and_every_number_whole(visit):
    page = visit(lw.fit(X, Y, "poly8"))
    page.set_viewport_size({"width": 360, "height": 640})
    page.locator("[type=range]").last.focus()
    boxes = [
        page.locator(s).last.bounding_box()
        for s in (".live svg", "#error", "[type=range]")
    ]
    assert all(0 <= box["y"] <= 640 - box["height"] for box in boxes)
    assert boxes[1]["y"] + boxes[1]["height"] <= boxes[2]["y"]
    cells = [cell.bounding_box() for cell in page.locator("td").all()]
    assert max(cell["x"] + cell["width"] for cell in cells) <= 360


def test_right_to_left_names_keep_the_equation_in_order(visit):
    page = visit(lw.fit({"גובה": X, "משקל": Y}))
    weight, height = (name.bounding_box()["x"] for name in page.locator("h1 bdi").all())
    assert weight < height


def test_sliders_move_a_curve_for_each_level(visit):
    table = {"x": X + 1, "y": Y, "g": np.arange(len(X)) % 2}
    page = visit(lw.fit(table, "y = a[g]*x^k"))
    page.locator("[type=number]").nth(1).fill("7")
    first, second, k = params(page)
    fitted = np.where(table["g"], second, first) * table["x"] ** k
    assert error(page) == pytest.approx(np.mean((Y - fitted) ** 2), rel=1e-3)


def test_the_sliders_chart_holds_a_curve_that_outruns_its_own_rows(visit):
    x, group = np.array([1, 2, 3, 1, 3, 5, 7, 9]), [*"aaabbbbb"]
    y = x + np.where(np.array(group) == "a", 8, 0) + 0.1 * np.sin(x)
    page = visit(lw.fit({"x": x, "g": group, "y": y}, "y ~ x + g"))
    assert page.locator("#moving").evaluate("path => path.getBBox().y") >= 0
