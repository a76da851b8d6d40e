"""Times many kinds of curve beside `curve_fit`, by group and alone.

    python -m benchmarks.curves [PART OF A NAME ...]

Each figure is how many times faster leastwise is. `curve_fit` always starts 5% from
the true parameters. Its loop is timed on a tenth of the groups, and scaled.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit

import leastwise as lw
from benchmarks.minima import Design
from benchmarks.speed import Race, run
from leastwise.solve.jit import compiler

GROUPS, LOOPED = 10_000, 1_000
PEAK = {"a": (2, 5), "m": (3, 7), "s": (0.5, 1.5), "c": (0, 1)}
RISE = {"a": (2, 9), "k": (0.7, 3), "m": (3, 7), "c": (-3, 3)}
WAVE = {"a": (1, 3), "w": (1, 6), "p": (-3, 3)}
TWO = {"a": (2, 5), "m": (2, 4), "s": (0.4, 0.8), "b": (2, 5), "n": (6, 8)}
CURVES = {
    "decay": ("a*exp(-k*x) + c", {"a": (3, 9), "k": (0.3, 1.5), "c": (0, 3)}),
    "saturation": ("a*x/(k + x)", {"a": (3, 9), "k": (0.5, 4)}),
    "power": ("a*x^k + c", {"a": (1, 3), "k": (0.4, 0.8), "c": (1, 3)}),
    "Gaussian": ("a*exp(-(x - m)^2/(2*s^2)) + c", PEAK),
    "Lorentzian": ("a/(1 + ((x - m)/s)^2) + c", PEAK),
    "logistic": ("a/(1 + exp(-k*(x - m))) + c", RISE),
    "Gompertz": ("a*exp(-exp(-k*(x - m))) + c", RISE),
    "stretched decay": (
        "a*exp(-(x/t)^h)",
        {"a": (3, 9), "t": (2, 5), "h": (0.6, 1.8)},
    ),
    "two decays": (
        "a*exp(-k*x) + b*exp(-j*x)",
        {"a": (9, 15), "k": (1, 2), "b": (5, 9), "j": (0.05, 0.2)},
    ),
    "two peaks": (
        "a*exp(-((x - m)/s)^2) + b*exp(-((x - n)/t)^2)",
        TWO | {"t": (0.4, 0.8)},
    ),
    "wave": ("a*sin(w*x + p) + c", WAVE | {"c": (0, 1)}),
    "damped wave": ("a*exp(-k*x)*sin(w*x + p)", WAVE | {"k": (0.1, 0.4)}),
    "hinge": ("a + b*max(x - k, 0)", {"a": (1, 3), "b": (0.5, 2), "k": (3, 7)}),
    "plateau": ("min(a + b*x, c)", {"a": (0, 1), "b": (0.8, 1.2), "c": (4, 7)}),
}


def design_of(name, rows):
    curve, ranges = CURVES[name]
    return Design(curve, np.linspace(0.1, 10, rows), 0.1, ranges)


def ratio(ours, peer):
    times = run(Race(ours, {"peer": peer}))
    return times["peer"] / times["leastwise"]


def by_group(design):
    """Return the ratio, and the share of groups that end no higher than the peer's."""
    x, function, rng = design.x, design.function(), np.random.default_rng(7)
    truth = rng.uniform(
        *np.array([*design.ranges.values()]).T, (GROUPS, len(design.ranges))
    )
    Y = rng.normal(function(x, *truth.T[..., None]), design.noise)
    groups = np.arange(GROUPS).repeat(len(x))
    table = {"x": np.tile(x, GROUPS), "y": Y.ravel(), "g": groups}

    def ours():
        return lw.fit(table, f"y = {design.curve}", by="g")

    def loop():
        pairs = zip(Y[:LOOPED], 1.05 * truth, strict=False)
        return [curve_fit(function, x, y, start)[0] for y, start in pairs]

    least = np.mean((Y[:LOOPED] - function(x, *np.array(loop()).T[..., None])) ** 2, 1)
    is_reached = np.asarray(ours()["mse"])[:LOOPED] <= least * (1 + 1e-6)
    return ratio(ours, loop) * GROUPS / LOOPED, is_reached.mean()


def alone(design):
    """Yield the ratios for ten sets of data, fitted in turn."""
    x, function, equation = design.x, design.function(), f"y = {design.curve}"
    draws = [(1.05 * np.array(p), y) for p, y in map(design.draw, range(10))]
    starts = [dict(zip(design.ranges, p.tolist(), strict=True)) for p, _ in draws]
    cases = [(y, start) for (_, y), start in zip(draws, starts, strict=True)]
    frames = [(pd.DataFrame({"x": x, "y": y}), start) for y, start in cases]

    def peer():
        return [curve_fit(function, x, y, p) for p, y in draws]

    def peer_on_frames():
        return [
            curve_fit(function, f["x"].to_numpy(), f["y"].to_numpy(), [*s.values()])
            for f, s in frames
        ]

    yield ratio(
        lambda: [lw.fit(x, y, equation, start=s).params for y, s in cases], peer
    )
    yield ratio(
        lambda: [lw.fit(x, y, equation, start=s).stderr for y, s in cases], peer
    )
    yield ratio(lambda: [lw.fit(x, y, equation).params for y, _ in cases], peer)
    yield ratio(
        lambda: [lw.fit(f, equation, start=s).params for f, s in frames], peer_on_frames
    )


def main(wanted):
    compiler.on = compiler.waits = True
    warnings.simplefilter("ignore")
    print(
        "| curve | by group | at the minimum | alone, that start | reading `stderr` "
        "| no start | that start, from pandas |"
    )
    print("| --- " * 7 + "|")
    for name in CURVES:
        if not wanted or any(part in name for part in wanted):
            faster, share = by_group(design_of(name, 50))
            cells = [f"{each:.1f}" for each in alone(design_of(name, 100))]
            cells = [name, f"{faster:.0f}", f"{share:.1%}", *cells]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
