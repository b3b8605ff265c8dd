"""Sampling of separating weights by a billiard walk (Gryazina and Polyak, 2014).

The weights w that separate a training set form the cone ``constraints @ w > 0``. Conditional on
that cone, an N(0, I) vector has the same direction as a uniform point of the cone's intersection
with a ball. A particle that moves in straight lines and reflects off the boundary preserves that
uniform distribution, with no step size and no rejection. A *flight* is a trajectory with one random
initial velocity. The walk runs in coordinates in which the cone is well rounded, so the thin cones
of data far from the origin need no more reflections than wide ones.
"""

import numpy as np
from scipy.optimize import nnls

from gaussrisk.errors import UnreliableError
from gaussrisk.rlzee.training import signed_points

_MIN_MARGIN = 1e-6  # relative to the features' range
_UNDECIDED = "The solver could not decide whether the classes are linearly separable."
_MAX_NEWTON_STEPS = 200
_NEWTON_TOLERANCE = 0.3  # Newton decrement, in the ellipsoid's own radii
_TO_BOUNDARY = 0.9  # the largest fraction of the distance to the boundary that a step covers
_MIN_BARRIER = 0.1  # relative to equal barrier weights


def separating_weights(X: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """Return separating weights for each training set in X, or NaN if it is not separable.

    They maximise the margin of the standardised features, and are found by least-distance
    programming (Lawson and Hanson, 1974, ch. 23). A margin below `_MIN_MARGIN` may be missed.
    """
    mean = X.mean(axis=1, keepdims=True)
    ranges = np.ptp(X, axis=1, keepdims=True)
    ranges[ranges == 0] = np.inf  # a constant feature gets no weight
    constraints = signed_points((X - mean) / ranges, positive)
    sets, samples, size = constraints.shape
    systems = np.concatenate([constraints.mT, np.ones((sets, 1, samples))], axis=1)
    target = np.append(np.zeros(size), 1)
    try:
        multipliers = np.array(
            [nnls(system, target, maxiter=30 * samples)[0] for system in systems]
        )
    except RuntimeError as error:
        raise UnreliableError(_UNDECIDED) from error
    # Each answer has a certificate: separating weights, or constraints with a zero convex sum.
    weights = _matvec(constraints.mT, multipliers)
    inseparable = _matvec(constraints, weights).min(axis=1) <= 0
    if (np.linalg.norm(weights[inseparable], axis=1) > _MIN_MARGIN).any():
        raise UnreliableError(_UNDECIDED)
    weights[inseparable] = np.nan
    weights[:, :-1] /= ranges[:, 0]
    weights[:, -1] -= np.vecdot(weights[:, :-1], mean[:, 0])
    return weights


def is_separable(points: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return whether each training set in ``points[sets, rows, p]`` is linearly separable."""
    # Fisher's direction separates most separable sets, and is far cheaper than the general test.
    features = np.ascontiguousarray(points.mT)
    features = features - features.mean(axis=2, keepdims=True)
    weights = np.linalg.pinv(features @ features.mT) @ (features @ y)[..., None]
    projected = (weights.mT @ features)[:, 0]
    separable = projected[:, y == 0].max(axis=1) + 1e-9 < projected[:, y == 1].min(axis=1)
    if not separable.all():
        weights = separating_weights(points[~separable], y == 1)
        separable[~separable] = np.isfinite(weights).all(axis=1)
    return separable


def inscribed_ellipsoid(
    constraints: np.ndarray, inside: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the centre and the axes (columns) of an ellipsoid that rounds each cone.

    It approximates N(0, I) conditional on ``constraints @ w > 0``. Primal-dual Newton steps
    minimise |w|^2 / 2 - sum(barrier * log(constraints @ w)) from an interior point. Each barrier
    weight follows its constraint's leverage, so that many distant constraints count for no more
    than one near one. The result approximates John's largest inscribed ellipsoid.
    """
    sets, samples, size = constraints.shape
    centres, axes = np.empty((sets, size)), np.empty((sets, size, size))
    active = np.arange(sets)
    centre = inside * np.sqrt(size) / np.linalg.norm(inside, axis=1, keepdims=True)
    barrier = np.full((sets, samples), size / samples)
    dual = barrier / _matvec(constraints, centre)
    for _ in range(_MAX_NEWTON_STEPS):
        slack = _matvec(constraints, centre)
        if not (slack > 0).all():
            break
        scaling = dual / slack
        prior = np.broadcast_to(np.eye(size), (len(active), size, size))
        # QR, because forming the Hessian would square a condition number as large as the data.
        root = np.concatenate([np.sqrt(scaling)[..., None] * constraints, prior], axis=1)
        basis = np.linalg.inv(np.linalg.qr(root, mode="r"))
        rounded = constraints @ basis
        leverage = scaling * np.vecdot(rounded, rounded)
        barrier = (barrier + leverage + _MIN_BARRIER * size / samples) / 2

        step = _matvec(rounded.mT, barrier / slack) - _matvec(basis.mT, centre)
        slack_step = _matvec(rounded, step)
        dual_step = barrier / slack - dual - scaling * slack_step
        residual = np.linalg.norm(step, axis=1) + abs(dual * slack - barrier).sum(axis=1) / size
        centres[active], axes[active] = centre, basis
        centre = centre + _step_length(slack, slack_step) * _matvec(basis, step)
        dual = dual + _step_length(dual, dual_step) * dual_step

        keep = residual > _NEWTON_TOLERANCE
        if not keep.any():
            return centres, axes
        active, constraints, centre, dual, barrier = (
            a[keep] for a in (active, constraints, centre, dual, barrier)
        )
    raise UnreliableError(
        "The separating hyperplanes are too close together for floating point. "
        "Centre the features, or bring them to similar units."
    )


def _matvec(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (matrices @ vectors[..., None])[..., 0]


def _step_length(positive: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Return the fraction of each step, at most 1, that keeps all values safely positive."""
    return _TO_BOUNDARY / np.maximum((-step / positive).max(axis=1, keepdims=True), _TO_BOUNDARY)


FLIGHTS = 24
_FLIGHT_TIME = (0.5, 2.0)  # a coordinate moves by about one radius of the ellipsoid in unit time
_MAX_REFLECTIONS = 1000  # per flight and dimension; about 1 is typical


def billiard_walk(
    constraints: np.ndarray, inside: np.ndarray, rng: np.random.Generator, flights: int = FLIGHTS
) -> np.ndarray:
    """Draw once from N(0, I) conditional on each cone, as `billiard_path` does."""
    return billiard_path(constraints, inside, rng, 1, flights)[0]


def billiard_path(
    constraints: np.ndarray,
    inside: np.ndarray,
    rng: np.random.Generator,
    draws: int,
    flights: int = FLIGHTS,
) -> np.ndarray:
    """Draw from N(0, I) conditional on each cone, as an array of shape (draws, sets, size).

    Parameters
    ----------
    constraints
        Shape (sets, samples, size). Each cone is ``constraints @ w > 0``.
    inside
        A point strictly inside each cone, of shape (sets, size).
    rng
        The source of randomness.
    draws
        The number of draws per cone. They are one flight apart, so they are correlated.
    flights
        The number of burn-in flights before the first draw.
    """
    sets, size = inside.shape
    centre, axes = inscribed_ellipsoid(constraints, inside)
    # The ball of squared radius size + 2 has unit variance, like the target distribution.
    curvature, rotation = np.linalg.eigh(axes.mT @ axes / (size + 2))
    centre *= np.minimum(1, np.sqrt(size) / np.linalg.norm(centre, axis=1, keepdims=True))
    start = rotation.mT @ np.linalg.solve(axes, centre[..., None])
    normals = constraints @ axes @ rotation
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)

    path = _run_flights(
        normals, np.maximum(curvature, 1e-30), start[..., 0], flights + draws - 1, rng
    )

    weights = (axes @ (rotation @ path[-draws:, ..., None]))[..., 0]
    length = np.sqrt(rng.chisquare(size, (draws, sets, 1)))
    return weights * length / np.linalg.norm(weights, axis=2, keepdims=True)


def _run_flights(
    normals: np.ndarray,
    curvature: np.ndarray,
    position: np.ndarray,
    flights: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Move one particle per cone within ``normals @ z > 0`` and ``curvature @ z**2 < 1``.

    Return the position at the start of each flight, followed by the final position.
    """
    sets, size = position.shape
    path = np.empty((flights + 1, sets, size))
    cones = rows = np.arange(sets)
    slack = _matvec(normals, position)
    velocity = np.empty_like(position)
    time_left, flown = np.zeros(sets), np.zeros(sets, int)
    for _ in range(_MAX_REFLECTIONS * flights * size):
        if not time_left.all():
            stopped = np.flatnonzero(time_left == 0)
            path[flown[stopped], cones[stopped]] = position[stopped]
            launch = stopped[flown[stopped] < flights]
            velocity[launch] = rng.standard_normal((len(launch), size))
            time_left[launch] = rng.uniform(*_FLIGHT_TIME, len(launch))
            flown[launch] += 1
            finished = len(stopped) - len(launch)
            if finished == len(cones):
                return path
            if finished > len(cones) / 4:  # Removing fewer would cost more than it saves.
                moving = time_left > 0
                cones, flown, time_left = cones[moving], flown[moving], time_left[moving]
                normals, curvature, slack = normals[moving], curvature[moving], slack[moving]
                position, velocity = position[moving], velocity[moving]
                rows = rows[: len(cones)]

        rate = _matvec(normals, velocity)
        closing = rate / np.maximum(slack, 1e-100)
        wall = closing.argmin(axis=1)
        to_wall = -1 / np.minimum(closing[rows, wall], -1e-100)
        to_ball = _time_to_ball(curvature, position, velocity)
        time = np.minimum(np.minimum(to_wall, to_ball), time_left)
        position += time[:, None] * velocity
        slack += time[:, None] * rate
        time_left -= time

        # A particle whose flight has ended is reflected too, but its velocity is not used again.
        normal = normals[rows, wall]
        on_ball = np.flatnonzero(to_ball <= to_wall)
        outward = curvature[on_ball] * position[on_ball]
        normal[on_ball] = outward / np.sqrt(_dot(outward, outward))[:, None]
        velocity -= 2 * _dot(velocity, normal)[:, None] * normal
    raise UnreliableError(
        "The walk among the separating hyperplanes reached its limit of reflections."
    )


def _time_to_ball(curvature: np.ndarray, position: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """Return the time at which each particle reaches the surface of the ball."""
    scaled = curvature * velocity
    speed, outward = _dot(scaled, velocity), _dot(scaled, position)
    room = np.maximum(1 - _dot(curvature * position, position), 0)
    return (np.sqrt(outward**2 + speed * room) - outward) / speed


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the dot products of rows. For short rows this is faster than `numpy.vecdot`."""
    return np.einsum("ij,ij->i", a, b)
