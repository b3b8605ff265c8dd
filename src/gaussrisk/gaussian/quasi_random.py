"""Scrambled Sobol' points, handed out as normal and gamma variables.

A mean over them converges much faster than one over random draws, and it changes smoothly with the
variables' parameters, since the same points serve for all of them.
"""

from functools import lru_cache

import numpy as np
from scipy.special import gammainccinv, gammaincinv, ndtr, ndtri
from scipy.stats.qmc import Sobol

SCRAMBLINGS = 16
"""The draws come in this many equal, independent runs, whose spread gives a standard error."""

_REACH, _CELLS = 7, 512  # of the table of a gamma variable against its normal score


class QuasiRandom:
    """Stands in for a `numpy.random.Generator` that is asked for a few arrays of `size`.

    There are `variables` of them, of which the first `skip` are left to an earlier instance.
    """

    def __init__(self, size: int, seed: int, variables: int = 7, skip: int = 0) -> None:
        self._scores = iter(_normal_scores(size, seed, variables)[skip:])

    def standard_normal(self, size: int) -> np.ndarray:
        return next(self._scores)

    def standard_gamma(self, shape: float, size: int) -> np.ndarray:
        """Interpolate the cube root, which is nearly linear in the normal score."""
        if not shape:
            return np.zeros(size)
        tails = ndtr(np.linspace(-_REACH, 0, _CELLS // 2 + 1))
        roots = np.cbrt(np.append(gammaincinv(shape, tails), gammainccinv(shape, tails[-2::-1])))
        position = (next(self._scores) + _REACH) * (_CELLS / (2 * _REACH))
        cell = position.astype(np.intp)
        root = roots[cell] + (position - cell) * np.diff(roots)[cell]
        return root * root * root


def standard_error(draws: np.ndarray) -> float:
    """That of the mean of a function of `QuasiRandom` variables."""
    return float(draws.reshape(SCRAMBLINGS, -1).mean(axis=1).std(ddof=1) / np.sqrt(SCRAMBLINGS))


@lru_cache(maxsize=6)
def _normal_scores(size: int, seed: int, variables: int) -> np.ndarray:
    rngs = np.random.default_rng(seed).spawn(SCRAMBLINGS)
    points = [Sobol(variables, rng=rng).random(size // SCRAMBLINGS).T for rng in rngs]
    scores = ndtri(np.hstack(points) + 2**-31)  # the centres of Sobol's cells, so never 0
    scores.flags.writeable = False
    return scores
