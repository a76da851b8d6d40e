from fractions import Fraction

import numpy as np
import pytest

from leastwise.solve import gram

pytestmark = pytest.mark.usefixtures("each_engine")


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("degrees", [[1], [1, 1], [3, 1], [6, 1], [2, 1, 1, 1]])
@pytest.mark.parametrize(
    ("kernel", "error"), [(gram.plain_gram, 2e-15), (gram.double_double_gram, 1e-28)]
)
def test_sums_keep_the_digits_that_they_claim(kernel, error, degrees, weighted):
    rng, count = np.random.default_rng(len(degrees)), 530
    variables = rng.normal(3, 1, (count, len(degrees))).T
    root = rng.random(count) if weighted else None
    scaling = np.array([[1.0, 3.1]] + [[0.5, 1.55]] * len(degrees)).T.copy()
    columns = [root, *(part for values in variables for part in (values, None))]
    found = kernel(columns, count, np.array(degrees), scaling)

    exactly = np.vectorize(Fraction, otypes=[object])
    features = [exactly(np.ones(count) if root is None else root)]
    for values, degree in zip(variables, degrees, strict=True):
        t = exactly(values) / 2 - Fraction(1.55)
        features += [features[0] * t**power for power in range(1, degree + 1)]
    norms = [float(feature @ feature) ** 0.5 for feature in features]
    for a, b in zip(*np.triu_indices(len(features)), strict=True):
        miss = exactly(found[:, a, b]).sum() - features[a] @ features[b]
        assert abs(miss) <= error * norms[a] * norms[b]
