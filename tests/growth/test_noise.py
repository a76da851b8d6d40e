import numpy as np
import pytest

from leastwise.growth.noise import REGIMES, machine_likelihood, scatter_likelihood
from leastwise.growth.series import gather, reduce_repeats


def test_scatter_is_a_student_density_of_the_differences():
    from scipy.stats import multivariate_t

    residuals = np.random.default_rng(0).normal(0, 0.1, (3, 5))
    found = scatter_likelihood(residuals, np.full(5, 0.02), np.zeros(5))
    peer = multivariate_t(shape=5 * 0.02**2 * (np.eye(4) + 1), df=1)
    assert found == pytest.approx(peer.logpdf(residuals[:, 1:] - residuals[:, :1]))


def machine(residuals):
    count = residuals.shape[1]
    sizes = 1000 * 2 ** np.arange(count)
    series = reduce_repeats(gather(sizes, 1e-6 * sizes, None))
    return machine_likelihood(residuals, series, np.zeros(count))


def test_each_regime_is_a_density_so_that_they_can_be_mixed():
    axis = np.arange(-1.8, 1.8, 0.08)
    first, second = (grid.ravel() for grid in np.meshgrid(axis, axis))
    densities = np.exp(machine(np.column_stack([0 * first, first, second])))
    assert densities.shape[0] == len(REGIMES)
    # The grid is fine enough for the noisiest regime only.
    assert densities[3].sum() * 0.08**2 == pytest.approx(1, abs=0.1)


def test_a_slow_size_and_a_step_up_are_likelier_than_their_mirror_images():
    slow, step = [0, 0, 0, 0.5, 0, 0], [0, 0, 0, 1, 1, 1]
    likely, mirrored = (machine(sign * np.array([slow, step])) for sign in (1, -1))
    assert (likely > mirrored).all()
