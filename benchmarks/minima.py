"""Counts how often a nonlinear fit with no start reaches the lowest minimum.

    python -m benchmarks.minima [--by] [--seeds FIRST STOP] [PART OF A NAME ...]

Each seed draws new parameters and noise. The minimum to reach is that of `curve_fit`
started at the true parameters, and a fit misses if it ends 0.01 residual variances
above it. Data for which `curve_fit` finds no determined minimum are left out.
"""

import argparse
import time
import warnings
from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.optimize import curve_fit

import leastwise as lw


class Design(NamedTuple):
    """An equation, with the range from which each parameter is drawn."""

    curve: str
    x: np.ndarray
    noise: float
    ranges: dict

    def function(self):
        names = ", ".join(self.ranges)
        known = vars(np) | {"min": np.minimum, "max": np.maximum}
        return eval(f"lambda x, {names}: {self.curve.replace('^', '**')}", known)

    def draw(self, seed):
        rng = np.random.default_rng(seed)
        truth = [rng.uniform(*ends) for ends in self.ranges.values()]
        return truth, rng.normal(self.function()(self.x, *truth), self.noise)


def peaks(count, term, rows=600, **baseline):
    ends = {"a": (1, 5), "m": (10, 90), "s": (1.5, 6)}
    terms = [term.replace("#", str(k)) for k in range(count)]
    ranges = {f"{name}{k}": own for k in range(count) for name, own in ends.items()}
    if "sqrt" in term:
        ranges |= {f"a{k}": (10, 50) for k in range(count)}
    curve = " + ".join(terms + ["c + b*x"] * bool(baseline))
    return Design(curve, np.linspace(0, 100, rows), 0.05, ranges | baseline)


def narrow(baseline, rows, height, width, **ranges):
    """A peak so many noise deviations high and so many rows wide."""
    step = 10 / rows
    peak = {"a": (height, height), "m": (1, 9), "w": (width * step, width * step)}
    curve = f"{baseline} + a*exp(-(x - m)^2/(2*w^2))"
    return Design(curve, np.linspace(0, 10, rows), 1.0, ranges | peak)


GAUSSIAN = "a#*exp(-(x - m#)^2/(2*s#^2))"
BY_AREA = "a#/(s#*sqrt(2*pi))*exp(-(x - m#)^2/(2*s#^2))"
LORENTZIAN = "a#*s#^2/((x - m#)^2 + s#^2)"
CURVED = {"c": (50, 100), "b": (-30, 30), "q": (1, 3)}
FALLING = {"c": (0, 9), "b": (100, 300), "k": (0.2, 0.6)}
TEN = np.linspace(0, 10, 100)
DESIGNS = {
    "decay": Design(
        "a*exp(-k*x) + c", TEN, 0.1, {"a": (1, 9), "k": (0.1, 5), "c": (-3, 3)}
    ),
    "two decays": Design(
        "a*exp(-k*x) + b*exp(-j*x)",
        TEN,
        0.01,
        {"a": (1, 9), "k": (1, 5), "b": (1, 9), "j": (0.05, 0.4)},
    ),
    "logistic": Design(
        "a/(1 + exp(-k*(x - m))) + c",
        TEN,
        0.1,
        {"a": (2, 9), "k": (0.7, 8), "m": (2, 8), "c": (-3, 3)},
    ),
    "dose-response, 12 rows": Design(
        "lo + (hi - lo)/(1 + (e/x)^h)",
        np.geomspace(1e-3, 100, 12),
        3.0,
        {"lo": (0, 9), "hi": (80, 120), "e": (0.03, 3), "h": (0.6, 2)},
    ),
    "absorption, 11 rows": Design(
        "4*ka/(V*(ka - ke))*(exp(-ke*x) - exp(-ka*x))",
        np.array([0, 0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24]),
        0.2,
        {"ka": (0.8, 3), "V": (0.3, 0.6), "ke": (0.05, 0.12)},
    ),
    "damped wave": Design(
        "a*exp(-k*x)*sin(w*x + p) + c",
        TEN,
        0.1,
        {"a": (1, 5), "k": (0.05, 0.5), "w": (1, 20), "p": (-3, 3), "c": (-3, 3)},
    ),
    "quick wave, 8,000 rows": Design(
        "a*sin(w*x + p) + c",
        np.linspace(0, 1, 8000),
        0.3,
        {"a": (1, 2), "w": (100, 20_000), "p": (-3, 3), "c": (-3, 3)},
    ),
    "one peak, 50 rows": Design(
        "a*exp(-(x - m)^2/(2*s^2)) + c",
        np.linspace(0, 10, 50),
        0.1,
        {"a": (2, 5), "m": (1, 9), "s": (0.5, 1.5), "c": (0, 1)},
    ),
    "one peak, 12 uneven rows": Design(
        "a*exp(-(x - m)^2/(2*s^2)) + c",
        np.sort(np.random.default_rng(0).uniform(0, 10, 12)),
        0.03,
        {"a": (1, 5), "m": (1, 9), "s": (1, 2.5), "c": (-1, 1)},
    ),
    "one peak on a slope": peaks(1, GAUSSIAN, 100, c=(-1, 1), b=(-0.1, 0.1)),
    "two peaks on a slope": peaks(2, GAUSSIAN, c=(-1, 1), b=(-0.1, 0.1)),
    "three peaks": peaks(3, GAUSSIAN),
    "three peaks by area": peaks(3, BY_AREA),
    "three Lorentzians on a slope": peaks(3, LORENTZIAN, c=(-1, 1), b=(-0.1, 0.1)),
    "four peaks": peaks(4, GAUSSIAN),
    "narrow peak on a parabola, 2,000 rows": narrow(
        "c + b*x + q*x^2", 2000, 10, 2, **CURVED
    ),
    "faint peak on a parabola, 20,000 rows": narrow(
        "c + b*x + q*x^2", 20_000, 4, 6, **CURVED
    ),
    "narrow dip on a decay, 20,000 rows": narrow(
        "c + b*exp(-k*x)", 20_000, -10, 4, **FALLING
    ),
    "faint dip on a decay, 200,000 rows": narrow(
        "c + b*exp(-k*x)", 200_000, -4, 10, **FALLING
    ),
}


