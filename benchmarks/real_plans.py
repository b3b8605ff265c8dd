"""Compare the predictions of plans from pilots with the outcomes on large real tables.

    OMP_NUM_THREADS=1 python benchmarks/real_plans.py FOLDER [--goal auc:0.9 error] [--ratio cohort]

Each CSV file in FOLDER, compressed or not, has numeric features and a column y of 0 and 1. It is
taken as the population. A pilot is drawn from it at its own prevalence, and a plan is made for a
tolerance. Studies are drawn with replacement on a grid of sizes, and each fit is scored on the
whole table. The outcome at the planned size, and the true size from which studies meet the goal,
are interpolated on that grid. The plateau is the fit to the whole table, with its rows repeated to
give the study's ratio of the classes.
"""

import argparse
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special
from sklearn.linear_model import LogisticRegression

import gaussrisk as gr

STUDIES_PER_SIZE, GRID_STEP, MAX_CASES = 120, 1.6, 6000
TOLERANCES = {"calibration-slope": 0.15, "brier": 0.01, "sensitivity": 0.05, "mape": 0.05}
SPECIFICITY, FLOOR = 0.8, 0.7


class Population:
    def __init__(self, table, classifier, ratio):
        self.y = table.pop("y").to_numpy() == 1
        self.X, self.prevalence = table.to_numpy(float), self.y.mean()
        self.classifier, self.ratio = classifier, ratio
        self.rows = [np.flatnonzero(~self.y), np.flatnonzero(self.y)]
        self.rng = np.random.default_rng(0)
        self.plateau_scores = self.fit(self.unlimited_study())
        self.studies, self.values = cache(self.studies), cache(self.values)

    def unlimited_study(self):
        if self.ratio == "cohort":
            return slice(None)
        cases = 20 * len(self.rows[1])
        controls = np.resize(self.rows[0], round(self.ratio * cases))
        return np.concatenate([controls, np.resize(self.rows[1], cases)])

    def draw(self, counts, rng, replace):
        parts = zip(self.rows, counts, strict=True)
        return np.concatenate([rng.choice(rows, count, replace) for rows, count in parts])

    def pilot(self, rows, number):
        cases, rng = round(rows * self.prevalence), np.random.default_rng([rows, number])
        chosen = self.draw((rows - cases, cases), rng, replace=False)
        return gr.GaussianClasses.from_pilot(
            self.X[chosen], self.y[chosen], prevalence=self.prevalence
        )

    def fit(self, rows):
        """Fit to some rows, and score all. A failed fit gives a constant."""
        takes_priors = self.classifier != "nearest-mean" and self.ratio != "cohort"
        priors = [1 - self.prevalence, self.prevalence] if takes_priors else None
        try:
            model = gr.classifier(self.classifier, priors=priors).fit(self.X[rows], self.y[rows])
        except ValueError:
            return np.zeros(len(self.X))
        return model.decision_function(self.X)

    def studies(self, step):
        n = GRID_STEP**step
        if self.ratio == "cohort":
            size = STUDIES_PER_SIZE, round(n / self.prevalence)
            return [self.fit(rows) for rows in self.rng.integers(len(self.y), size=size)]
        counts = round(self.ratio * n), round(n)
        return [self.fit(self.draw(counts, self.rng, True)) for _ in range(STUDIES_PER_SIZE)]

    def score(self, scores, metric):
        controls, cases = scores[~self.y], scores[self.y]
        match metric:
            case "error":
                return np.mean((scores > 0) != self.y)
            case "balanced-error":  # this threshold is that of a classifier with equal priors
                threshold = special.logit(self.prevalence)
                return (np.mean(controls > threshold) + np.mean(cases <= threshold)) / 2
            case "auc":
                return np.searchsorted(np.sort(controls), np.sort(cases)).mean() / len(controls)
            case "sensitivity":
                return np.mean(cases > np.quantile(controls, SPECIFICITY))
            case "brier":
                return np.mean((special.expit(scores) - self.y) ** 2)
            case "mape":
                return np.mean(np.abs(special.expit(scores) - special.expit(self.plateau_scores)))
        recalibration = LogisticRegression(C=1e9, solver="newton-cholesky")
        return recalibration.fit(scores[:, None], self.y).coef_.item()

    def values(self, step, metric):
        """Each study's value, and its distance from the plateau or from a slope of 1."""
        values = np.array([self.score(scores, metric) for scores in self.studies(step)])
        if metric == "calibration-slope":
            return values, np.abs(values - 1)
        sign = -1 if metric in ("auc", "sensitivity") else 1
        return values, sign * (values - self.score(self.plateau_scores, metric))

    def interpolate(self, n, metric, statistic):
        position = np.log(min(n, MAX_CASES)) / np.log(GRID_STEP)
        steps = int(position), int(position) + 1
        return np.interp(position, steps, [statistic(*self.values(k, metric)) for k in steps])

    def true_n(self, metric, assurance, tolerance, start):
        def excess(step):
            gaps = self.values(step, metric)[1]
            return (np.quantile(gaps, assurance) if assurance else gaps.mean()) - tolerance

        step = round(np.log(min(start, MAX_CASES)) / np.log(GRID_STEP))
        while excess(step) > 0:
            if GRID_STEP ** (step := step + 1) > MAX_CASES:
                return np.inf
        while step > 3 and excess(step - 1) <= 0:
            step -= 1
        return GRID_STEP ** np.interp(0, [excess(step), excess(step - 1)], [step, step - 1])


