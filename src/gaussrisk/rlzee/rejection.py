"""Plain rejection: the classifier exactly as Dičiūnas (2001) defines it."""

import numpy as np
from numpy.typing import ArrayLike

from gaussrisk.errors import InputError
from gaussrisk.rlzee.training import signed_points, training_sets

_BLOCK = 2**18  # numbers held at once


def separating_hyperplanes(
    X: ArrayLike, y: ArrayLike, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw N(0, 1) weight vectors, and keep those that make no training error.

    Parameters
    ----------
    X
        The training points, of shape (points, p).
    y
        Their labels, 0 or 1.
    draws
        How many weight vectors to try.
    rng
        The source of randomness.

    Returns
    -------
    numpy.ndarray
        Shape (kept, p + 1), in the order drawn. The intercept is last, and class 1 lies on
        the positive side.
    """
    if not isinstance(draws, int | np.integer) or draws < 0:
        raise InputError(f"draws must be a whole number, 0 or more, not {draws!r}.")
    (walls,) = signed_points(*training_sets(np.asarray(X)[None], y))
    size = walls.shape[1]
    block = max(1, _BLOCK // max(walls.shape))
    kept = [np.empty((0, size))]
    for done in range(0, draws, block):
        weights = rng.standard_normal((min(block, draws - done), size))
        kept.append(weights[(walls @ weights.T).min(axis=0) > 0])
    return np.concatenate(kept)
