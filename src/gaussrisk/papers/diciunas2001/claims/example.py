"""Example 1 and Figs. 4-6."""

import numpy as np
import pandas as pd

from gaussrisk.papers.claim import Experiments, Finding, Printed, claim
from gaussrisk.papers.diciunas2001 import facts
from gaussrisk.papers.diciunas2001.claims.criteria import (
    CLOSE,
    LAST_DIGIT,
    STANDARD_ERRORS,
    all_or_some,
)

_TAIL = 1  # per cent, at each end
_OFFSET_DIGIT = 1e-3
_PLAUSIBLE = (
    f"Each lies between percentiles {_TAIL} and {100 - _TAIL} of the experiment, repeated on "
    "separable training sets; partly, if some do."
)


def _errors(results: Experiments, average: str) -> pd.DataFrame:
    table = results["example1"].table()
    return table[table["average"] == average].set_index("case")


def _placed(results: Experiments, percentiles: str, sets: str) -> Finding:
    cases = results["example1"].table("experiment")
    tails = np.minimum(cases[percentiles], 100 - cases[percentiles])
    worst = cases.loc[tails.idxmin()]
    return Finding(
        f"at percentiles {facts.listed(cases[percentiles], '.0f')} among training sets",
        all_or_some(tails >= _TAIL),
        worst[percentiles],
        np.sqrt(worst[percentiles] * (100 - worst[percentiles]) / worst[sets]),
    )


@claim(
    "example-offsets",
    where="Example 1",
    claim="The three pairs of means have the stated offsets.",
    printed="(m1, m2) = (7√2, 3.5√2), (0, 11.068) and (0, 0)",
    criterion=f"Eq. 9 gives each within {_OFFSET_DIGIT:g}; partly, if some.",
    uses=("example1",),
)
def example_offsets(results: Experiments, printed: Printed) -> Finding:
    ours = _errors(results, "pooled")[["m1", "m2"]]
    gaps = (ours - pd.DataFrame(printed["example1"]).T[["m1", "m2"]]).abs().max(axis=1)
    measured = facts.listed(f"({m1:.3f}, {m2:.3f})" for m1, m2 in ours.to_numpy())
    return Finding(measured, all_or_some(gaps <= _OFFSET_DIGIT), gaps.max(), 0)


@claim(
    "example-theory",
    where="Example 1",
    claim="Eq. 19 has the stated values in the very bad, very good and good cases.",
    printed="0.1207, 0.0376 and 0.0431",
    criterion="Each is within one unit of the last printed digit; partly, if some are.",
    uses=("example1",),
)
def example_theory(results: Experiments, printed: Printed) -> Finding:
    ours = _errors(results, "pooled")
    gaps = (ours["error"] - pd.DataFrame(printed["example1"]).loc["theory"]).abs()
    measured = facts.listed(ours["error"], ".5f")
    return Finding(measured, all_or_some(gaps <= LAST_DIGIT), gaps.max(), ours["uncertainty"].max())


@claim(
    "example-errors",
    where="Example 1",
    claim="On one training set, the separating lines have the stated mean errors.",
    printed="0.1242, 0.0373 and 0.0458",
    criterion=_PLAUSIBLE,
    uses=("example1",),
)
def example_errors(results: Experiments, printed: Printed) -> Finding:
    return _placed(results, "error_percentile", "sets_with_lines")


@claim(
    "example-counts",
    where="Example 1",
    claim="The stated numbers of random lines separate that training set.",
    printed="134 of 50,000, 51 of 2,000 and 173 of 1,000",
    criterion=_PLAUSIBLE,
    uses=("example1",),
)
def example_counts(results: Experiments, printed: Printed) -> Finding:
    return _placed(results, "kept_percentile", "separable_sets")


@claim(
    "example-agreement",
    where="Example 1",
    claim="The experiment on one training set estimates the theoretical error.",
    printed="0.1242 for 0.1207, 0.0373 for 0.0376, and 0.0458 for 0.0431",
    criterion=f"In each case eq. 19 is within {CLOSE:.0%} of the experiment's mean over training "
    "sets; partly, if in some.",
    uses=("example1",),
)
def example_agreement(results: Experiments, printed: Printed) -> Finding:
    pooled, per_set = _errors(results, "pooled"), _errors(results, "per-set")
    ratio = pooled["error"] / per_set["error"]
    return Finding(
        f"the experiment's means are {facts.listed(per_set['error'], '.4f')}",
        all_or_some((ratio - 1).abs() <= CLOSE),
        ratio.max(),
        (ratio * per_set["uncertainty"] / per_set["error"])[ratio.idxmax()],
    )


@claim(
    "example-poor-lines",
    where="Figs. 4-6",
    claim="Separating lines with a large error are commonest in the very bad case, and rarest in "
    "the very good one.",
    printed="shown for one training set",
    criterion="Averaged over separable sets, the share of lines with an error above 0.1 falls from "
    f"very bad to good to very good, by {STANDARD_ERRORS} standard errors each; partly, if once.",
    uses=("example1",),
)
def example_poor_lines(results: Experiments, printed: Printed) -> Finding:
    cases = results["example1"].table("experiment").set_index("case")
    cases = cases.loc[["very bad", "good", "very good"]]
    shares, spreads = cases["poor_share"], cases["poor_share_uncertainty"]
    falls, noise = -shares.diff()[1:], np.hypot(spreads, spreads.shift())[1:]
    return Finding(
        facts.listed(f"{share:.1%} ({name})" for name, share in shares.items()),
        all_or_some(falls > STANDARD_ERRORS * noise),
        falls.min(),
        noise[falls.idxmin()],
    )


CLAIMS = (
    example_offsets,
    example_theory,
    example_errors,
    example_counts,
    example_agreement,
    example_poor_lines,
)
