"""Train RLZEE, Fisher's rule and perceptrons on the same sets, centred and shifted."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from gaussrisk.experiments.kind import MAIN
from gaussrisk.experiments.running import Tables
from gaussrisk.experiments.seeds import derive_seed
from gaussrisk.gaussian.discriminants import Moments, lda_rule
from gaussrisk.papers.diciunas2001.rivals.schema import Parameters
from gaussrisk.papers.diciunas2001.training import class_means, descend, separable_noise
from gaussrisk.rlzee.hyperplanes import draw_hyperplanes
from gaussrisk.rlzee.integral import rlzee_error
from gaussrisk.rlzee.training import hyperplane_error, signed_points

Row = dict[str, Any]

_COLUMNS = [
    *("p", "n", "delta", "m1", "m2", "classifier", "start_sd", "average"),
    *("error", "uncertainty", "exact", "unfinished_share", "separable_share"),
]


def run_block(parameters: Parameters, key: dict[str, Any], seed: int) -> Tables:
    p, n, delta = key["p"], key["n"], parameters.delta
    rng = np.random.default_rng(derive_seed(seed, "rivals", p, n, delta))
    noise, y = separable_noise(p, n, delta, parameters.replications, rng)
    start = rng.standard_normal((len(noise), p + 1))

    rows = []
    for m1, m2 in dict.fromkeys([(0.0, 0.0), parameters.shift]):
        means = class_means(p, delta, m1, m2)
        pooled = rlzee_error(p, n, delta, m1, m2)
        exact = {"error": pooled.value, "uncertainty": pooled.uncertainty, "exact": True}
        rows.append({"m1": m1, "m2": m2, "classifier": "rlzee", "average": "pooled", **exact})
        for row, weights in _fits(parameters, noise + means[y], y, start, rng):
            errors = pd.Series(hyperplane_error(weights, means))
            estimate = {"error": errors.mean(), "uncertainty": errors.sem(), "exact": False}
            rows.append({"m1": m1, "m2": m2, "average": "per-set", **row, **estimate})
    share = len(noise) / parameters.replications
    return {MAIN: pd.DataFrame(rows).assign(p=p, n=n, delta=delta, separable_share=share)[_COLUMNS]}


def _fits(
    parameters: Parameters,
    X: np.ndarray,
    y: np.ndarray,
    start: np.ndarray,
    rng: np.random.Generator,
) -> Iterator[tuple[Row, np.ndarray]]:
    """Yield what names each classifier, and its weights for every set."""
    yield {"classifier": "rlzee"}, draw_hyperplanes(X, y, rng)

    singular = len(y) - 2 < X.shape[2]
    yield {"classifier": "pseudo-fisher" if singular else "fisher"}, _fisher(X, singular=singular)

    walls = signed_points(X, y == 1)
    for sd in parameters.start_sd:
        weights, steps = descend(walls, sd * start, parameters.rate, parameters.max_steps)
        unfinished = np.isinf(steps).mean()
        yield {"classifier": "perceptron", "start_sd": sd, "unfinished_share": unfinished}, weights


def _fisher(X: np.ndarray, *, singular: bool) -> np.ndarray:
    sets, points, p = X.shape
    n = points // 2
    classes = X.reshape(sets, 2, n, p)
    means = classes.mean(axis=2)
    deviations = classes - means[:, :, None]
    moments = Moments((n, n), means, deviations.mT @ deviations / (n - 1))
    rule = lda_rule(moments, log_odds=0, shrinkage=0, singular=singular)
    return np.column_stack([rule.weights, rule.intercept])
