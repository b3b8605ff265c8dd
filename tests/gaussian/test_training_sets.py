import numpy as np
import pytest
from scipy import stats

from gaussrisk.gaussian.discriminants import Moments
from gaussrisk.gaussian.training_sets import TrainingSets

MEANS = np.array([[0.0, 1, 2], [5, -5, 0]])
FACTORS = np.array([[[1, 0, 0], [2, 1, 0], [0, -1, 3]], np.diag([0.1, 1, 10])])


def draw(n, size):
    return TrainingSets(MEANS, FACTORS, n, size, np.random.SeedSequence(0))


@pytest.mark.parametrize("n", [1, 2, 3, 4, 20])
def test_the_points_have_the_moments_that_were_drawn(n):
    sets = draw(n, 5)
    for index, X in enumerate(sets.points()):
        moments = Moments.of(X[sets.labels == 0], X[sets.labels == 1])
        np.testing.assert_allclose(moments.means, sets.moments.means[index], atol=1e-10)
        np.testing.assert_allclose(moments.covariances, sets.moments.covariances[index], atol=1e-10)


@pytest.mark.parametrize("n", [2, 5])
def test_the_points_are_independent_draws_from_their_classes(n):
    size = 3000
    X = np.array(list(draw(n, size).points())).reshape(size, 2, n, 3)
    z = ((X - MEANS[:, None]) @ np.linalg.inv(FACTORS).mT).reshape(size, -1)
    assert np.abs(np.cov(z.T) - np.eye(6 * n)).max() < 6 / np.sqrt(size)
    assert stats.kstest(z.ravel(), "norm").pvalue > 1e-3
    assert stats.kstest((z**2).sum(axis=1), stats.chi2(6 * n).cdf).pvalue > 1e-3
