"""Simulate a point, and hold the simulations against the integral."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from gaussrisk.errors import GaussriskWarning, UnreliableError
from gaussrisk.experiments.kind import MAIN
from gaussrisk.experiments.rlzee_grid import AXES
from gaussrisk.experiments.running import Tables
from gaussrisk.experiments.seeds import derive_seed
from gaussrisk.experiments.validation.schema import MAX_STANDARD_ERRORS, Parameters
from gaussrisk.rlzee.integral import TOLERANCE, rlzee_error
from gaussrisk.rlzee.simulation import simulate_rlzee

_MAX_NAMED = 5


def run_block(parameters: Parameters, key: dict[str, Any], seed: int) -> Tables:
    point, average = dict(zip(AXES, key["point"], strict=True)), key["average"]
    row = {**point, "average": average, "error": np.nan, "uncertainty": np.nan, "exact": False}
    row |= {"separable_share": np.nan, "failure": ""}
    try:
        result = simulate_rlzee(
            **point, average=average, target_se=parameters.target_se, seed=derive_seed(seed, key)
        )
    except UnreliableError as error:
        row["failure"] = str(error)
    else:
        row |= {"error": result.value, "uncertainty": result.uncertainty}
        if result.separable_share is not None:
            row["separable_share"] = result.separable_share
    return {MAIN: pd.DataFrame([row])}


def merge(parameters: Parameters, tables: Tables) -> Tables:
    table = tables[MAIN]
    exact = rlzee_error(*(table[axis].to_numpy() for axis in AXES)).value
    z = (table["error"] - exact) / np.hypot(table["uncertainty"], TOLERANCE)
    after = table.columns.get_loc("exact") + 1
    table.insert(after, "pooled_exact", exact)
    table.insert(after + 1, "z", z.where(table["average"] == "pooled"))

    if not (off := table[table["z"].abs() > MAX_STANDARD_ERRORS]).empty:
        cases = [
            f"{_place(row)}: simulated {row.error:.6g}, exact {row.pooled_exact:.6g}, "
            f"{abs(row.z):.1f} standard errors apart"
            for row in off.head(_MAX_NAMED).itertuples()
        ]
        raise UnreliableError(
            f"The simulation contradicts the integral at {len(off)} of {parameters.points} points, "
            "so trust neither there, and please report it.\n" + "\n".join(cases)
        )
    if not (failed := table[table["failure"] != ""]).empty:
        first = next(failed.itertuples())
        warnings.warn(
            f"{len(failed)} of {len(table)} simulations gave no number; the column 'failure' says "
            f"why. The first is {first.average} at {_place(first)}: {first.failure}",
            GaussriskWarning,
            stacklevel=1,
        )
    return {MAIN: table}


def _place(row: Any) -> str:
    return ", ".join(f"{axis} = {getattr(row, axis):g}" for axis in AXES)