def outcome(population, classes, goal):
    metric, _, assurance = goal.partition(":")
    assurance, tolerance = float(assurance) if assurance else None, TOLERANCES.get(metric, 0.02)
    plan = gr.samples_needed(
        classes,
        population.classifier,
        metric=metric,
        tolerance=tolerance,
        specificity=SPECIFICITY if metric == "sensitivity" else None,
        assurance=assurance,
        ratio=population.ratio,
        n_jobs=1,
    )
    true_n = population.true_n(metric, plan.goal.assurance, tolerance, plan.n)
    (low, high), (q05, q95) = plan.pilot_interval, plan.spread
    return {
        "reliable": float(plan.reliable),
        "stated": plan.assurance,
        "met": population.interpolate(plan.n, metric, lambda _, gaps: np.mean(gaps <= tolerance)),
        "in range": population.interpolate(
            plan.n, metric, lambda values, _: np.mean((q05 <= values) & (values <= q95))
        ),
        "holds n": float(low <= true_n <= high),
        "gap / tolerance": population.interpolate(plan.n, metric, lambda _, gaps: gaps.mean())
        / tolerance,
        "high / low": high / low,
        "allowance": plan.allowance,
        "n / true n": plan.n / true_n,
    }


def outcomes(path, args):
    """Return one row for each pilot from this table and each goal."""
    warnings.simplefilter("ignore")
    population, rows = Population(pd.read_csv(path), args.classifier, args.ratio), []
    pilot = cache(population.pilot)
    for number in range(args.pilots):
        for goal in args.goal:
            row = {"goal": goal, "table": path.name.split(".")[0], "refused": 0, "cause": None}
            try:
                rows.append(row | outcome(population, pilot(args.rows, number), goal))
            except (gr.InputError, gr.UnreliableError) as error:
                rows.append(row | {"refused": 1, "cause": " ".join(str(error).split()[:3])})
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--goal", nargs="+", default=["auc:0.9"], help="METRIC[:ASSURANCE]")
    parser.add_argument("--rows", type=int, default=150, help="of a pilot")
    parser.add_argument("--pilots", type=int, default=8, help="for each table")
    parser.add_argument("--classifier", default="lda")
    parser.add_argument(
        "--ratio", default=1, type=lambda text: text if text == "cohort" else float(text)
    )
    parser.add_argument("--jobs", type=int, default=1, help="tables to process at the same time")
    args = parser.parse_args()
    paths = sorted(args.folder.glob("*.csv*"))
    tables = Parallel(args.jobs, verbose=10)(delayed(outcomes)(path, args) for path in paths)
    results = pd.DataFrame([row for rows in tables for row in rows])

    means = ["refused", "reliable", "stated", "met", "in range", "holds n", "gap / tolerance"]
    statistics = dict.fromkeys(means, "mean")
    statistics |= dict.fromkeys(["high / low", "allowance", "n / true n"], "median")
    by_table, overall = (results.groupby(by).agg(statistics) for by in (["goal", "table"], "goal"))
    overall["worst table"] = by_table["met"].groupby("goal").min()
    overall[f"tables below {FLOOR}"] = (by_table["met"] < FLOOR).groupby("goal").sum()
    for table in (by_table, overall):
        print(table.round(3).to_string(), end="\n\n")
    print(results.value_counts(["goal", "cause"]).to_string())


if __name__ == "__main__":
    main()
