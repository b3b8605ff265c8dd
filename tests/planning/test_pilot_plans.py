from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from gaussrisk import GaussianClasses, GaussriskWarning, InputError, samples_needed
from gaussrisk.classifiers.registry import parse_classifier
from gaussrisk.planning.goals import Goal
from gaussrisk.planning.problem import Problem
from gaussrisk.planning.search import create_evaluators, smallest_design
from gaussrisk.simulation.designs import Allocation

pytestmark = pytest.mark.filterwarnings("ignore::gaussrisk.GaussriskWarning")

TRUTH, LDA = GaussianClasses.spherical(8, delta=1.6), parse_classifier("lda")
PILOT = GaussianClasses.from_pilot(*TRUTH.sample(50, seed=3))
TOLERANCE = {"metric": "auc", "tolerance": 0.02, "assurance": 0.9}


@pytest.mark.slow
def test_the_stated_range_and_assurance_hold_over_pilots_where_the_estimate_alone_fails():
    def problem_for(classes):
        problem = Problem.of(classes, LDA, Goal.of(classes, "auc", None, 0.02, None, 0.9), 0)
        return replace(problem, rough=True)

    truth, rows = create_evaluators(problem_for(TRUTH)), []
    for seed in range(60):
        classes = GaussianClasses.from_pilot(*TRUTH.sample(50, seed=seed))
        uncertain = create_evaluators(problem_for(classes).with_pilot_uncertainty(Allocation(1)))
        design = smallest_design(uncertain, Allocation(1), near=90).design
        studies, *predicted = (
            evaluations.describe(design)
            for evaluations in (truth, uncertain, create_evaluators(problem_for(classes)))
        )
        ranges = [
            np.quantile(evaluation.tally.per_fit["auc"], [0.05, 0.95]) for evaluation in predicted
        ]
        aucs = studies.tally.per_fit["auc"]
        rows.append([studies.assurance, *(np.mean((a <= aucs) & (aucs <= b)) for a, b in ranges)])
    met, inside, inside_at_estimate = np.mean(rows, axis=0)
    errors = np.std(rows, axis=0) / np.sqrt(len(rows))
    assert met == pytest.approx(0.9, abs=3 * errors[0])
    assert inside == pytest.approx(0.9, abs=3 * errors[1])
    assert inside_at_estimate < 0.35


def test_a_tolerance_is_relative_to_the_plateau():
    plan = samples_needed(PILOT, "lda", **TOLERANCE)
    assert plan.assurance == pytest.approx(0.9, abs=0.01)
    assert plan.spread[0] < plan.goal.target - 0.03
    assert plan.spread[1] > plan.goal.best
    assert "within 0.02 of the classifier's plateau" in plan.summary
    assert "or better" not in plan.summary
    assert "can do better" not in plan.summary
    at_answer = plan.curve.set_index("n").loc[plan.n]
    assert (at_answer["q05"], at_answer["q95"]) == plan.spread
    assert at_answer["from_plateau"] == pytest.approx(0.02, abs=5e-4)


@pytest.mark.slow
def test_fits_and_draws_propagate_the_uncertainty_alike():
    drawn = samples_needed(PILOT, "lda", **TOLERANCE)
    fitted = samples_needed(PILOT, {"name": "lda", "shrinkage": 1e-9}, **TOLERANCE)
    assert "simulated fits" in fitted.summary
    assert fitted.n == pytest.approx(drawn.n, rel=0.03)
    assert fitted.spread == pytest.approx(drawn.spread, abs=0.003)
    assert fitted.pilot_interval == pytest.approx(drawn.pilot_interval, rel=0.12)


def test_a_target_that_the_pilot_can_assure_needs_more_than_its_estimate_would():
    goal = {"metric": "auc", "target": 0.75, "assurance": 0.9}
    plan = samples_needed(PILOT, "lda", **goal)
    assert plan.reliable
    assert plan.chance_at_best > plan.assurance >= 0.9
    assert (
        plan.n
        > 1.2 * samples_needed(GaussianClasses.spherical(8, delta=PILOT.delta), "lda", **goal).n
    )


