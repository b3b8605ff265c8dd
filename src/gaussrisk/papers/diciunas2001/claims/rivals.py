"""Sections 1 and 4: RLZEE against Fisher's rule and the perceptron."""

import numpy as np

from gaussrisk.papers.claim import Experiments, Finding, Printed, claim, verdict
from gaussrisk.papers.diciunas2001 import facts
from gaussrisk.papers.diciunas2001.claims.criteria import (
    STANDARD_ERRORS,
    all_or_some,
)

_CENTRED = "m1 == 0 and m2 == 0"
_UNFINISHED = 0.05  # the share of perceptrons that may still err, where they count as well trained


@claim(
    "few-points",
    where="Section 1 (ii)",
    claim="RLZEE works with fewer points a class than features.",
    printed="a comparatively low error for p > n",
    criterion="For centred data with p = 20, at every n < p, the per-set error is below 1/2 by "
    f"{STANDARD_ERRORS} standard errors; partly, if at some.",
    uses=("rivals",),
)
def few_points(results: Experiments, printed: Printed) -> Finding:
    rows = results["rivals"].table().query(f"{_CENTRED} and n < p and classifier == 'rlzee'")
    rows = rows.query("average == 'per-set'").sort_values("n")
    first, last, worst = rows.iloc[0], rows.iloc[-1], rows.loc[rows["error"].idxmax()]
    return Finding(
        f"per-set error {first['error']:.2f} at n = {first['n']}, and {last['error']:.2f} at "
        f"n = {last['n']}",
        all_or_some(rows["error"] + STANDARD_ERRORS * rows["uncertainty"] < 0.5),
        worst["error"],
        worst["uncertainty"],
    )


@claim(
    "fisher-fails",
    where="Section 1 (ii)",
    claim="Fisher's rule does not work with fewer points a class than features.",
    printed="does not work for p > n",
    criterion="For centred data with p = 20, at every n < p, Fisher's rule is undefined or errs "
    f"more than RLZEE by {STANDARD_ERRORS} standard errors; partly, if at some.",
    uses=("rivals",),
)
def fisher_fails(results: Experiments, printed: Printed) -> Finding:
    rows = facts.excess_over_rlzee(results["rivals"], "per-set").query(f"{_CENTRED} and n < p")
    rows = rows[rows["classifier"].str.endswith("fisher")]
    undefined = rows["classifier"] == "pseudo-fisher"
    worse = ~undefined & (rows["excess"] > STANDARD_ERRORS * rows["excess_uncertainty"])
    best = rows.loc[rows["excess"][~undefined].idxmin()]
    outcomes = {"undefined": undefined, "worse than RLZEE": worse, "no worse": ~undefined & ~worse}
    return Finding(
        "; ".join(
            f"{outcome} at n = {facts.listed(rows['n'][where])}"
            for outcome, where in outcomes.items()
            if where.any()
        ),
        all_or_some(undefined | worse),
        best["excess"],
        best["excess_uncertainty"],
    )


@claim(
    "perceptron-bound",
    where="Sections 1 (iii) and 4",
    claim="The RLZEE error of centred data is an upper bound on the error of a perceptron trained "
    "to zero training error.",
    printed="argued, with no experiment",
    criterion=f"On centred data the perceptron is nowhere {STANDARD_ERRORS} standard errors above "
    "eq. 19, from either start; partly, if from one.",
    uses=("rivals",),
)
def perceptron_bound(results: Experiments, printed: Printed) -> Finding:
    rows = facts.excess_over_rlzee(results["rivals"], "pooled")
    rows = rows.query(f"{_CENTRED} and classifier == 'perceptron'")
    below = rows["excess"] <= STANDARD_ERRORS * rows["excess_uncertainty"]
    worst = rows.loc[rows["excess"].idxmax()]
    return Finding(
        "; ".join(
            f"from {facts.start_name(sd)} it is up to {excess.max():.3f} above eq. 19"
            if excess.max() > 0
            else f"from {facts.start_name(sd)} it is always below eq. 19"
            for sd, excess in rows.groupby("start_sd")["excess"]
        ),
        all_or_some(below.groupby(rows["start_sd"]).all()),
        worst["excess"],
        worst["excess_uncertainty"],
    )


