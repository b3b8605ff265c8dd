"""One RLZEE hyperplane for each of many training sets, in any dimension."""

import numpy as np
from numpy.typing import ArrayLike

from gaussrisk.errors import UnreliableError
from gaussrisk.rlzee.billiard import billiard_walk
from gaussrisk.rlzee.cone import separating_weights
from gaussrisk.rlzee.training import signed_points, training_sets

_BLOCK = 2**18  # coordinates handled at once, so that a walk stays in the cache
_TRIES = 64  # of plain rejection, which settles the easy sets at little cost


def draw_hyperplanes(X: ArrayLike, y: ArrayLike, rng: np.random.Generator) -> np.ndarray:
    """Draw N(0, 1) weights given zero training error, independently for each set.

    Parameters
    ----------
    X
        The training sets, of shape (sets, points, p).
    y
        The labels that they share, 0 or 1, of shape (points,).
    rng
        The source of randomness.

    Returns
    -------
    numpy.ndarray
        Shape (sets, p + 1). The intercept is last, and class 1 lies on the positive side. The row
        of a set that no hyperplane separates is NaN.

    Raises
    ------
    UnreliableError
        If the data's offset or units leave too few digits to place a hyperplane in the gap.
    """
    X, positive = training_sets(X, y)
    sets, points, p = X.shape
    block = max(1, _BLOCK // ((points + _TRIES // 4) * (p + 1)))
    weights = np.empty((sets, p + 1))
    for start in range(0, sets, block):
        some = X[start : start + block]
        found = separating_weights(some, positive)
        separable = ~np.isnan(found[:, 0])
        if separable.any():
            walls = signed_points(some[separable], positive)
            found[separable] = _draw_in_cones(walls, found[separable], rng)
            if not (walls @ found[separable, :, None] > 0).all():
                raise UnreliableError(
                    "Rounding made a separating hyperplane miss a point. "
                    "Centre the features, or bring them to similar units."
                )
        weights[start : start + block] = found
    return weights


def _draw_in_cones(walls: np.ndarray, inside: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw from N(0, I) given walls @ w > 0, knowing a point inside each cone."""
    sets, points, size = walls.shape
    if size > points:
        # The points say nothing about directions outside their span, which stay N(0, 1).
        span, coordinates = np.linalg.qr(walls.mT)
        within = _draw_in_cones(coordinates.mT, (inside[:, None] @ span)[:, 0], rng)
        free = rng.standard_normal((sets, size, 1))
        return (free - span @ (span.mT @ free) + span @ within[..., None])[..., 0]

    tries = rng.standard_normal((sets, size, _TRIES))
    separates = (walls @ tries > 0).all(axis=1)
    weights = tries[np.arange(sets), :, separates.argmax(axis=1)]
    hard = ~separates.any(axis=1)
    if hard.any():
        weights[hard] = billiard_walk(walls[hard], inside[hard], rng)
    return weights
