"""The allowance for a pilot that departs from the Gaussian model, which a bootstrap measures."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit

from gaussrisk import GaussianClasses, classifier, samples_needed
from gaussrisk.classifiers.registry import parse_classifier
from gaussrisk.gaussian.rules import LinearRule
from gaussrisk.planning.bootstrap import PilotBootstrap
from gaussrisk.planning.goals import Goal
from gaussrisk.planning.pilot_population import PilotPopulation
from gaussrisk.planning.pilots import Allowance
from gaussrisk.planning.problem import Problem
from gaussrisk.simulation import METRIC_NAMES
from gaussrisk.simulation.designs import Allocation
from gaussrisk.simulation.metrics import Population

pytestmark = pytest.mark.filterwarnings("ignore::gaussrisk.GaussriskWarning")

TOLERANCE = {"metric": "auc", "tolerance": 0.02, "assurance": 0.9}
EQUAL = Allocation(1)


def problem_of(X, y, metric="auc", assurance=None, name="lda", prevalence="pilot"):
    classes = GaussianClasses.from_pilot(X, y, prevalence=prevalence)
    specificity = 0.8 if metric == "sensitivity" else None
    goal = Goal.of(classes, metric, None, 0.02, specificity, assurance)
    return Problem.of(classes, parse_classifier(name), goal, 0)


def population_of(problem, allocation=EQUAL):
    return PilotPopulation.of(problem, allocation, np.random.default_rng(0))


def lda_log_odds(X, y, class_weights=(0.5, 0.5), prevalence=0.5):
    """LDA from its definition, with these weights on the classes' covariances."""
    parts = X[y == 0], X[y == 1]
    covariance = np.average([np.cov(part.T, ddof=0) for part in parts], 0, class_weights)
    means = np.array([part.mean(axis=0) for part in parts])
    w = np.linalg.solve(covariance, means[1] - means[0])
    return lambda rows: (rows - means.mean(axis=0)) @ w + logit(prevalence)


def auc_of(scores, y):
    return np.searchsorted(np.sort(scores[y == 0]), scores[y == 1]).mean() / np.sum(y == 0)


def skewed_population(rows=6000):
    rng = np.random.default_rng(0)
    y = np.arange(rows) % 2
    shared = rng.standard_normal((rows, 1))
    return np.exp(rng.standard_normal((rows, 4)) + shared + 1.5 * y[:, None] * [1, 1, 0, 0]), y


@pytest.mark.slow
def test_the_bootstrap_repairs_the_size_and_the_range_for_skewed_features():
    X, y = skewed_population()
    rng, outcomes = np.random.default_rng(1), []

    def auc(rows):
        return auc_of(lda_log_odds(X[rows], y[rows])(X), y)

    def outcome(classes):
        plan = samples_needed(classes, "lda", **TOLERANCE, ratio="cohort")
        studies = 2 * rng.integers(3000, size=(40, 2 * plan.n)) + np.arange(2 * plan.n) % 2
        aucs = np.array([auc(rows) for rows in studies])
        in_range = (plan.spread[0] <= aucs) & (aucs <= plan.spread[1])
        return np.mean(aucs >= auc(np.arange(6000)) - 0.02), in_range.mean()

    for rows in np.arange(600).reshape(4, 150):
        classes = GaussianClasses.from_pilot(X[rows], y[rows], prevalence="pilot")
        measured = outcome(classes)
        classes.pilot = replace(classes.pilot, is_gaussian=True, has_equal_covariances=True)
        outcomes.append([measured, outcome(classes)])
    (met, in_range), (gaussian_met, gaussian_in_range) = np.mean(outcomes, axis=0)
    assert met > 0.7 > gaussian_met
    assert in_range > 0.75 > gaussian_in_range


def test_the_allowance_does_not_depend_on_the_order_or_the_units_of_the_pilot():
    X, y = skewed_population(100)
    first, second = (
        samples_needed(GaussianClasses.from_pilot(*pilot), "lda", tolerance=0.03)
        for pilot in ((X, y), (X[::-1, ::-1] * [1, 10, 100, 1000], y[::-1]))
    )
    assert "bootstrap" in first.summary
    assert (first.n, *first.spread) == pytest.approx((second.n, *second.spread))


