"""Count a perceptron's gradient steps on the same training sets, centred and shifted."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from gaussrisk.experiments.kind import MAIN
from gaussrisk.experiments.running import Tables
from gaussrisk.experiments.seeds import derive_seed
from gaussrisk.papers.diciunas2001.descent.schema import Parameters
from gaussrisk.papers.diciunas2001.training import class_means, descend, separable_noise
from gaussrisk.rlzee.training import signed_points

_STARTS_A_SET = 100

Places = Iterator[tuple[dict[str, float], np.ndarray]]


def run_block(parameters: Parameters, key: dict[str, Any], seed: int) -> Tables:
    p, n, delta = parameters.p, parameters.n, parameters.delta
    rng = np.random.default_rng(derive_seed(seed, "descent", p, n, delta))  # the same in each block
    noise, y = separable_noise(p, n, delta, parameters.replications, rng)
    shifts = parameters.shifts
    offsets = [(0.0, 0.0), *((m1, 0.0) for m1 in shifts), *((0.0, m2) for m2 in shifts)]
    places = (
        ({"m1": m1, "m2": m2}, signed_points(noise + class_means(p, delta, m1, m2)[y], y == 1))
        for m1, m2 in offsets
    )
    if not key:
        return {"starts": _good_starts(places, parameters.good_start, rng)}
    start = key["start_sd"] * rng.standard_normal((len(noise), p + 1))
    return {MAIN: _steps(places, start, key, parameters.max_steps)}


def _good_starts(places: Places, good: float, rng: np.random.Generator) -> pd.DataFrame:
    rows = []
    for place, walls in places:
        sets, _, size = walls.shape
        hits = np.zeros(sets)
        for _ in range(_STARTS_A_SET):
            hits += (walls @ rng.standard_normal((sets, size, 1)) <= 0).mean(axis=(1, 2)) <= good
        shares = pd.Series(hits / _STARTS_A_SET)
        rows.append({**place, "good_share": shares.mean(), "uncertainty": shares.sem()})
    return pd.DataFrame(rows)


def _steps(places: Places, start: np.ndarray, run: dict[str, float], limit: int) -> pd.DataFrame:
    counts = [(place, descend(walls, start, run["rate"], limit).steps) for place, walls in places]
    centred = counts[0][1]
    rows = []
    for place, steps in counts:
        # A comparison set by set stays valid where one of the two runs hit the limit.
        later = pd.Series((steps > centred).astype(float) - (steps < centred))
        quartiles = np.quantile(steps, [0.25, 0.5, 0.75], method="lower")
        lower, median, upper = np.where(np.isinf(quartiles), np.nan, quartiles)
        rows.append(
            {
                **run,
                **place,
                "median_steps": median,
                "lower_quartile": lower,
                "upper_quartile": upper,
                "unfinished_share": np.isinf(steps).mean(),
                "net_slower_share": later.mean(),
                "uncertainty": later.sem(),
            }
        )
    return pd.DataFrame(rows)
