"""Fit the constants under "Fitted" in `leastwise.growth.calibration`, and check them.

    python benchmarks/calibrate.py

The tempering is fitted to the development series of `record_series.py`, and the weights
for a factor of log n to the development campaigns of `score_live.py`, each by least log
loss. The held-out recordings then show how often each level of belief is right.
"""

import json
import math
from itertools import pairwise

import numpy as np
from campaigns import SERIES, kept
from scipy.optimize import minimize
from trials import print_table

import leastwise as lw
from leastwise.growth import calibration
from leastwise.growth.classes import parse_class
from leastwise.growth.findings import Findings

BANDS = (0, 0.7, 0.9, 0.97, 1.001)
#: The deviation of the prior on each weight, which keeps a few dozen workloads from
#: making any sign certain.
WEIGHT_DEVIATIONS = calibration.LogSigns(4, 0.3, 0.3, 6, 2)


def recorded(name):
    rows = map(json.loads, (SERIES / f"{name}.jsonl").read_text().splitlines())
    return [(r["truth"], lw.Measurements(r["sizes"], r["seconds"])) for r in rows]


def log_loss(series):
    shares = [Findings(one).belief.get(parse_class(truth), 0) for truth, one in series]
    return -np.mean(np.log(np.maximum(shares, 1e-4)))


def fit_tempering(series):
    def loss(tempering):
        calibration.TEMPERING = tempering
        return log_loss(series)

    best = min(np.arange(1.1, 2, 0.2).round(1), key=loss)
    print(f"TEMPERING = {best}  # log loss {loss(best):.4f}")


def fit_log_weights(series):
    signs, logged = [], []
    for truth, one in series:
        findings, growth = Findings(one), parse_class(truth)
        belief = findings.belief_in_powers
        if findings.log_signs and max(belief, key=belief.get).power == growth.power:
            signs.append(findings.log_signs)
            logged.append(2 * growth.logs - 1)
    signs = np.array(signs, dtype=float) * np.array(logged)[:, None]

    def loss(weights):
        prior = np.sum((weights / WEIGHT_DEVIATIONS) ** 2) / 2
        return np.logaddexp(0, -signs @ weights).sum() + prior

    weights = minimize(loss, np.zeros(signs.shape[1])).x.round(2).tolist()
    calibration.LOG_WEIGHTS = calibration.LogSigns(*weights)
    print(f"LOG_WEIGHTS = LogSigns{tuple(weights)}  # from {len(signs)} campaigns")


def reliability(label, series):
    verdicts = [(lw.classify(one), truth) for truth, one in series]
    pairs = [(v.belief[v.best], v.best == truth) for v, truth in verdicts]
    for low, high in pairwise(BANDS):
        if band := [pair for pair in pairs if low <= pair[0] < high]:
            belief, right = np.mean(band, axis=0)
            span = f"{low:.0%} to {math.floor(100 * high)}%"
            yield [label, span, len(band), f"{belief:.1%}", f"{right:.1%}"]


def main():
    fit_tempering(recorded("development"))
    fit_log_weights(kept("development-live"))
    rows = [
        *reliability("recorded", recorded("held-out")),
        *reliability("live", kept("held-out-live")),
    ]
    print_table(["held-out series", "belief", "count", "mean belief", "right"], rows)


if __name__ == "__main__":
    main()
