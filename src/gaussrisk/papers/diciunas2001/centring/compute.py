"""Compare the pooled error of centred data with that at a grid of offsets."""

from typing import Any

import numpy as np
import pandas as pd

from gaussrisk.experiments.kind import MAIN
from gaussrisk.experiments.running import Tables
from gaussrisk.papers.diciunas2001.centring.schema import Parameters
from gaussrisk.rlzee.integral import rlzee_error


def run_block(parameters: Parameters, key: dict[str, Any], seed: int) -> Tables:
    return {MAIN: pd.DataFrame([_row(parameters, key["p"], n) for n in parameters.n])}


def _row(parameters: Parameters, p: int, n: int) -> dict[str, Any]:
    m1, m2 = np.meshgrid(parameters.m1, parameters.m2, indexing="ij")
    centred = rlzee_error(p, n, parameters.delta)
    shifted = rlzee_error(p, n, parameters.delta, m1, m2)
    best = np.where((m1 == 0) & (m2 == 0), np.inf, shifted.value).argmin()
    bound = max(centred.uncertainty, shifted.uncertainty.max())
    return {
        "p": p,
        "n": n,
        "delta": parameters.delta,
        "average": "pooled",
        "error": centred.value,
        "uncertainty": bound,
        "exact": True,
        "far_error": shifted.value[0, -1],
        "least_shifted_error": shifted.value.flat[best],
        "least_m1": m1.flat[best],
        "least_m2": m2.flat[best],
        # A tie within the numerical error goes to the centre.
        "centred_is_best": shifted.value.flat[best] > centred.value - 2 * bound,
    }
