"""The one look that every picture shares, and the figure that keeps it."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import LogFormatter

PAPER, GRID, FAINT, MUTED, INK = "#ffffff", "#e6e9ed", "#aab2bb", "#59636e", "#1f2933"
#: From the palette of Okabe and Ito, which stays distinct in colour blindness.
BLUE, RED, GREEN, PINK, AMBER, SKY = COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
)
#: Shape and dashes repeat what colour says, for print and for eyes that need it.
MARKERS = ("o", "s", "^", "D", "v", "P")
DASHES: tuple[Any, ...] = ("-", "--", "-.", ":") * 2
SMALL, NORMAL, LARGE = 9, 10, 13
DPI = 150

#: Tried, where installed, for the letters that Matplotlib's own font lacks.
_WIDER_FONTS = (
    "Noto Sans CJK JP",
    "Hiragino Sans",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Nirmala UI",
    "Arial Unicode MS",
    "Droid Sans Fallback",
)
# Matplotlib's settings are global, so threads take turns with them.
_TURN = threading.RLock()


@cache
def _settings() -> dict[Any, Any]:
    installed = {font.name for font in fontManager.ttflist}
    looks = ("axes.", "figure.", "font.", "grid.", "image.", "legend.", "lines.")
    looks_too = ("patch.", "savefig.", "text.", "xtick.", "ytick.")
    defaults = mpl.rcParamsDefault.items()
    return {k: v for k, v in defaults if k.startswith(looks + looks_too)} | {
        "font.family": ["DejaVu Sans", *(f for f in _WIDER_FONTS if f in installed)],
        "font.size": NORMAL,
        "text.color": INK,
        # Otherwise two dollar signs in a column's name would start a formula.
        "text.parse_math": False,
        "axes.axisbelow": True,
        "axes.edgecolor": FAINT,
        "axes.grid": True,
        "axes.labelcolor": INK,
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlelocation": "left",
        "axes.titlesize": NORMAL,
        "grid.color": GRID,
        "lines.linewidth": 1.8,
        "xtick.color": FAINT,
        "xtick.labelcolor": MUTED,
        "xtick.labelsize": SMALL,
        "ytick.color": FAINT,
        "ytick.labelcolor": MUTED,
        "ytick.labelsize": SMALL,
        "savefig.dpi": DPI,
        "pdf.fonttype": 42,
        "svg.fonttype": "none",
        "svg.hashsalt": "leastwise",
        "svg.image_inline": True,
    }


@contextmanager
def styled() -> Iterator[None]:
    """Apply the look to whatever is made or drawn inside, and to nothing else."""
    with _TURN, mpl.rc_context(_settings()), warnings.catch_warnings():
        # The box that stands for such a letter says as much, and SVG keeps the letter.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        warnings.filterwarnings("ignore", "Matplotlib currently does not support")
        yield


class StyledFigure(Figure):
    """A figure that keeps the look when drawn later, and shows itself in a notebook."""

    def draw(self, renderer: Any) -> None:
        with styled():
            # A log scale that the user has set writes its ticks as mathematics.
            for axis in (axis for ax in self.axes for axis in (ax.xaxis, ax.yaxis)):
                if isinstance(axis.get_major_formatter(), LogFormatter):
                    for tick in (*axis.get_major_ticks(20), *axis.get_minor_ticks(20)):
                        tick.label1.set_parse_math(True)
            super().draw(renderer)

    def savefig(self, *args: Any, **options: Any) -> None:
        with styled():
            super().savefig(*args, **options)

    def encoded(self, kind: str, **options: Any) -> bytes:
        """Return the content of a "png", "svg" or "pdf" file, the same on every run."""
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
        buffer = io.BytesIO()
        self.savefig(buffer, format=kind, metadata=undated.get(kind), **options)
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        return self.encoded("png", dpi=100)
