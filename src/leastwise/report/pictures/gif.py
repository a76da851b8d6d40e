"""Frames as an animated GIF."""

import base64
import io
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

import numpy as np
from PIL import Image

from leastwise.report.export import checked_ending
from leastwise.storage import PathLike, write_atomically

_FRAME_MS, _PAUSE_MS = 80, 1200


@dataclass(frozen=True, repr=False)
class Animation:
    """An animated GIF, which plays when it is the value of a notebook's cell."""

    gif: bytes
    description: str

    def save(self, path: PathLike) -> None:
        """Write it to a .gif file."""
        checked_ending(path, "animation")
        write_atomically(path, self.gif)

    def __repr__(self) -> str:
        return f"Animation({self.description!r}, {len(self.gif):,} bytes)"

    def _repr_html_(self) -> str:
        source = f"data:image/gif;base64,{base64.b64encode(self.gif).decode()}"
        return f'<img src="{source}" alt="{escape(self.description)}">'


def encoded(
    images: Iterable[Image.Image], description: str, path: PathLike | None
) -> Animation:
    """Return the frames as an animation, and write it if there is a path."""
    frames: list[Image.Image] = []
    for image in images:
        # With one palette for all frames, the file holds only what changes.
        palette = (
            frames[0] if frames else image.quantize(255, Image.Quantize.MAXCOVERAGE)
        )
        if frames and image.size != palette.size:
            image = image.resize(palette.size)
        frames.append(image.quantize(palette=palette, dither=Image.Dither.NONE))
    # Pillow matches colours only roughly, which would leave the paper off-white.
    colours, paper = (
        frames[0].getpalette() or [],
        3 * np.asarray(frames[0])[0, 0].item(),
    )
    colours[paper : paper + 3] = 255, 255, 255
    for frame in frames:
        frame.putpalette(colours)
    buffer = io.BytesIO()
    frames[0].save(
        buffer,
        "GIF",
        save_all=True,
        append_images=frames[1:],
        duration=[_FRAME_MS] * (len(frames) - 1) + [_PAUSE_MS],
        loop=0,
    )
    animation = Animation(buffer.getvalue(), description)
    if path is not None:
        animation.save(path)
    return animation
