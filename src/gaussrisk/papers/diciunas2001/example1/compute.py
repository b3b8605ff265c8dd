"""Repeat Example 1 on many training sets, and carry it out in full on one of them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import percentileofscore

from gaussrisk.errors import UnreliableError
from gaussrisk.experiments.kind import MAIN
from gaussrisk.experiments.running import Tables
from gaussrisk.experiments.seeds import derive_seed
from gaussrisk.gaussian.geometry import geometry
from gaussrisk.papers.diciunas2001.example1.schema import SETS_A_BLOCK, Case, Parameters
from gaussrisk.papers.diciunas2001.example1.trials import case_means, place, run_trials
from gaussrisk.rlzee.integral import rlzee_error
from gaussrisk.rlzee.rejection import separating_hyperplanes
from gaussrisk.rlzee.training import hyperplane_error

_LEAST_SETS = 20


def run_block(parameters: Parameters, key: dict[str, Any], seed: int) -> Tables:
    n, index = parameters.n, key["index"]
    y = np.repeat([0, 1], n)
    rng = np.random.default_rng(derive_seed(seed, "example sets", n, index))
    noise = rng.standard_normal((key["sets"], 2 * n, 2))
    numbers = index * SETS_A_BLOCK + np.arange(len(noise))

    trials = {}
    for case in parameters.cases:
        rng = np.random.default_rng(derive_seed(seed, "example lines", case.c1, case.c2, n, index))
        trials[case.name] = run_trials(place(noise, y, case), y, case, parameters.large_error, rng)
    sets = pd.concat(frame.assign(case=name, set=numbers) for name, frame in trials.items())
    if index:
        return {"sets": sets}
    acceptance = next(iter(trials.values()))["acceptance"]
    ranked = acceptance[acceptance > 0].sort_values(kind="stable").index
    _require(len(ranked), "are separable", "Lower n, or move c1 and c2 apart.")
    shown = ranked[round(parameters.shown_percentile / 100 * (len(ranked) - 1))]
    return {"sets": sets, **_by_rejection(parameters, noise[shown], y, seed)}


def merge(parameters: Parameters, tables: Tables) -> Tables:
    errors, experiments = [], []
    for case in parameters.cases:
        sets, lines = (tables[key][tables[key]["case"] == case.name] for key in ("sets", "lines"))
        delta, m1, m2 = geometry(case.c1, case.c2)
        pooled = rlzee_error(2, parameters.n, delta, m1, m2)
        per_set = sets["expected_error"]
        where = {"case": case.name, "n": parameters.n, "delta": delta, "m1": m1, "m2": m2}
        errors += [
            (*where.values(), "pooled", pooled.value, pooled.uncertainty, True),
            (*where.values(), "per-set", per_set.mean(), per_set.sem(), False),
        ]
        shown = {"draws": case.draws, "kept": len(lines), "kept_error": lines["error"].mean()}
        exact = {"exact_acceptance": np.exp(pooled.log_p_zee)}
        experiments.append({"case": case.name, **shown, **_over_sets(sets, case), **exact})
    columns = [*where, "average", "error", "uncertainty", "exact"]
    return {
        **tables,
        MAIN: pd.DataFrame(errors, columns=columns),
        "experiment": pd.DataFrame(experiments),
    }


def _by_rejection(parameters: Parameters, noise: np.ndarray, y: np.ndarray, seed: int) -> Tables:
    """Do just what the paper did, on one set."""
    points, lines = [], []
    for case in parameters.cases:
        rng = np.random.default_rng(derive_seed(seed, "example rejection", case.c1, case.c2))
        X = place(noise, y, case)
        weights = separating_hyperplanes(X, y, case.draws, rng)
        error = hyperplane_error(weights, case_means(case))
        points.append(
            pd.DataFrame({"case": case.name, "class": 2 - y, "x1": X[:, 0], "x2": X[:, 1]})
        )
        a1, a2, a0 = weights.T
        lines.append(
            pd.DataFrame({"case": case.name, "a1": a1, "a2": a2, "a0": a0, "error": error})
        )
    return {"points": pd.concat(points), "lines": pd.concat(lines)}


def _over_sets(sets: pd.DataFrame, case: Case) -> dict[str, float]:
    """Describe the experiment's outcomes, and place the reported one among them."""
    separable = sets[sets["acceptance"] > 0]
    errors = separable["kept_error"].dropna()
    _require(len(errors), "kept a line", "Raise draws or replications.")
    return {
        "separable_sets": len(separable),
        "sets_with_lines": len(errors),
        "median_kept": separable["kept"].median(),
        "kept_percentile": percentileofscore(separable["kept"], case.reported_kept, kind="mean"),
        "error_5th": errors.quantile(0.05),
        "error_95th": errors.quantile(0.95),
        "error_percentile": percentileofscore(errors, case.reported_error, kind="mean"),
        "poor_share": separable["poor_share"].mean(),
        "poor_share_uncertainty": separable["poor_share"].sem(),
        "acceptance": sets["acceptance"].mean(),
        "acceptance_uncertainty": sets["acceptance"].sem(),
    }


def _require(count: int, state: str, remedy: str) -> None:
    if count < _LEAST_SETS:
        raise UnreliableError(f"Only {count} of Example 1's training sets {state}. {remedy}")