@claim(
    "beats-perceptron",
    where="Section 4",
    claim="On non-centred data RLZEE sometimes beats a well-trained perceptron.",
    printed="in some cases, with no experiment",
    criterion=f"At m2 = 10, for some p, n and start at which {1 - _UNFINISHED:.0%} of perceptrons "
    f"reach zero training error, the per-set error is lower by {STANDARD_ERRORS} standard errors.",
    uses=("rivals",),
)
def beats_perceptron(results: Experiments, printed: Printed) -> Finding:
    rows = facts.excess_over_rlzee(results["rivals"], "per-set").query(f"not ({_CENTRED})")
    rows = rows[rows["unfinished_share"] <= _UNFINISHED]
    z = rows["excess"] / rows["excess_uncertainty"]
    best = rows.loc[z.idxmax()]
    return Finding(
        f"per-set error {best['error'] - best['excess']:.3f} against {best['error']:.3f}, at "
        f"p = {best['p']} and n = {best['n']}, from {facts.start_name(best['start_sd'])}",
        verdict(holds=z.max() > STANDARD_ERRORS),
        best["excess"],
        best["excess_uncertainty"],
    )


@claim(
    "better-start",
    where="Section 4",
    claim="Random initial weights are more likely to have a small training error on centred data.",
    printed="argued, with no experiment",
    criterion="The chance of a training error of at most 0.1 is lower at every shift than at the "
    f"centre, by {STANDARD_ERRORS} standard errors; partly, if at some.",
    uses=("descent",),
)
def better_start(results: Experiments, printed: Printed) -> Finding:
    starts = results["descent"].table("starts")
    centre, shifted = starts.query(_CENTRED).iloc[0], starts.query(f"not ({_CENTRED})")
    shares = shifted["good_share"]
    drops = centre["good_share"] - shares
    noise = np.hypot(centre["uncertainty"], shifted["uncertainty"])
    return Finding(
        f"{centre['good_share']:.1%} at the centre, and {shares.min():.2%} to {shares.max():.1%} "
        "off it",
        all_or_some(drops > STANDARD_ERRORS * noise),
        drops.min(),
        noise[drops.idxmin()],
    )


@claim(
    "learns-faster",
    where="Section 4",
    claim="From random weights, a perceptron finishes training sooner on centred data.",
    printed="argued, with no experiment",
    criterion="At every shift and rate, shifting slows more training sets than it speeds up, by "
    f"{STANDARD_ERRORS} standard errors; partly, if at some.",
    uses=("descent",),
)
def learns_faster(results: Experiments, printed: Printed) -> Finding:
    rows = results["descent"].table().query(f"start_sd > 0 and not ({_CENTRED})")
    slower = rows["net_slower_share"] > STANDARD_ERRORS * rows["uncertainty"]
    along, worst = rows["m1"] > 0, rows.loc[rows["net_slower_share"].idxmin()]
    return Finding(
        f"sooner than at {slower[along].sum()} of {along.sum()} settings shifted along m1, and "
        f"{slower[~along].sum()} of {(~along).sum()} along m2",
        all_or_some(slower),
        worst["net_slower_share"],
        worst["uncertainty"],
    )


@claim(
    "start-is-cause",
    where="Section 4",
    claim="Centred data is learned sooner because the initial weights are random.",
    printed="argued, with no experiment",
    criterion="From zero weights, which are not random, no shift slows more training sets than it "
    f"speeds up by {STANDARD_ERRORS} standard errors.",
    uses=("descent",),
)
def start_is_cause(results: Experiments, printed: Printed) -> Finding:
    rows = results["descent"].table().query(f"start_sd == 0 and not ({_CENTRED})")
    slower = rows["net_slower_share"] > STANDARD_ERRORS * rows["uncertainty"]
    worst = rows.loc[rows["net_slower_share"].idxmax()]
    return Finding(
        f"from zero weights, shifting slows training at {slower.sum()} of {len(rows)} settings",
        verdict(holds=not slower.any()),
        worst["net_slower_share"],
        worst["uncertainty"],
    )


CLAIMS = (
    few_points,
    fisher_fails,
    perceptron_bound,
    beats_perceptron,
    better_start,
    learns_faster,
    start_is_cause,
)