def test_a_pilot_whose_means_barely_differ_is_refused():
    X, y = GaussianClasses.spherical(3, delta=0).sample(12, seed=0)
    X[y == 1] -= 0.9 * (X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0))
    with pytest.raises(InputError, match="no sign of signal"):
        samples_needed(GaussianClasses.from_pilot(X, y), "lda", **TOLERANCE)


@pytest.mark.slow
def test_the_interval_for_n_covers_the_truth_that_the_raw_moments_miss():
    goal = {"metric": "balanced-error", "target": 0.3}
    truth, covered, naive = samples_needed(TRUTH, "lda", **goal).n, [], []
    for seed in range(8):
        # With 100 per class, the distance's lower limit is about 1.25, and the target needs 1.05.
        classes = GaussianClasses.from_pilot(*TRUTH.sample(100, seed=seed))
        raw = GaussianClasses.spherical(8, delta=classes.pilot.observed_delta)
        naive.append(samples_needed(raw, "lda", **goal).n)
        with suppress(InputError):  # the target may be in doubt
            low, high = samples_needed(classes, "lda", **goal).pilot_interval
            covered.append(low <= truth <= high)
    assert sum(covered) >= len(covered) - 1 >= 6
    assert np.median(naive) < truth


def test_the_interval_reaches_the_hardest_distance_between_its_ends():
    X, y = GaussianClasses.spherical(10, delta=1.2).sample(20, seed=11)
    pilots = (
        GaussianClasses.from_pilot(X + shift * y[:, None], y) for shift in np.arange(0, 1, 0.005)
    )
    classes = next(one for one in pilots if one.pilot.p_value < 0.05)
    assert classes.pilot.fits_model
    assert classes.delta_interval[0] < 0.3
    hardest = samples_needed(GaussianClasses.spherical(10, delta=0.3), "lda", tolerance=0.02).n
    assert (
        hardest <= samples_needed(classes, "lda", tolerance=0.02).pilot_interval[1] < 1.1 * hardest
    )


def test_the_nearest_mean_is_not_refused_for_noise_in_a_spherical_pilots_covariance():
    truth = GaussianClasses.spherical(20, delta=3)
    pilot = GaussianClasses.from_pilot(*truth.sample(40, seed=1))
    low, high = samples_needed(pilot, "nearest-mean", tolerance=0.02).pilot_interval
    assert low <= samples_needed(truth, "nearest-mean", tolerance=0.02).n <= high < 4 * low + 20


def test_a_classifier_that_cannot_reach_the_best_is_held_to_its_own_plateau():
    truth = GaussianClasses([np.zeros(4), 2 * np.eye(4)[0]], [np.eye(4) + 3] * 2)
    plan = samples_needed(
        GaussianClasses.from_pilot(*truth.sample(200)), "nearest-mean", tolerance=0.02
    )
    assert plan.goal.target > plan.goal.best + 0.08


def test_a_pilot_that_fits_the_model_gets_no_allowance():
    plan = samples_needed(PILOT, "lda", **TOLERANCE)
    assert plan.allowance == 1
    assert "bootstrap" not in plan.summary


@pytest.mark.slow
def test_units_change_no_plan_for_a_classifier_that_compare_standardises():
    X, y = GaussianClasses.spherical(4, delta=1.5).sample(60, seed=0)
    first, second = (GaussianClasses.from_pilot(X * [unit, 1, 1, 1], y) for unit in (1, 1000))
    plans = [samples_needed(one, "logistic:penalty=1", tolerance=0.02) for one in (first, second)]
    assert plans[0].n == plans[1].n
    assert plans[0].achieved.value == pytest.approx(plans[1].achieved.value, rel=1e-3)
    with pytest.warns(GaussriskWarning, match="units.*nearest-mean:standardize=true"):
        samples_needed(second, "nearest-mean", tolerance=0.03)
