"""Draws the pictures in docs/images again: python docs/make_pictures.py

The timings in bubble_sort.json were recorded by
leastwise measure examples/algorithms.py:bubble_sort --input random --save FILE
"""

import io
from pathlib import Path

import numpy as np
from PIL import Image

import leastwise as lw

IMAGES = Path(__file__).parent / "images"


def write(figure, name):
    """Write a PNG with a palette, which is a third of the size and looks the same."""
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=110)
    image = Image.open(buffer).convert("RGB").quantize(255, Image.Quantize.MEDIANCUT)
    image.save(IMAGES / name, optimize=True)


def main():
    random = np.random.default_rng(3)
    hours = np.linspace(0.5, 9.5, 12).round(1)
    table = {"hours": hours, "score": 20 + 6 * hours + random.normal(0, 6, 12)}
    fit, run = lw.fit(table), lw.descend(table, learning_rate=0.025, epochs=1000)
    write(lw.classify(lw.load(IMAGES / "bubble_sort.json")).plot(), "verdict.png")
    write(fit.plot(errors="squares"), "fit.png")
    write(fit.plot_landscape(), "landscape.png")
    write(run.plot_rates(), "rates.png")
    run.animate(IMAGES / "descent.gif")


if __name__ == "__main__":
    main()
