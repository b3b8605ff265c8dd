"""Apply the paper's transformation T, and draw random lines."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import kstest

from gaussrisk.experiments.kind import MAIN
from gaussrisk.experiments.running import Tables
from gaussrisk.experiments.seeds import derive_seed
from gaussrisk.papers.diciunas2001.plane.schema import Parameters

_BINS = 30
_FARTHEST_BIN = 5

# The integrals of Dičiūnas (2001), eq. 20 and 21, and where each is drawn.
_LAWS = {
    "distance": (lambda r: r / np.hypot(1, r), _FARTHEST_BIN),
    "angle": (lambda alpha: alpha / np.pi, np.pi),
}


def run_block(parameters: Parameters, key: dict[str, Any], seed: int) -> Tables:
    shown = np.random.default_rng(derive_seed(seed, "lines shown"))
    tested = np.random.default_rng(derive_seed(seed, "lines tested"))
    lines = shown.standard_normal((parameters.lines, 3))
    return {
        "rotation": _rotation(np.array(parameters.c1), np.array(parameters.c2)),
        "lines": pd.DataFrame(lines, columns=["a1", "a2", "a0"]),
        **_compare_with_laws(*tested.standard_normal((3, parameters.replications))),
    }


def _rotation(c1: np.ndarray, c2: np.ndarray) -> pd.DataFrame:
    # The rows of T as Section 2 prints them, so that eq. 9 can be checked against them.
    delta = np.linalg.norm(c1 - c2)
    first = (c1 - c2) / delta
    second = c1 + c2 - (c1 @ c1 - c2 @ c2) / delta**2 * (c1 - c2)
    second *= delta / 2 / np.sqrt((c1 @ c1) * (c2 @ c2) - (c1 @ c2) ** 2)
    points = np.array([c1, c2, (c1 + c2) / 2])
    return pd.DataFrame(
        {
            "point": ["c1", "c2", "midpoint"],
            "x1": points[:, 0],
            "x2": points[:, 1],
            "new_x1": points @ first,
            "new_x2": points @ second,
        }
    )


def _compare_with_laws(a1: np.ndarray, a2: np.ndarray, a0: np.ndarray) -> Tables:
    samples = {"distance": abs(a0) / np.hypot(a1, a2), "angle": np.arctan2(a2, a1) % np.pi}
    tests, histograms = [], []
    for quantity, (distribution, end) in _LAWS.items():
        sample = samples[quantity]
        test = kstest(sample, distribution, method="asymp")
        tests.append((quantity, len(sample), test.statistic, test.pvalue))
        counts, edges = np.histogram(sample, _BINS, (0, end))
        density = counts / (len(sample) * np.diff(edges))
        bins = {"quantity": quantity, "left": edges[:-1], "right": edges[1:], "density": density}
        histograms.append(pd.DataFrame(bins))
    return {
        MAIN: pd.DataFrame(tests, columns=["quantity", "lines", "largest_gap", "p_value"]),
        "histograms": pd.concat(histograms, ignore_index=True),
    }
