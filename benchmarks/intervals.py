"""Simulates how often profile, derived, inverse and sandwich intervals hold the truth.

Run: python -m benchmarks.intervals [TRIALS [PART OF A ROW'S NAME ...]]
"""

import sys
import warnings
from functools import partial

import numpy as np

import leastwise as lw

DOSES = np.repeat([0, *np.geomspace(0.01, 100, 7)], 2)
STANDARDS = np.array([1.0, 2, 5, 10, 20, 50, 100, 200])


def michaelis(rng, km=8.0):
    x = np.array([0.5, 1, 2, 3, 4, 6, 8, 10])
    return lw.fit(x, rng.normal(200 * x / (km + x), 8), "michaelis-menten")


def decay(rng, **options):
    x = np.linspace(0, 6, 12)
    return lw.fit(x, rng.normal(3 * np.exp(-0.5 * x) + 1, 0.15), "decay", **options)


def dose_response(rng):
    y = rng.normal(5 + 95 * DOSES / (DOSES + 2), 5)
    return lw.fit(DOSES, y, "dose-response")


def peak(rng):
    x = np.linspace(0, 10, 25)
    return lw.fit(x, rng.normal(3 * np.exp(-((x - 4) ** 2) / 2) + 1, 0.3), "gaussian")


def power(rng):
    x = np.arange(1.0, 9)
    return lw.fit(x, rng.normal(2 * x**1.5, 3), "power", sigma=3)


def shared(rng):
    x, g = np.tile(np.linspace(0, 6, 6), 3), np.repeat([1, 2, 3], 6)
    table = {"x": x, "g": g, "y": rng.normal(g * np.exp(-0.5 * x), 0.15)}
    return lw.fit(table, "y = a[g]*exp(-k*x)")


def line(rng):
    x = np.arange(6.0)
    return lw.fit(x, rng.normal(x + 1, 0.6))


def calibration(rng):
    y = rng.normal(3 * STANDARDS, 0.15 * STANDARDS)
    return lw.fit(STANDARDS, y, weights="1/x^2")


def errors_in_x(rng, model, curve, sd):
    x = np.linspace(1, 10, 30)
    return lw.fit(
        rng.normal(x, sd), rng.normal(curve(x), 0.3), model, sigma=0.3, sigma_x=sd
    )


def clusters(rng, count, size):
    firm = np.repeat(np.arange(count), size)
    x, noise = (
        rng.normal(size=count)[firm] / 2 + rng.normal(size=len(firm)) for _ in "xe"
    )
    return lw.fit(x, x + noise).clustered(firm)


def series(rng, count, memory):
    def wander():
        return np.convolve(
            rng.normal(size=count + 49), memory ** np.arange(50), "valid"
        )

    x = wander()
    return lw.fit(x, x + wander()).hac()


def derived(text):
    return lambda fit, rng: fit.derive(text).conf_int()


def inverse(y, sd, replicates=1):
    def ask(fit, rng):
        reading = rng.normal(y, sd, replicates).mean() if replicates else y
        return fit.inverse(reading, replicates).conf_int()

    return ask


#: The design, its fit, the question, and the true answer.
DESIGNS = [
    ("profile: km of Michaelis-Menten, 8 rows", michaelis, derived("km"), 8),
    (
        "profile: the same, far from saturation",
        partial(michaelis, km=20),
        derived("km"),
        20,
    ),
    ("profile: rate of a decay, 12 rows", decay, derived("k"), 0.5),
    ("profile: its plateau", decay, derived("c"), 1),
    (
        "profile: its rate, plateau fixed",
        partial(decay, fixed={"c": 1}),
        derived("k"),
        0.5,
    ),
    ("profile: ec50, 16 rows", dose_response, derived("ec50"), 2),
    ("profile: Hill slope", dose_response, derived("hill"), 1),
    ("profile: width of a peak, 25 rows", peak, derived("sigma"), 1),
    ("profile: factor of a power, known sigma", power, derived("a"), 2),
    ("profile: rate shared by 3 curves", shared, derived("k"), 0.5),
    ("derive: half-life", decay, derived("log(2)/k"), np.log(2) / 0.5),
    ("derive: area of a peak", peak, derived("a*sigma"), 3),
    ("derive: vmax/km", michaelis, derived("vmax/km"), 25),
    ("derive: root of a line, 6 rows", line, derived("-b/m"), -1),
    ("inverse: line", line, inverse(4, 0.6), 3),
    ("inverse: weighted line, 3 readings", calibration, inverse(90, 4.5, 3), 30),
    ("inverse: dose-response", dose_response, inverse(52.5, 5), 2),
    ("inverse: decay, the curve itself", decay, inverse(2.5, 0, None), np.log(2) / 0.5),
    (
        "sigma_x: line, 30 rows",
        partial(errors_in_x, model="line", curve=lambda x: 2 * x, sd=0.7),
        derived("m"),
        2,
    ),
    (
        "sigma_x: power",
        partial(errors_in_x, model="power", curve=lambda x: x**1.5, sd=0.15),
        derived("k"),
        1.5,
    ),
    (
        "clustered: 50 groups of 40",
        partial(clusters, count=50, size=40),
        derived("m"),
        1,
    ),
    (
        "clustered: 200 groups of 5",
        partial(clusters, count=200, size=5),
        derived("m"),
        1,
    ),
    (
        "hac: 2,000 rows, correlation 0.3",
        partial(series, count=2000, memory=0.3),
        derived("m"),
        1,
    ),
    (
        "hac: 200 rows, correlation 0.7",
        partial(series, count=200, memory=0.7),
        derived("m"),
        1,
    ),
]


def main(trials="2000", *wanted):
    warnings.simplefilter("ignore", lw.LeastwiseWarning)
    print("| interval | covered | refused |\n| --- | --- | --- |")
    for name, make, ask, truth in DESIGNS:
        if wanted and not any(part in name for part in wanted):
            continue
        rng, hits = np.random.default_rng(list(name.encode())), []
        for _ in range(int(trials)):
            try:
                low, high = ask(make(rng), rng)
            except lw.LeastwiseError:
                continue
            hits.append(low <= truth <= high)
        print(
            f"| {name} | {np.mean(hits):.1%} | {int(trials) - len(hits)} |", flush=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
