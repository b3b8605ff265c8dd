"""The rules that are functions of sample moments: LDA, QDA and the nearest mean.

Every function takes one training set's moments, or a stack of them.
"""

from dataclasses import dataclass

import numpy as np

from gaussrisk.gaussian.checks import SINGULAR
from gaussrisk.gaussian.rules import (
    LinearRule,
    QuadraticRule,
    midpoint_rule,
    posterior_rule,
    split_scale,
)


@dataclass(frozen=True, eq=False)
class Moments:
    """Two classes' `counts`, ``means[..., 2, p]`` and unbiased ``covariances[..., 2, p, p]``."""

    counts: tuple[int, int]
    means: np.ndarray
    covariances: np.ndarray

    @classmethod
    def of(cls, first: np.ndarray, second: np.ndarray) -> "Moments":
        """The moments of two classes' points. A constant feature's variance is exactly zero."""
        means, covariances = [], []
        for points in (first, second):
            deviations = points - points[0]
            deviations[:, np.abs(deviations).max(axis=0) <= 4 * np.spacing(np.abs(points[0]))] = 0
            shift = deviations.mean(axis=0)
            deviations -= shift
            means.append(points[0] + shift)
            covariances.append(deviations.T @ deviations / max(len(points) - 1, 1))
        return cls((len(first), len(second)), np.array(means), np.array(covariances))

    @property
    def gap(self) -> np.ndarray:
        """The second mean minus the first."""
        return self.means[..., 1, :] - self.means[..., 0, :]

    def pooled(self, shrinkage: float = 0.0) -> np.ndarray:
        """The unbiased pooled covariance, shrunk towards its own diagonal."""
        share = (self.counts[0] - 1) / (sum(self.counts) - 2)
        pooled = share * self.covariances[..., 0, :, :]
        pooled += (1 - share) * self.covariances[..., 1, :, :]
        if shrinkage:
            pooled *= np.where(np.eye(pooled.shape[-1]), 1, 1 - shrinkage)
        return pooled

    def shrunk(self, shrinkage: float) -> np.ndarray:
        """Each class's covariance, shrunk towards the pooled variances, which carry the units."""
        return (1 - shrinkage) * self.covariances + shrinkage * self.pooled(1.0)[..., None, :, :]


def nearest_mean_rule(means: np.ndarray) -> LinearRule:
    """Assign a point to the nearer of ``means[..., 2, p]``, in Euclidean distance."""
    return midpoint_rule(means, means[..., 1, :] - means[..., 0, :])


def qda_rule(moments: Moments, log_odds: float, shrinkage: float) -> QuadraticRule:
    """The Bayes rule of the two fitted Gaussians."""
    return posterior_rule(moments.means, moments.shrunk(shrinkage), log_odds)


def lda_rule(moments: Moments, log_odds: float, shrinkage: float, *, singular: bool) -> LinearRule:
    """Fisher's rule. If `singular`, it takes the pseudo-inverse of the pooled correlations."""
    pooled, gap = moments.pooled(shrinkage), moments.gap
    if singular:
        sd, correlations = split_scale(pooled)
        inverse = np.linalg.pinv(correlations, rtol=SINGULAR, hermitian=True)
        weights = np.vecdot(inverse, (gap / sd)[..., None, :]) / sd
    else:
        weights = np.linalg.solve(pooled, gap[..., None])[..., 0]
    return midpoint_rule(moments.means, weights, log_odds)


def null_directions(covariance: np.ndarray) -> np.ndarray:
    """As columns, the directions of no variance once each feature has been standardised."""
    eigenvalues, axes = np.linalg.eigh(split_scale(covariance)[1])
    return axes[:, eigenvalues <= SINGULAR * eigenvalues[-1]]