def test_a_size_that_rests_on_a_few_extreme_rows_is_not_reliable():
    X, y = GaussianClasses.spherical(4, delta=12).sample((135, 15), seed=0)
    X[-2:] = X[:2]  # two cases that look like controls
    plan = samples_needed(GaussianClasses.from_pilot(X, y), "lda", **TOLERANCE, ratio=9)
    assert plan.allowance > 10
    assert "extreme rows" in plan.caveat


@pytest.mark.parametrize("seed", range(6))
def test_the_bootstrap_fits_lda_correctly_to_collinear_features(seed):
    rng = np.random.default_rng(seed)
    X, y = skewed_population(60)
    # Two features that are nonzero in the same single row, like two rare words in a text.
    pilot = population_of(problem_of(np.c_[np.outer(np.eye(60)[0], rng.random(2)), X], y))
    for one in (pilot, pilot.replica(), pilot.replica()):
        model = classifier("lda").fit(one.rows, np.repeat([0, 1], one.counts))
        assert one.plateau[0] == pytest.approx(model.decision_function(one.rows), abs=1e-3)


@pytest.mark.parametrize(("ratio", "class_weights"), [(1, (0.5, 0.5)), ("cohort", (0.9, 0.1))])
def test_the_plateau_is_that_of_the_studys_ratio_of_the_classes(ratio, class_weights):
    truth = GaussianClasses([[0, 0], [2, 2]], [np.diag([1, 9]), np.diag([9, 1])])
    problem = problem_of(*truth.sample((160, 40), seed=0), prevalence=0.1)
    pilot = population_of(problem, Allocation.of(ratio, 0.1))
    expected = lda_log_odds(pilot.rows, np.repeat([0, 1], pilot.counts), class_weights, 0.1)
    assert pilot.plateau[0] == pytest.approx(expected(pilot.rows), abs=0.05)


def test_a_held_out_score_does_not_depend_on_the_other_rows_of_its_fold():
    pilot = population_of(problem_of(*skewed_population(80)))
    rows = pilot.rows.copy()
    rows[4] *= 100  # in the fold of row 0, and not in that of row 1

    def scores(rows):
        one = replace(pilot, rows=rows, rng=np.random.default_rng(0))
        return np.vstack([one.held_out_plateau, one.held_out_studies((200, 200), 3)])

    first, second = scores(pilot.rows), scores(rows)
    assert first[:, 0] == pytest.approx(second[:, 0])
    assert np.abs(first[:, 1] - second[:, 1]).min() > 0.01


def test_the_range_of_the_plateau_holds_the_truth_where_fits_are_very_optimistic():
    rng, y = np.random.default_rng(0), np.arange(20_000) % 2
    # The controls vary so little that the cases alone determine the covariance.
    X = rng.standard_normal((len(y), 30)) * np.where(y, 1, 0.05)[:, None]
    X[:, 0] += 2 * y
    true, covered = auc_of(lda_log_odds(X, y)(X), y), []
    for rows in np.arange(800).reshape(8, 100):
        problem = problem_of(X[rows], y[rows]).with_pilot_uncertainty(EQUAL)
        allowance = PilotBootstrap(problem, EQUAL).plateau_allowance()
        low, high = np.quantile(
            problem.with_allowance(allowance).uncertainty.plateaus(), [0.05, 0.95]
        )
        covered.append(low <= true <= high)
    assert sum(covered) >= 7


@pytest.mark.parametrize("metric", ["calibration-slope", "mape"])
def test_outlying_features_raise_the_allowance_for_calibration(metric):
    X, y = GaussianClasses.spherical(5, delta=1.3).sample(75, seed=0)
    outlying = X.copy()
    outlying[[0, 1, 75, 76], [0, 1, 2, 3]] = 30

    def factor(rows):
        return PilotBootstrap(problem_of(rows, y, metric, name="logistic"), EQUAL).gap_factor(150)[
            0
        ]

    assert factor(X) == pytest.approx(1, abs=0.1)
    assert factor(outlying) > 1.25


def test_scatter_about_the_plateau_raises_the_factor_for_an_assurance_but_not_for_a_mean():
    truth = GaussianClasses([[0, 0], [2, 2]], [np.diag([1, 25]), np.diag([25, 1])])
    X, y = truth.sample(300, seed=0)
    mean, median, usual, strict = (
        PilotBootstrap(problem_of(X, y, "error", assurance), EQUAL).gap_factor(200)[0]
        for assurance in (None, 0.5, 0.8, 0.99)
    )
    assert mean == median < usual < strict


