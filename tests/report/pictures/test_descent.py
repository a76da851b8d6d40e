import base64
import io
import re

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageSequence

import leastwise as lw
from leastwise.report.export import figure
from leastwise.report.pictures.descent import judged_rate, three_rates
from leastwise.report.pictures.style import RED
from tests.report.gallery import SECONDS, SIZES, X, Y, line


def test_loss_and_path_are_those_of_the_textbook_loop():
    m, b, path, loss = 0.0, 0.0, [], []
    for _ in range(21):
        miss = m * X + b - Y
        path.append([m, b])
        loss.append(np.mean(miss**2))
        m, b = m - 0.02 * np.mean(miss * X), b - 0.02 * np.mean(miss)
    losses, contours = lw.descend(X, Y, learning_rate=0.01, epochs=20).plot().axes
    assert losses.lines[0].get_ydata() == pytest.approx(loss)
    assert contours.lines[1].get_xydata() == pytest.approx(np.array(path))


def test_the_three_rates_are_too_small_right_and_too_large():
    runs = three_rates(lw.descend(X, Y))
    assert [run.status for run in runs] == ["too slow", "converged", "diverged"]
    assert list(map(judged_rate, runs)) == ["too small", "right", "too large"]


def test_no_rate_is_called_right_where_none_converges():
    runs = three_rates(lw.descend(SIZES, SECONDS))
    assert judged_rate(runs[1]) == "near the limit, yet slow"


def test_runs_on_other_data_cannot_share_contours():
    with pytest.raises(lw.LeastwiseError, match="same data"):
        figure([lw.descend(X, Y), lw.descend(X, -Y)])


def curves(gif):
    """Return the mean row of the moving curve in each frame, at two places along x."""
    found = []
    with Image.open(io.BytesIO(gif)) as image:
        for frame in ImageSequence.Iterator(image):
            pixels = np.asarray(frame.convert("RGB"), int)[:, [85, 300]]
            red = np.abs(pixels - ImageColor.getrgb(RED)).sum(axis=2) < 120
            found.append([np.flatnonzero(column).mean() for column in red.T])
    return np.array(found)


def test_a_descent_of_one_step_settles_over_thirty_distinct_frames(tmp_path):
    run = lw.descend(X, Y)
    assert run.epochs == 1
    run.animate(tmp_path / "run.gif")
    heights = curves((tmp_path / "run.gif").read_bytes())[:, 1]
    assert len(set(heights)) >= 30
    assert (np.diff(heights) < 0).all()


@pytest.mark.parametrize(("parameter", "turns"), [("m", True), ("b", False)])
def test_the_slope_turns_the_line_and_the_intercept_lifts_it(parameter, turns):
    left, right = np.ptp(curves(line().animate(parameter=parameter, frames=6).gif), 0)
    assert right > 50
    assert left < right / 4 if turns else left == pytest.approx(right, abs=2)


def test_an_animation_shows_itself_in_a_notebook():
    animation = lw.descend(X, Y, learning_rate=1e9).animate(frames=3)
    (payload,) = re.findall(
        r'src="data:image/gif;base64,(.*?)"', animation._repr_html_()
    )
    with Image.open(io.BytesIO(base64.b64decode(payload))) as image:
        assert image.n_frames == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"path": "run.mp4"}, "must end in .gif"),
        ({"frames": 10**6}, "from 2 to 400"),
        ({"parameter": "k"}, "Choose from m, b"),
    ],
)
def test_a_wrong_animation_is_refused(options, message):
    with pytest.raises(lw.LeastwiseError, match=message):
        line().animate(**options)
