"""Series whose true growth is known because a formula made them."""

import numpy as np

SIZES = np.geomspace(100, 1e6, 12).round()


def noisy(costs, deviation=0.03, repeats=3, seed=0):
    errors = np.random.default_rng(seed).normal(0, deviation, (len(costs), repeats))
    return costs[:, None] * np.exp(errors)
