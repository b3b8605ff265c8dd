"""Find the local extrema of a surface that is even in both of its arguments."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter

from gaussrisk.estimate import Estimate

Surface = Callable[[np.ndarray, np.ndarray], Estimate]

_BOX = np.linspace(-2, 2, 41)  # in steps of the coarse grid


class Extremum(NamedTuple):
    type: str
    m1: float
    m2: float
    error: float
    uncertainty: float
    depth: float
    """How far the error is from this value, at the least, all round the edge of a small box."""


def local_extrema(surface: Surface, axis: np.ndarray, values: np.ndarray) -> Iterator[Extremum]:
    """Yield the extrema among `values`, the surface on ``axis x axis``, that a finer grid confirms.

    A coarse grid also shows false peaks along any ridge that crosses it at a slant.
    """
    step = axis[1]
    for name, sign in (("minimum", 1), ("maximum", -1)):
        # Mirrored, so that a point on either axis has neighbours all round. Only there is it right.
        lowest = sign * values == minimum_filter(sign * values, size=3, mode="mirror")
        for i, j in np.argwhere(lowest[:-1, :-1]):
            m1, m2 = axis[i] + step * _BOX, axis[j] + step * _BOX
            box = surface(m1[:, None], m2)
            heights = sign * box.value
            edge = min(heights[[0, -1]].min(), heights[:, [0, -1]].min())
            depth = edge - heights.min()
            if depth > 2 * np.max(box.uncertainty):
                best = np.unravel_index(heights.argmin(), heights.shape)
                where = round(abs(m1[best[0]]), 10), round(abs(m2[best[1]]), 10)
                yield Extremum(name, *where, box.value[best], box.uncertainty[best], depth)
