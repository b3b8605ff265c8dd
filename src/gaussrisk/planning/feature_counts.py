"""How a classifier does against the number of features that it keeps."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from gaussrisk.classifiers.spec import ClassifierSpec
from gaussrisk.evaluation.curves import evaluate_classes
from gaussrisk.evaluation.engine import Fits, Measure, Sampler, evaluate, with_totals
from gaussrisk.gaussian.classes import GaussianClasses
from gaussrisk.gaussian.discriminants import squared_t_statistics
from gaussrisk.gaussian.rules import LinearRule
from gaussrisk.gaussian.score_distributions import NormalScores
from gaussrisk.gaussian.training_sets import Counts
from gaussrisk.planning.goals import Goal

ROUND_STEPS = (1, 2, 5)
_FINE_STEPS = (1, 1.2, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8)
_FEATURES_AT_ONCE = 2**17


def keeping(spec: ClassifierSpec, count: int) -> ClassifierSpec:
    """The same classifier, keeping `count` features."""
    return spec.model_copy(update={"keep": count})


def ladder(p: int, steps: tuple[float, ...]) -> list[int]:
    """Whole numbers from 1 to p, with these `steps` in each power of ten."""
    rungs = {int(step * 10**power) for step in steps for power in range(len(str(p)))}
    return [*sorted(rung for rung in rungs if rung < p), p]


def keep_curve(
    classes: GaussianClasses, spec: ClassifierSpec, counts: Counts, goal: Goal, fits: int, seed: int
) -> pd.DataFrame:
    """The goal's metric against the number kept, with all numbers on the same training sets.

    The columns are ``keep``, ``value``, ``uncertainty``, ``reliable`` and ``best``, which marks one
    row. The value is missing where most fits failed.
    """
    if _is_cumulative(classes, spec):
        numbers = ladder(classes.p, _FINE_STEPS)
        sampler = Sampler.gaussian(classes, counts, with_points=False)
        sampler = replace(sampler, step=max(1, _FEATURES_AT_ONCE // classes.p))
        measure = _cumulative_rates(classes, numbers, goal)
        tally = evaluate(sampler, [spec], [measure], range(fits), seed)[spec.title]
        averages = [tally[str(number)] for number in numbers]
    else:
        numbers = ladder(classes.p, ROUND_STEPS)
        specs = [spec.model_copy(update={"keep": k, "label": str(k)}) for k in numbers]
        tallies = evaluate_classes(classes, specs, counts, range(fits), seed, **goal.rates)
        averages = [tally[goal.column] for tally in tallies.values()]
    curve = pd.DataFrame([vars(average.estimate()) for average in averages]).drop(columns="exact")
    curve["value"] = curve["value"].where([2 * average.count > fits for average in averages])
    curve.insert(0, "keep", numbers)
    return curve.assign(best=curve.index == (goal.sign * curve["value"]).fillna(np.inf).argmin())


def best_number(curve: pd.DataFrame) -> int:
    """The number of features that a `keep_curve` marks as best."""
    return int(curve["keep"][curve["best"]].item())


def curve_seconds(classes: GaussianClasses, spec: ClassifierSpec, counts: Counts) -> float:
    """Roughly, the time that each training set adds to `keep_curve`."""
    numbers = [1] if _is_cumulative(classes, spec) else ladder(classes.p, ROUND_STEPS)
    return sum(keeping(spec, number).seconds(sum(counts), classes.p) for number in numbers)


def _is_cumulative(classes: GaussianClasses, spec: ClassifierSpec) -> bool:
    """Whether the features are independent, and each one's weight ignores which others are kept.

    The rules that can select from moments alone are of that kind.
    """
    return classes.is_diagonal and keeping(spec, 1).uses_only_moments(2, (2, 2))


def _cumulative_rates(classes: GaussianClasses, numbers: list[int], goal: Goal) -> Measure:
    """Measure a rule in all the features as if it had kept each of `numbers`, by running sums."""

    def measure(fits: Fits) -> dict[str, np.ndarray]:
        rules, sets = fits.rules, fits.sets
        assert isinstance(rules, LinearRule)
        order = np.argsort(-squared_t_statistics(sets.means, sets.pooled_variances))

        def running(terms: np.ndarray) -> np.ndarray:
            """Sum ``terms[fit, class, feature]`` best first, into ``[number, fit, class]``."""
            ranked = np.take_along_axis(terms, order[:, None], axis=-1)
            sums = np.add.reduceat(ranked, [0, *numbers[:-1]], axis=-1).cumsum(axis=-1)
            return np.moveaxis(sums, -1, 0)

        weights, midpoint = rules.weights[:, None], sets.means.mean(axis=1, keepdims=True)
        log_odds = np.reshape(rules.intercept, (-1, 1)) + np.vecdot(weights, midpoint)
        location = running(weights * (classes.means - midpoint)) + log_odds
        scores = NormalScores(location, np.sqrt(running(weights**2 * classes.variances)))
        first, second = np.moveaxis(scores.errors()[0], -1, 0)
        rates = {"class_0_error": first, "class_1_error": second, "auc": scores.auc()[0]}
        if goal.specificity:
            rates["sensitivity"] = scores.sensitivity(goal.specificity)
        values = with_totals(rates, classes.priors)[goal.column]
        return dict(zip(map(str, numbers), values, strict=True))

    return measure
