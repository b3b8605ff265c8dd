"""Trace the ridge of eq. 19, search it for local extrema, and follow it far from the origin."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gaussrisk.experiments.kind import MAIN
from gaussrisk.experiments.running import Tables
from gaussrisk.papers.diciunas2001.landscape.extrema import Extremum, Surface, local_extrema
from gaussrisk.papers.diciunas2001.landscape.schema import Parameters
from gaussrisk.rlzee.domain import MAX_OFFSET
from gaussrisk.rlzee.integral import rlzee_error

_LABELS = {"average": "pooled", "exact": True}
_RIDGE_POINTS, _RIDGE_ZOOMS = 41, 3
_HALF_STEP = 0.01  # of the differences that give the slopes


def run_block(parameters: Parameters, key: dict[str, Any], seed: int) -> Tables:
    surface = partial(rlzee_error, parameters.p, parameters.n, parameters.delta)
    if key["part"] == "ridge":
        ridge = pd.DataFrame([_crest(surface, m1) for m1 in parameters.ridge_m1])
        ridge.insert(2, "power_law", ridge["m1"] ** parameters.exponent)
        return {MAIN: ridge.assign(**_LABELS)}
    if key["part"] == "extrema":
        axis = np.linspace(0, parameters.extent, parameters.points)
        values = surface(axis[:, None], axis).value
        extrema = pd.DataFrame(local_extrema(surface, axis, values), columns=Extremum._fields)
        numbers = dict.fromkeys(Extremum._fields[1:], float)  # also when there is no row
        return {
            "extrema": extrema.astype(numbers).assign(**_LABELS),
            "axis": pd.DataFrame({"m1": axis, "error": values[:, 0]}),
        }
    far = [_far(parameters, growing) for growing in ("m1", "m2")]
    return {"far": pd.concat(far, ignore_index=True).assign(**_LABELS)}


def _crest(surface: Surface, m1: float) -> dict[str, float]:
    """Find the m2 of greatest error, on ever finer grids. It is NaN if the error only rises."""
    end = 2 * m1 + 2
    low, high = 0.0, end
    for _ in range(_RIDGE_ZOOMS):
        m2 = np.linspace(low, high, _RIDGE_POINTS)
        errors = surface(np.array(m1), m2)
        best = errors.value.argmax()
        low, high = m2[max(best - 1, 0)], m2[min(best + 1, _RIDGE_POINTS - 1)]
    crest = {"m2": m2[best], "error": errors.value[best], "uncertainty": errors.uncertainty[best]}
    return {"m1": m1, **(crest if m2[best] < end else dict.fromkeys(crest, np.nan))}


def _far(parameters: Parameters, growing: str) -> pd.DataFrame:
    surface = partial(rlzee_error, parameters.p, parameters.n, parameters.delta)
    held, grown = (a.ravel() for a in np.meshgrid(parameters.held, parameters.distances))
    m1, m2 = (grown, held) if growing == "m1" else (held, grown)
    # Three values of each offset, so that the points of a row share their nodes.
    stencil = _HALF_STEP * np.array([-1, 0, 1])
    near1, near2 = (np.minimum(m[:, None] + stencil, MAX_OFFSET) for m in (m1, m2))
    near = surface(near1[:, :, None], near2[:, None, :])
    return pd.DataFrame(
        {
            "growing": growing,
            "m1": m1,
            "m2": m2,
            "error": near.value[:, 1, 1],
            "uncertainty": near.uncertainty[:, 1, 1],
            "slope_m1": (near.value[:, 2, 1] - near.value[:, 0, 1]) / np.ptp(near1, axis=1),
            "slope_m2": (near.value[:, 1, 2] - near.value[:, 1, 0]) / np.ptp(near2, axis=1),
            "slope_uncertainty": 2 * near.uncertainty.max(axis=(1, 2)) / _HALF_STEP,
        }
    )
