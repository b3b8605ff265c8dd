"""Example 1's experiment on a stack of training sets, without drawing the lines that fail."""

import numpy as np
import pandas as pd

from gaussrisk.papers.diciunas2001.example1.schema import Case
from gaussrisk.rlzee.polygon import Polygons
from gaussrisk.rlzee.training import hyperplane_error

_SLICES = 32  # lines a set for its expected values, which so never lack a line
_SETS_AT_ONCE = 250


def case_means(case: Case) -> np.ndarray:
    """Return the means by label: the paper's first class, on the positive side, has label 1."""
    return np.array([case.c2, case.c1])


def place(noise: np.ndarray, y: np.ndarray, case: Case) -> np.ndarray:
    """Turn and shift sets, given about their class means with the first axis from c2 to c1."""
    means = case_means(case)
    cosine, sine = (means[1] - means[0]) / np.linalg.norm(means[1] - means[0])
    return means[y] + noise @ np.array([[cosine, sine], [-sine, cosine]])


def run_trials(
    X: np.ndarray, y: np.ndarray, case: Case, large_error: float, rng: np.random.Generator
) -> pd.DataFrame:
    """Try `case.draws` lines on each set. An inseparable set has acceptance 0 and no errors.

    The number kept is binomial, and the lines kept are uniform on the set's polygon.
    """
    means, polygons = case_means(case), Polygons(X, y == 1)
    kept = rng.binomial(case.draws, polygons.acceptance)
    errors = hyperplane_error(polygons.draw(_SLICES, rng), means)
    trials = pd.DataFrame(
        {
            "acceptance": polygons.acceptance,
            "expected_error": errors.mean(axis=0),
            "poor_share": (errors > large_error).mean(axis=0),
            "kept": kept,
            "kept_error": _mean_errors(X[polygons.separable], y, means, kept, rng),
        },
        index=np.flatnonzero(polygons.separable),
    )
    return trials.reindex(range(len(X))).fillna({"acceptance": 0, "kept": 0})


def _mean_errors(
    X: np.ndarray, y: np.ndarray, means: np.ndarray, kept: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Average the error of `kept` independent separating lines of each set; NaN for none."""
    sums, order = np.zeros(len(X)), kept.argsort(kind="stable")
    for start in range(0, len(X), _SETS_AT_ONCE):  # sets that need about as many lines go together
        sets = order[start : start + _SETS_AT_ONCE]
        polygons = Polygons(X[sets], y == 1)
        for line in range(kept[sets].max()):
            sums[sets] += (line < kept[sets]) * hyperplane_error(polygons.draw(1, rng)[0], means)
    return sums / np.where(kept, kept, np.nan)
