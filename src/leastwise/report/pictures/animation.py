"""Moving pictures: a descent settling, and a parameter swept through its range."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from leastwise.errors import LeastwiseError
from leastwise.inference.result import Fit
from leastwise.report.export import checked_ending
from leastwise.report.pictures.bowl import Bowl, bowl_of, plane_of, weightiest
from leastwise.report.pictures.descent import (
    FOLLOWED,
    draw_ground,
    followed,
    some_epochs,
)
from leastwise.report.pictures.gif import Animation, encoded
from leastwise.report.pictures.landscape import ERROR, draw_slice
from leastwise.report.pictures.lettering import (
    digits_to_tell,
    number,
    shortened,
    typeset,
)
from leastwise.report.pictures.picture import titled_figure
from leastwise.report.pictures.scene import Scene, scene_of
from leastwise.report.pictures.style import FAINT, MUTED, PAPER, RED, styled
from leastwise.solve.jit import Array
from leastwise.storage import PathLike
lazy from leastwise.fitting.descent import Descent

FRAMES, MOST_FRAMES = 48, 400
MOST_SWEPT = 3
#: Moves the artists of the right-hand panel to a frame, and returns its first words.
Advance = Callable[[int], str]


def animate_descent(
    run: Descent,
    path: PathLike | None = None,
    *,
    pair: Sequence[str] | None = None,
    frames: int = FRAMES,
) -> Animation:
    """Show the curve settling onto the points, beside the path that it takes."""
    _check(path, frames)
    bowl = bowl_of(run.exact)
    plane, times = plane_of(bowl, pair or weightiest(bowl)), _times(run, bowl, frames)
    whole = times.astype(int)
    ahead = np.minimum(whole + 1, run.epochs)
    shares = (times - whole)[:, None]
    params = (1 - shares) * run.path[whole] + shares * run.path[ahead]
    errors = bowl.least + np.square((params - bowl.best) @ bowl.root.T).sum(axis=1)
    scene = scene_of(run.exact)
    scene = scene.holding(scene.best, scene.values_at(params[0]))
    title = f"Gradient descent on {typeset(run.exact.model.text)}"

    def beside(ax: Any) -> tuple[list[Any], Advance]:
        coordinates = draw_ground(ax, run, bowl, plane)
        (trail,) = ax.plot([], [], ".-", color=RED, lw=1, ms=4)
        (head,) = ax.plot([], [], "o", color=RED, mec=PAPER, ms=8)

        def advance(frame: int) -> str:
            passed = run.path[some_epochs(whole[frame] + 1)]
            x, y = coordinates(np.vstack([passed, params[frame]]))
            trail.set_data(x, y)
            head.set_data(x[-1:], y[-1:])
            epoch = number(times[frame], len(str(whole[frame])) + 2)
            ending = f": {run.status}" if frame == frames - 1 else ""
            return f"epoch {epoch} of {run.epochs:,}{ending}"

        return [trail, head], advance

    return encoded(_frames(title, scene, params, errors, beside), title, path)


def _times(run: Descent, bowl: Bowl, frames: int) -> Array:
    """Return the epoch of each frame, so that the motion is even.

    Where there are fewer epochs than frames, a frame shows a part of one step.
    """
    epochs = some_epochs(followed(run))
    if len(epochs) < 2:
        return np.zeros(frames)
    with np.errstate(all="ignore"):
        lengths = np.abs(np.diff(run.path[epochs], axis=0) @ bowl.root.T).sum(axis=1)
        travelled = np.nan_to_num(np.cumsum([0, *lengths]) / lengths.sum())
    progress = travelled + np.log1p(epochs) / np.log1p(epochs[-1])
    end = progress[-1]
    if len(epochs) == 2 and run.loss[1] > FOLLOWED * run.loss[0] > 0:
        # Nearly all of a wild first step lies outside the picture.
        end *= min(4 * np.sqrt(run.loss[0] / run.loss[1]), 1)
    times = np.interp(np.linspace(0, end, frames), progress, epochs)
    apart = np.minimum(np.diff(times, prepend=-np.inf), np.diff(times, append=np.inf))
    return np.asarray(np.where(apart > 1, times.round(), times))


def animate_sweep(
    fit: Fit,
    path: PathLike | None = None,
    *,
    parameter: str | None = None,
    frames: int = FRAMES,
    data: Any = None,
) -> Animation:
    """Swing one parameter to either side of its best; by default, each in turn."""
    _check(path, frames)
    scene = scene_of(fit, data)
    bowl = bowl_of(fit, scene.points)
    names = bowl.names[:MOST_SWEPT] if parameter is None else [parameter]
    places = list(map(bowl.place, names))
    images = (i for at in places for i in _sweep(scene, bowl, at, frames, data))
    return encoded(images, f"The effect of {', '.join(names)} on the fit", path)


def _sweep(
    scene: Scene, bowl: Bowl, place: int, frames: int, data: Any
) -> Iterator[Image.Image]:
    fit, name, span = scene.fit, bowl.names[place], bowl.spans[place]
    params = np.tile(bowl.best, (frames, 1))
    # The offset keeps the way back from repeating the frames of the way out.
    phases = np.append((np.arange(frames - 1) + 0.125) / (frames - 1), 0)
    params[:, place] += span * np.sin(2 * np.pi * phases)
    values = params[:, place]
    errors = np.array([_error(fit, name, value, data) for value in values])
    digits = max(digits_to_tell(bowl.best[place], span / 100), 3)

    def beside(ax: Any) -> tuple[list[Any], Advance]:
        order, least = np.argsort(values), (bowl.best[place], bowl.least)
        x, y = draw_slice(ax, name, values[order], errors[order], least)
        (head,) = ax.plot([], [], "o", color=RED, mec=PAPER, ms=9)

        def advance(frame: int) -> str:
            head.set_data([x(values[frame])], [y(errors[frame])])
            return f"{shortened(name, 24)} = {number(values[frame], digits)}"

        return [head], advance

    if fit.model.terms is not None:
        ends = params[[values.argmin(), values.argmax()]]
        scene = scene.holding(*map(scene.values_at, ends))
    title = f"What {shortened(name, 24)} does in {typeset(fit.model.text)}"
    return _frames(title, scene, params, errors, beside)


def _error(fit: Fit, name: str, value: float, data: Any) -> float:
    try:
        return fit.mse_at({name: value}, data)
    except LeastwiseError:
        # The rows have been checked, so the model is undefined at this value.
        return np.nan


def _frames(
    title: str,
    scene: Scene,
    params: Array,
    errors: Array,
    beside: Callable[[Any], tuple[list[Any], Advance]],
) -> Iterator[Image.Image]:
    """Draw all that stands still once, then for each frame only what moves."""
    with styled():
        figure = titled_figure(title, "…", 8.6, 3.7)
        figure.set_dpi(90)
        canvas: Any = FigureCanvasAgg(figure)
        left, right = figure.subplots(1, 2)
        scene.draw_still(left)
        if not scene.several:
            scene.draw_moving(left).set(color=FAINT, ls="--", lw=1)
        curve = scene.draw_moving(left)
        moving, advance = beside(right)
        words = figure.texts[-1]
        reading = figure.text(0.56, words.get_position()[1], "", va="top", color=MUTED)
        moving += [curve, words, reading]
        for artist in moving:
            artist.set(animated=True, in_layout=False)
        canvas.draw()
        still = canvas.copy_from_bbox(figure.bbox)
    for frame, (at, error) in enumerate(zip(params, errors, strict=True)):
        with styled():
            canvas.restore_region(still)
            curve.set_data(*scene.vertices(scene.values_at(at)))
            words.set_text(advance(frame))
            reading.set_text(f"{ERROR} {number(error, 4)}")
            for artist in moving:
                figure.draw_artist(artist)
        yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _check(path: PathLike | None, frames: int) -> None:
    if path is not None:
        checked_ending(path, "animation")
    if not isinstance(frames, int) or not 2 <= frames <= MOST_FRAMES:
        raise LeastwiseError(
            f"frames must be a whole number from 2 to {MOST_FRAMES}, not {frames!r}."
        )