def test_each_study_draws_its_own_factor():
    problem = problem_of(*skewed_population(80), "mape").with_pilot_uncertainty(EQUAL)
    allowance = Allowance(factor=2, factor_sd=0.3)
    predicted, _ = problem.with_allowance(allowance).uncertainty.predict(
        np.full(20_000, 0.01), 1.0, 1.0, np.random.default_rng(0)
    )
    low, median, high = np.quantile(predicted, [0.025, 0.5, 0.975]) / 0.01
    assert median == pytest.approx(2, rel=0.01)
    assert (low, high) == pytest.approx(allowance.factor_interval, rel=0.02)
    assert high / low == pytest.approx(np.exp(2 * 1.96 * 0.3), rel=0.03)


@pytest.mark.parametrize("metric", ["auc", "sensitivity", "error"])
def test_a_large_factor_makes_a_study_useless_but_leaves_its_gap_possible(metric):
    X, y = GaussianClasses.spherical(2, delta=3).sample(100, seed=0)
    problem = problem_of(X, y, metric).with_pilot_uncertainty(EQUAL)
    uncertainty = problem.with_allowance(Allowance(factor=50)).uncertainty
    delta, plateau, sign = uncertainty.pilot.delta, uncertainty.estimated_plateau, problem.goal.sign
    values = plateau + sign * np.array([0.001, 0.2, 0.85])
    _, criterion = uncertainty.predict(values, delta, delta, np.random.default_rng(0))
    useless = plateau - 0.2 if metric == "sensitivity" else 0.5
    assert sign * (criterion - plateau) == pytest.approx([0.05, useless, 0.85])


@pytest.mark.slow
def test_the_size_the_range_and_the_pilots_interval_hold_for_the_mape_of_skewed_features():
    X, y = skewed_population()
    rng, true_risks = np.random.default_rng(1), expit(lda_log_odds(X, y)(X))

    def mapes(cases):
        labels = np.arange(2 * int(cases)) % 2
        studies = 2 * rng.integers(3000, size=(40, len(labels))) + labels
        risks = [expit(lda_log_odds(X[rows], labels)(X)) for rows in studies]
        return np.abs(risks - true_risks).mean(axis=1)

    outcomes = []
    for rows in np.arange(600).reshape(4, 150):
        classes = GaussianClasses.from_pilot(X[rows], y[rows], prevalence="pilot")
        plan = samples_needed(classes, "lda", metric="mape", tolerance=0.05, assurance=0.9)
        values, (fewest, most) = mapes(plan.n), plan.pilot_interval
        assert np.mean(mapes(fewest) <= 0.05) < 0.9 <= np.mean(mapes(most) <= 0.05)
        in_range = (plan.spread[0] <= values) & (values <= plan.spread[1])
        outcomes.append([np.mean(values <= 0.05), in_range.mean()])
    met, in_range = np.mean(outcomes, axis=0)
    assert met > 0.88
    assert in_range > 0.7


@pytest.mark.slow
def test_the_interval_for_the_simulations_noise_includes_that_of_the_bootstrap():
    classes = GaussianClasses.from_pilot(*skewed_population(150))
    plans = [
        samples_needed(classes, "lda", tolerance=0.02, assurance=0.9, seed=k) for k in range(4)
    ]
    sizes = [plan.n for plan in plans]
    assert len(set(sizes)) > 1
    assert all(plan.interval[0] <= np.mean(sizes) <= plan.interval[1] for plan in plans)


@pytest.mark.parametrize("metric", METRIC_NAMES)
def test_the_bootstrap_computes_each_metric_as_theory_does(metric):
    truth = GaussianClasses.spherical(2, delta=1.5, prevalence=0.2)
    X, y = truth.sample(2000, seed=0)
    problem = problem_of(X, y, metric, prevalence=0.2)
    pilot, rule = population_of(problem), LinearRule(np.array([1.6, 0.3]), -0.5)
    exact = problem.goal.scorer.value(truth.scores(rule), Population.of(truth))
    assert pilot.metric(metric, rule(pilot.rows)[None]).item() == pytest.approx(exact, rel=0.06)
