"""Stacks of Gaussian training sets, drawn moments first.

A sample's mean and covariance can be drawn directly, at a cost that does not depend on n, and are
all that LDA, QDA and the nearest mean look at. Where a classifier needs the points, they are drawn
given those moments. So all classifiers see the same samples, whichever of them are asked for.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from gaussrisk.gaussian.discriminants import Moments


class TrainingSets:
    """`size` training sets of `n` points a class, from means and Cholesky factors."""

    def __init__(
        self,
        means: np.ndarray,
        factors: np.ndarray,
        n: int,
        size: int,
        seed: np.random.SeedSequence,
    ) -> None:
        self.n, self.size, self._factors = n, size, factors
        self._mean_seed, self._scatter_seed, self._point_seed = seed.spawn(3)
        z = np.random.default_rng(self._mean_seed).standard_normal((2, size, means.shape[1]))
        self.means = means + (z @ factors.mT).swapaxes(0, 1) / np.sqrt(n)

    @cached_property
    def _roots(self) -> np.ndarray:
        """R[size, 2, rank, p] with R'R the scatter matrix, by Bartlett's decomposition."""
        rng, p = np.random.default_rng(self._scatter_seed), self._factors.shape[1]
        rank = min(self.n - 1, p)
        diagonal, (rows, columns) = np.arange(rank), np.triu_indices(rank, 1, p)
        roots = np.zeros((2, self.size, rank, p))
        roots[..., rows, columns] = rng.standard_normal((2, self.size, len(rows)))
        chi_squares = rng.chisquare(self.n - 1 - diagonal, (2, self.size, rank))
        roots[..., diagonal, diagonal] = np.sqrt(chi_squares)
        return (roots.reshape(2, -1, p) @ self._factors.mT).reshape(roots.shape).swapaxes(0, 1)

    @cached_property
    def moments(self) -> Moments:
        """Every set's sample moments."""
        scaled = self._roots / max(self.n - 1, 1)
        return Moments((self.n, self.n), self.means, self._roots.mT @ scaled)

    @property
    def labels(self) -> np.ndarray:
        """The class of each point, which is the same in every set."""
        return np.repeat([0, 1], self.n)

    def points(self) -> Iterator[np.ndarray]:
        """Each set's points in turn, of shape (2 n, p). They are the same at every call."""
        rng = np.random.default_rng(self._point_seed)
        for means, roots in zip(self.means, self._roots, strict=True):
            # Given the moments, the centred points are a uniform orthonormal frame times R.
            z = rng.standard_normal((2, self.n, roots.shape[1]))
            frames, triangles = np.linalg.qr(z - z.mean(axis=1, keepdims=True))
            frames *= np.sign(np.diagonal(triangles, axis1=1, axis2=2))[:, None, :]
            yield (means[:, None, :] + frames @ roots).reshape(2 * self.n, -1)
