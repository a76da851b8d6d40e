import os
import subprocess
import sys
from pathlib import Path

import numpy as np


def write(name, lines):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return name


def run(*arguments, env=(), stdout=subprocess.PIPE, **options):
    return subprocess.run(
        [sys.executable, "-m", "leastwise", *arguments],
        env={**os.environ, **dict(env)},
        stdout=stdout,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        **options,
    )


def comments(fit):
    return "\n".join(map(str, [*fit.notes, *fit.remarks]))


def lines_by_label(slopes):
    """Rows of label, x and y: six to a label, scattered evenly about its line."""
    scatter = [0.1, -0.1, 0, 0, -0.1, 0.1]
    return [
        f"{label},{x},{slope * x + 1 + error:.1f}"
        for label, slope in slopes.items()
        for x, error in enumerate(scatter, 1)
    ]


def sales(count, seed):
    rng = np.random.default_rng(seed)
    units = rng.integers(1, 100, count)
    return units, 2 * units + 500 + rng.integers(-9, 10, count)
