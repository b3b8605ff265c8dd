"""Evaluate a block of a surface."""

from typing import Any

import numpy as np
import pandas as pd

from gaussrisk.experiments.kind import MAIN
from gaussrisk.experiments.running import Tables
from gaussrisk.experiments.surface.schema import Parameters
from gaussrisk.rlzee.integral import rlzee_error


def run_block(parameters: Parameters, key: dict[str, Any], seed: int) -> Tables:
    p, n, delta = (np.array(axis)[:, None, None] for axis in zip(*key["problems"], strict=True))
    m1, m2 = np.array(parameters.m1[slice(*key["m1"])])[:, None], np.array(parameters.m2)
    result = rlzee_error(p, n, delta, m1, m2)
    grid = {"p": p, "n": n, "delta": delta, "m1": m1, "m2": m2}
    table = pd.DataFrame(
        {name: np.broadcast_to(axis, result.value.shape).ravel() for name, axis in grid.items()}
    )
    return {
        MAIN: table.assign(
            average=result.average,
            error=result.value.ravel(),
            uncertainty=result.uncertainty.ravel(),
            exact=result.exact,
        )
    }