def least_mse(design, truth, y):
    """Return that of the minimum near the truth; None if it is not determined."""
    function = design.function()
    try:
        best, covariance = curve_fit(function, design.x, y, truth, maxfev=5000)
    except RuntimeError:
        return None
    if not (np.sqrt(np.diag(covariance)) < 10 * np.abs(truth) + 1).all():
        return None
    return np.mean((y - function(design.x, *best)) ** 2)


def alone(design, responses):
    """Yield each fit's mean squared error, whether it warns, and its seconds."""
    for y in responses:
        start = time.perf_counter()
        try:
            fit = lw.fit(design.x, y, f"y = {design.curve}")
        except lw.LeastwiseError:
            yield np.nan, False, time.perf_counter() - start
        else:
            seconds = time.perf_counter() - start
            yield fit.mse, "local minima" in " ".join(fit.notes), seconds


def as_groups(design, responses):
    """The same from one fit with by=, whose time is shared out evenly."""
    x, count = design.x, len(responses)
    data = np.tile(x, count), np.ravel(responses), f"y = {design.curve}"
    start = time.perf_counter()
    table = lw.fit(*data, by=np.arange(count).repeat(len(x)))
    seconds = (time.perf_counter() - start) / count
    return ((mse, False, seconds) for mse in table["mse"])


def outcomes(design, seeds, route):
    """Yield what became of each seed's fit, and the seconds that it took."""
    draws, dof = list(map(design.draw, seeds)), len(design.x) - len(design.ranges)
    fits = route(design, [y for _, y in draws])
    for draw, (mse, warns, seconds) in zip(draws, fits, strict=True):
        if (least := least_mse(design, *draw)) is None:
            yield "left out", 0.0
        elif (mse / least - 1) * dof < 0.01:
            yield "reached", seconds
        else:
            yield (
                "refused" if np.isnan(mse) else "warned" if warns else "missed",
                seconds,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wanted", nargs="*")
    parser.add_argument("--seeds", nargs=2, type=int, default=(0, 100))
    parser.add_argument("--by", action="store_true", help="fit the seeds as groups")
    options = parser.parse_args()
    seeds, route = range(*options.seeds), as_groups if options.by else alone
    warnings.simplefilter("ignore")
    kinds = "reached", "warned", "refused", "missed", "left out"
    print("| design |", " | ".join(kinds), "| median | longest | seeds not reached |")
    print("|", " --- |" * 9)
    for name, design in DESIGNS.items():
        if options.wanted and not any(part in name for part in options.wanted):
            continue
        runs = dict(zip(seeds, outcomes(design, seeds, route), strict=True))
        counts = Counter(kind for kind, _ in runs.values())
        times = [seconds for _, seconds in runs.values() if seconds]
        wrong = [str(seed) for seed, (kind, _) in runs.items() if kind in kinds[1:4]]
        cells = [name, *(str(counts[kind]) for kind in kinds)]
        cells += f"{np.median(times):.2g} s", f"{max(times):.2g} s", " ".join(wrong)
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
