"""The error of any classifier on two Gaussian classes, by simulation with three economies.

- Points come in equal numbers from the two classes and from two Gaussians between them, and are
  weighted for each class. A rare class is thus sampled as well as a common one, and a boundary in
  the far tails is still visited.
- They are Sobol points. Independent digital shifts give replicates, and so a standard error.
- The total weight and the Bayes rule's error are known, and serve as control variates.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

REPLICATES = 32
_BLENDS = np.array([0, 1 / 3, 2 / 3, 1])  # sources have densities f0^(1 - blend) f1^blend
_BITS = 30
_NUMBERS_AT_ONCE = 2**18


class ErrorSimulator:
    """Simulates errors on one pair of classes.

    Parameters
    ----------
    means, factors, priors
        The classes, with the Cholesky factors of their covariances.
    bayes_errors
        Each class's exact error under the Bayes rule.
    """

    def __init__(
        self, means: np.ndarray, factors: np.ndarray, priors: np.ndarray, bayes_errors: np.ndarray
    ) -> None:
        self._bayes_errors = bayes_errors
        self._log_odds = np.log(priors[1] / priors[0])

        # In the coordinates u of x = origin + axes u, all sources have independent features.
        rotation, sd, _ = np.linalg.svd(np.linalg.solve(factors[0], factors[1]))
        self._origin, self._axes = means[0], factors[0] @ rotation
        gap = rotation.T @ np.linalg.solve(factors[0], means[1] - means[0])
        blend = _BLENDS[:, None]
        self._sds = (1 - blend + blend / sd**2) ** -0.5
        self._means = blend * gap * (self._sds / sd) ** 2

    def run(
        self, is_class_1: Callable[[np.ndarray], np.ndarray], points: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Estimate each class's error from at least `points` calls of the classifier.

        Returns
        -------
        errors, covariance
            The two estimates, and their 2 x 2 sampling covariance.
        """
        p, sources = len(self._origin), len(_BLENDS)
        net = _sobol_net(p, max(0, int(np.ceil(np.log2(points / (REPLICATES * sources))))))
        shifts = rng.integers(2**_BITS, size=(REPLICATES, sources, 1, p), dtype=np.uint32)
        count = sources * len(net)

        sums = np.zeros((3, 2, REPLICATES))  # the error and its two controls, by class
        heaviest = np.zeros(2)
        step = max(1, _NUMBERS_AT_ONCE // (REPLICATES * sources * p))
        for start in range(0, len(net), step):
            z = ndtri(((net[start : start + step] ^ shifts) + 0.5) / 2**_BITS)
            u = (self._means[:, None] + self._sds[:, None] * z).reshape(-1, p)
            weights, bayes_says_1 = self._weigh(u)
            says_1 = is_class_1(self._origin + u @ self._axes.T)
            wrong = weights * [says_1, ~says_1]
            bayes_wrong = weights * [bayes_says_1, ~bayes_says_1]
            sums += np.reshape([wrong, bayes_wrong, weights], (3, 2, REPLICATES, -1)).sum(axis=3)
            heaviest = np.maximum(heaviest, wrong.max(axis=1))

        raw, bayes, mass = sums / count
        controls = np.stack([bayes - self._bayes_errors[:, None], mass - 1], axis=-1)
        replicates = np.array([_adjust(raw[k], controls[k]) for k in range(2)])
        # Replicates can agree by chance, and none can show a region that no point hit. So the
        # standard error includes the weight of one erring point, or of a plain one if none erred.
        resolution = np.where(raw.any(axis=1), heaviest, sources) / (count * REPLICATES)
        covariance = np.cov(replicates) / REPLICATES + np.diag(resolution**2)
        return replicates.mean(axis=1).clip(0, 1), covariance

    def _weigh(self, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each class's density over that of the sources' mixture, and the Bayes rule's verdict."""
        standard = (u - self._means[:, None]) / self._sds[:, None]
        logs = -np.vecdot(standard, standard) / 2 - np.log(self._sds).sum(axis=1, keepdims=True)
        densities = np.exp(logs - logs.max(axis=0))
        return densities[[0, -1]] / densities.mean(axis=0), logs[-1] - logs[0] + self._log_odds > 0


def _adjust(values: np.ndarray, controls: np.ndarray) -> np.ndarray:
    """Subtract controls of mean zero. Each replicate's slopes come from the others, so no bias."""
    size = np.abs(controls).max(axis=0)
    design = np.column_stack([controls / np.where(size > 0, size, 1), np.ones(len(values))])
    others = (1 - np.eye(len(values)))[:, :, None] * design
    gram = others.mT @ design + 1e-12 * np.eye(design.shape[1])
    slopes = np.linalg.solve(gram, others.mT @ values[:, None])[:, :-1, 0]
    return values - np.vecdot((slopes / np.where(size > 0, size, 1)).clip(-1, 1), controls)


@lru_cache(maxsize=4)
def _sobol_net(p: int, log2_points: int) -> np.ndarray:
    """One fixed scrambling serves, since a random shift makes each point uniform whatever it is."""
    points = qmc.Sobol(p, bits=_BITS, rng=0).random_base2(log2_points)
    return (points * 2**_BITS).astype(np.uint32)
