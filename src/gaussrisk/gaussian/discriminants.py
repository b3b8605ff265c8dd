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

NO_SHRINKAGE = 1e-8
"""Less than this does not make a singular covariance safe to invert."""


@dataclass(frozen=True, eq=False)
class Moments:
    """Two classes' `counts`, ``means[..., 2, p]`` and unbiased ``covariances[..., 2, p, p]``."""

    counts: tuple[int, int]
    means: np.ndarray
    covariances: np.ndarray

    @classmethod
    def of(cls, first: np.ndarray, second: np.ndarray) -> "Moments":
        """The moments of two classes' points."""
        means, deviations = zip(centre(first), centre(second), strict=True)
        covariances = [rows.T @ rows / max(len(rows) - 1, 1) for rows in deviations]
        return cls((len(first), len(second)), np.array(means), np.array(covariances))

    @property
    def gap(self) -> np.ndarray:
        """The second mean minus the first."""
        return self.means[..., 1, :] - self.means[..., 0, :]

    def pooled(self, shrinkage: float | np.ndarray = 0.0) -> np.ndarray:
        """The unbiased pooled covariance, shrunk towards its diagonal by each set's weight."""
        share = (self.counts[0] - 1) / (sum(self.counts) - 2)
        pooled = share * self.covariances[..., 0, :, :]
        pooled += (1 - share) * self.covariances[..., 1, :, :]
        if np.any(shrinkage):
            pooled *= np.where(np.eye(pooled.shape[-1]), 1, 1 - np.expand_dims(shrinkage, (-2, -1)))
        return pooled

    def shrunk(self, shrinkage: float) -> np.ndarray:
        """Each class's covariance, shrunk towards the pooled variances, which carry the units."""
        return (1 - shrinkage) * self.covariances + shrinkage * self.pooled(1.0)[..., None, :, :]


def centre(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of ``points[..., rows, p]``, and the rows less it. A constant's are exactly zero."""
    features = points.mT.copy()  # NumPy reduces a contiguous axis many times faster
    first = features[..., 0].copy()
    features -= first[..., None]
    features[np.abs(features).max(axis=-1) <= 4 * np.spacing(np.abs(first))] = 0
    shift = features.mean(axis=-1)
    features -= shift[..., None]
    return first + shift, features.mT


def squared_t_statistics(means: np.ndarray, pooled_variances: np.ndarray) -> np.ndarray:
    """Rank features as their pooled t statistics do. The counts' common factor is left out."""
    squares = (means[..., 1, :] - means[..., 0, :]) ** 2
    unbounded = np.where(squares > 0, np.inf, 0.0)
    return np.divide(squares, pooled_variances, out=unbounded, where=pooled_variances > 0)


def nearest_mean_rule(means: np.ndarray) -> LinearRule:
    """Assign a point to the nearer of ``means[..., 2, p]``, in Euclidean distance."""
    return midpoint_rule(means, means[..., 1, :] - means[..., 0, :])


def qda_rule(moments: Moments, log_odds: float, shrinkage: float) -> QuadraticRule:
    """The Bayes rule of the two fitted Gaussians."""
    return posterior_rule(moments.means, moments.shrunk(shrinkage), log_odds)


def lda_rule(
    moments: Moments, log_odds: float, shrinkage: float | np.ndarray, *, singular: bool
) -> LinearRule:
    """Fisher's rule. If `singular`, it takes the pseudo-inverse of the pooled correlations."""
    pooled, gap = moments.pooled(shrinkage), moments.gap
    if singular:
        sd, correlations = split_scale(pooled)
        inverse = np.linalg.pinv(correlations, rtol=SINGULAR, hermitian=True)
        weights = np.vecdot(inverse, (gap / sd)[..., None, :]) / sd
    else:
        weights = np.linalg.solve(pooled, gap[..., None])[..., 0]
    return midpoint_rule(moments.means, weights, log_odds)


def wide_lda_weights(gap: np.ndarray, deviations: np.ndarray, shrinkage: float) -> np.ndarray:
    """The weights of `lda_rule`, from the rows' deviations from their class means.

    It works in the span of those rows, and so needs no p x p matrix. Every feature must vary.
    """
    sd = np.sqrt(np.square(deviations).sum(axis=0) / (len(deviations) - 2))
    rows, gap = deviations / (sd * np.sqrt(len(deviations) - 2)), gap / sd
    values, vectors = np.linalg.eigh(rows @ rows.T)  # the correlations' nonzero eigenvalues
    if shrinkage < NO_SHRINKAGE:
        factors = 1 / np.where(values > SINGULAR * values[-1], values, np.inf) ** 2
        return vectors @ (factors * (rows @ gap @ vectors)) @ rows / sd
    factors = (1 - shrinkage) / ((1 - shrinkage) * values + shrinkage)  # by Woodbury's identity
    return (gap - vectors @ (factors * (rows @ gap @ vectors)) @ rows) / (shrinkage * sd)


def ledoit_wolf_shrinkage(deviations: np.ndarray) -> np.ndarray:
    """Ledoit and Wolf's (2004) weight of the identity in the correlations of these rows.

    ``deviations[..., rows, p]`` are from the class means, and every feature must vary. The weight
    is the correlations' estimated variance over their sum of squares off the diagonal, up to 1.
    """
    rows, p = deviations.shape[-2:]
    z = deviations / np.linalg.norm(deviations, axis=-2, keepdims=True)
    squares = np.square(z @ z.mT if rows < p else z.mT @ z).sum(axis=(-2, -1))
    noise = np.square(np.vecdot(z, z)).sum(axis=-1) - squares / rows
    return np.clip(noise / np.maximum(squares - p, SINGULAR), 0, 1)


def null_directions(covariance: np.ndarray) -> np.ndarray:
    """As columns, the directions of no variance once each feature has been standardised."""
    eigenvalues, axes = np.linalg.eigh(split_scale(covariance)[1])
    return axes[:, eigenvalues <= SINGULAR * eigenvalues[-1]]


def span_coordinates(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give ``points[..., rows, p]`` coordinates in an orthonormal basis of their span.

    Also return the mixtures of the rows that make up that basis, which is ``mixtures.mT @ points``.
    The rows' dot products are all that is needed, which for large p is far quicker than QR.
    """
    squares, vectors = np.linalg.eigh(points @ points.mT)
    lengths = np.sqrt(np.where(squares > 1e-14 * squares[..., -1:], squares, 0))[..., None, :]
    return vectors * lengths, vectors / np.where(lengths, lengths, np.inf)
