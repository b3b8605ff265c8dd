"""Plans for logistic regression's calibration slope: their time, their precision, and Riley's n.

    OMP_NUM_THREADS=1 python benchmarks/clinical_plans.py [speed] [figure]

The loop fits scikit-learn's logistic regression, and finds its slope on a test set. It is timed on
100 fits, and scaled to the fewest that would fix N as precisely as the plan does, at a single N. A
search needs several such N, so the ratio is a lower bound. `figure` draws docs/figures/riley.png.
"""

import sys
import time
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import gaussrisk as gr
from gaussrisk.planning.riley import slope_in_cohort
from gaussrisk.plotting.theme import INK, PALETTE, subplots

STUDIES = [(15, 0.78, 0.12), (10, 0.85, 0.2), (30, 0.85, 0.3), (10, 0.9, 0.1), (1000, 0.85, 0.3)]
SEEDS, FITS, TEST_POINTS = 12, 100, 20_000


def plan_for(classes, classifier="logistic", seed=0):
    return gr.samples_needed(classes, classifier, metric="calibration-slope", target=0.9, seed=seed)


def cohort(classes, total, rng):
    cases = rng.binomial(total, classes.prevalence)
    return classes.sample((total - cases, cases), seed=rng)


def loop(classes, total):
    """The seconds for each fit, and the variance of its slope."""
    rng, slopes = np.random.default_rng(0), []
    model = LogisticRegression(C=np.inf, solver="newton-cholesky")
    test, labels = cohort(classes, TEST_POINTS, rng)
    start = time.process_time()
    for _ in range(FITS):
        log_odds = model.fit(*cohort(classes, total, rng)).decision_function(test)
        slopes.append(model.fit(log_odds[:, None], labels).coef_.item())
    return (time.process_time() - start) / FITS, np.var(slopes, ddof=1)


def speed():
    plan_for(gr.GaussianClasses.spherical(3, auc=0.8), "lda")  # loads the libraries
    for p, auc, prevalence in STUDIES:
        classes = gr.GaussianClasses.spherical(p, auc=auc, prevalence=prevalence)
        start = time.process_time()
        totals = [plan_for(classes, seed=seed).total for seed in range(SEEDS)]
        ours, total = (time.process_time() - start) / SEEDS, round(np.mean(totals))
        sd = np.std(totals, ddof=1)
        print(f"p = {p}, AUC {auc}, prevalence {prevalence}: N = {total:,}, ", end="")
        print(f"sd over seeds {sd / total:.2%}, {ours:.2f} s", end="")
        if p <= 30:
            low, high = (slope_in_cohort(classes, round(k * total), 0) for k in (0.8, 1.2))
            seconds, variance = loop(classes, total)
            fits = variance / (sd * (high - low) / (0.4 * total)) ** 2
            print(f"; the loop needs {fits:,.0f} fits: {fits * seconds / ours:,.0f} times", end="")
        print(flush=True)


def figure():
    aucs = np.linspace(0.65, 0.95, 13)
    plans = [plan_for(gr.GaussianClasses.spherical(15, auc=auc, prevalence=0.12)) for auc in aucs]
    drawing, (sizes, slopes) = subplots(1, 2)
    sizes.plot(aucs, [plan.total for plan in plans], color=PALETTE[0], label="mean slope of 0.9")
    sizes.plot(
        aucs, [max(plan.riley) for plan in plans], color=PALETTE[3], label="Riley's criteria"
    )
    sizes.set(xlabel="AUC of the true risks", ylabel="subjects needed", ylim=(0, None))
    sizes.legend()
    slopes.plot(aucs, [plan.riley_slope for plan in plans], color=PALETTE[3])
    slopes.axhline(0.9, color=INK, linewidth=0.8, linestyle=":")
    slopes.set(xlabel="AUC of the true risks", ylabel="mean slope at Riley's size")
    drawing.savefig(Path(__file__).parents[1] / "docs/figures/riley.png", dpi=150)
    for auc, plan in zip(aucs, plans, strict=True):
        print(f"{auc:.3f} {plan.total:,} {max(plan.riley):,} {plan.riley_slope:.3f}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("speed", "figure"):
        globals()[part]()
