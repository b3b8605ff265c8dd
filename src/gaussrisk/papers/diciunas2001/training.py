"""Stacks of separable training sets, and a perceptron that stops at zero training error."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from gaussrisk.errors import UnreliableError
from gaussrisk.rlzee.cone import separating_weights

_LEAST_SEPARABLE = 20


class Descent(NamedTuple):
    """Where gradient descent ended on each set."""

    weights: np.ndarray
    steps: np.ndarray
    """Infinite where a training error was left after the last step."""


def class_means(p: int, delta: float, m1: float = 0, m2: float = 0) -> np.ndarray:
    """Return the means of classes 0 and 1, with the offsets along the first two axes."""
    means = np.zeros((2, p))
    means[:, 0] = m1 - delta / 2, m1 + delta / 2
    means[:, 1] = m2
    return means


def separable_noise(
    p: int, n: int, delta: float, sets: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw training sets, and return the separable ones less their class means, and the labels.

    A shift keeps a set separable, so ``noise + class_means(...)[y]`` is separable at any offset.
    """
    y = np.repeat([0, 1], n)
    noise = rng.standard_normal((sets, 2 * n, p))
    separable = ~np.isnan(separating_weights(noise + class_means(p, delta)[y], y == 1)[:, 0])
    if separable.sum() < _LEAST_SEPARABLE:
        raise UnreliableError(
            f"Only {separable.sum()} of {sets:,} training sets are separable at p = {p}, n = {n}. "
            "Lower n, or raise delta or replications."
        )
    return noise[separable], y


def descend(walls: np.ndarray, start: np.ndarray, rate: float, max_steps: int) -> Descent:
    """Step down the gradient of the mean logistic loss until no training point is wrong.

    Parameters
    ----------
    walls
        Each set's `signed_points`, of shape (sets, points, p + 1).
    start
        The initial weights, of shape (sets, p + 1).
    rate, max_steps
        The learning rate, and the limit on the number of steps.
    """
    ended = Descent(np.empty_like(start), np.full(len(start), np.inf))
    active, weights = np.arange(len(start)), start
    for step in range(max_steps + 1):
        margins = (walls @ weights[..., None])[..., 0]
        erring = (margins <= 0).any(axis=1)
        if not erring.all():
            done = active[~erring]
            ended.weights[done], ended.steps[done] = weights[~erring], step
            active, walls, weights, margins = (a[erring] for a in (active, walls, weights, margins))
        if step == max_steps or not len(active):
            break
        weights = weights + rate / walls.shape[1] * (expit(-margins)[:, None] @ walls)[:, 0]
    ended.weights[active] = weights
    return ended
