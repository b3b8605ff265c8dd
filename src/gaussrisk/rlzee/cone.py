"""The cone of separating weights: a point inside it, and coordinates in which it is round."""

import numpy as np
from scipy.optimize import nnls

from gaussrisk.errors import UnreliableError
from gaussrisk.rlzee.training import signed_points

_LEAST_MARGIN = 1e-6  # of the features' range
_UNDECIDED = "The solver could not decide whether the classes are linearly separable."
_MAX_NEWTON_STEPS = 200
_CENTRED = 0.3  # Newton decrement, in the ellipsoid's own radii
_TO_WALL = 0.9  # the most of the way to a wall that a step may go
_LEAST_PULL = 0.1  # of a wall, relative to an equal share


def separating_weights(X: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """Return some separating weights for each set in X, or NaN where there are none.

    They have the widest margin once the features are standardised, and come from least-distance
    programming (Lawson and Hanson, 1974, ch. 23). A margin below `_LEAST_MARGIN` may be missed.
    """
    mean = X.mean(axis=1, keepdims=True)
    spread = np.ptp(X, axis=1, keepdims=True)
    spread[spread == 0] = np.inf  # a constant feature gets no weight
    walls = signed_points((X - mean) / spread, positive)
    sets, points, size = walls.shape
    systems = np.concatenate([walls.mT, np.ones((sets, 1, points))], axis=1)
    target = np.append(np.zeros(size), 1)
    try:
        mixtures = np.array([nnls(system, target, maxiter=30 * points)[0] for system in systems])
    except RuntimeError as error:
        raise UnreliableError(_UNDECIDED) from error
    # Either answer comes with its proof: weights that separate, or a mixture of walls that cancels.
    weights = _apply(walls.mT, mixtures)
    inseparable = _apply(walls, weights).min(axis=1) <= 0
    if (np.linalg.norm(weights[inseparable], axis=1) > _LEAST_MARGIN).any():
        raise UnreliableError(_UNDECIDED)
    weights[inseparable] = np.nan
    weights[:, :-1] /= spread[:, 0]
    weights[:, -1] -= np.vecdot(weights[:, :-1], mean[:, 0])
    return weights


def inscribed_ellipsoid(walls: np.ndarray, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a centre, and axes as columns, that roughly match N(0, I) given walls @ w > 0.

    Primal-dual Newton steps minimise |w|^2 / 2 - sum(pull * log(walls @ w)) from a point inside.
    Each wall's pull follows its leverage, so that many distant walls count for no more than one
    near one. The result approaches John's largest inscribed ellipsoid.
    """
    sets, points, size = walls.shape
    centres, axes = np.empty((sets, size)), np.empty((sets, size, size))
    moving = np.arange(sets)
    centre = inside * np.sqrt(size) / np.linalg.norm(inside, axis=1, keepdims=True)
    pull = np.full((sets, points), size / points)
    force = pull / _apply(walls, centre)
    for _ in range(_MAX_NEWTON_STEPS):
        slack = _apply(walls, centre)
        if not (slack > 0).all():
            break
        stiffness = force / slack
        prior = np.broadcast_to(np.eye(size), (len(moving), size, size))
        # QR, because forming the Hessian would square a condition number as large as the data.
        root = np.concatenate([np.sqrt(stiffness)[..., None] * walls, prior], axis=1)
        basis = np.linalg.inv(np.linalg.qr(root, mode="r"))
        rounded = walls @ basis
        leverage = stiffness * np.vecdot(rounded, rounded)
        pull = (pull + leverage + _LEAST_PULL * size / points) / 2

        step = _apply(rounded.mT, pull / slack) - _apply(basis.mT, centre)
        slack_step = _apply(rounded, step)
        force_step = pull / slack - force - stiffness * slack_step
        unsettled = np.linalg.norm(step, axis=1) + abs(force * slack - pull).sum(axis=1) / size
        centres[moving], axes[moving] = centre, basis
        centre = centre + _step_length(slack, slack_step) * _apply(basis, step)
        force = force + _step_length(force, force_step) * force_step

        keep = unsettled > _CENTRED
        if not keep.any():
            return centres, axes
        moving, walls, centre, force, pull = (a[keep] for a in (moving, walls, centre, force, pull))
    raise UnreliableError(
        "The separating hyperplanes are too close together for floating point. "
        "Centre the features, or bring them to similar units."
    )


def _apply(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (matrices @ vectors[..., None])[..., 0]


def _step_length(positive: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Return the share of each step, at most all of it, that keeps the values well above 0."""
    return _TO_WALL / np.maximum((-step / positive).max(axis=1, keepdims=True), _TO_WALL)
