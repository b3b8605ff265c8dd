"""From a classifier's scores to a table of its boundary, so that figures need no model."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from contourpy import contour_generator

from gaussrisk.compare.classifiers import scores
from gaussrisk.compare.extraction import rule_of
from gaussrisk.experiments.comparison.view import View
from gaussrisk.gaussian.rules import LinearRule

Score = Callable[[np.ndarray], np.ndarray]

_LINE_RESOLUTION = 2001
_BISECTIONS = 30
_NUMBERS_AT_ONCE = 2**20


def trace_boundary(model: Any, view: View, *, resolution: int = 201) -> pd.DataFrame:
    """Find where, inside a view's frame, a classifier changes its mind.

    Parameters
    ----------
    model
        A fitted classifier of the classes 0 and 1, or a `LinearRule` or `QuadraticRule`.
    view
        The line or plane to look in.
    resolution
        Grid points along each side of a plane. A region thinner than their spacing may be missed.

    Returns
    -------
    In a plane, ``piece, x, y``: the vertices of each polyline, in order. On a line, ``piece, x``:
    a row for each threshold. There are no rows if the boundary lies outside the frame.
    """
    rule = rule_of(model)
    in_space = rule or partial(scores, model)

    def score(coordinates: np.ndarray) -> np.ndarray:
        parts = 1 + len(coordinates) * len(view.origin) // _NUMBERS_AT_ONCE
        return np.concatenate([in_space(view.embed(u)) for u in np.array_split(coordinates, parts)])

    if len(view.limits) == 1:
        x = _thresholds(score, *view.limits[0])
        return pd.DataFrame({"piece": np.arange(len(x)), "x": x})
    # Contours interpolate linearly, so the frame's corners give a straight line exactly.
    lines = _contours(score, view.limits, 2 if isinstance(rule, LinearRule) else resolution)
    x, y = np.vstack([np.empty((0, 2)), *lines]).T
    piece = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    return pd.DataFrame({"piece": piece, "x": x, "y": y})


def _thresholds(score: Score, low: float, high: float) -> np.ndarray:
    grid = np.linspace(low, high, _LINE_RESOLUTION)
    side = score(grid[:, None]) > 0
    changes = np.flatnonzero(side[1:] != side[:-1])
    left, right = grid[changes], grid[changes + 1]
    for _ in range(_BISECTIONS if len(changes) else 0):
        middle = (left + right) / 2
        as_left = (score(middle[:, None]) > 0) == side[changes]
        left, right = np.where(as_left, middle, left), np.where(as_left, right, middle)
    return (left + right) / 2


def _contours(score: Score, limits: np.ndarray, resolution: int) -> list[Any]:
    x, y = np.meshgrid(*(np.linspace(low, high, resolution) for low, high in limits))
    z = score(np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)
    return list(contour_generator(x, y, z, line_type="Separate").lines(0))
