"""A plan is a size that can go into a protocol, or else a refusal whose advice works."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, ndtr
from sklearn.linear_model import LogisticRegression

from gaussrisk import GaussianClasses, InputError, UnreliableError, compare, samples_needed
from gaussrisk.classifiers.registry import parse_classifier
from gaussrisk.estimate import Estimate
from gaussrisk.planning.acceptance import accepted_design, check_separation
from gaussrisk.planning.evaluators import CRITERION, Evaluation, Evaluations, SimulationEvaluator
from gaussrisk.planning.goals import Goal
from gaussrisk.planning.pilot_population import PilotPopulation
from gaussrisk.planning.problem import Problem
from gaussrisk.planning.search import create_evaluators
from gaussrisk.simulation.designs import Allocation, Design
from gaussrisk.simulation.tally import Tally

pytestmark = pytest.mark.filterwarnings("ignore::gaussrisk.GaussriskWarning")

spherical = GaussianClasses.spherical
SLOPE = {"metric": "calibration-slope"}


def refusal(*arguments, **options):
    with pytest.raises(InputError) as caught:
        samples_needed(*arguments, **options)
    return str(caught.value)


def number_after(words, message):
    return float(re.search(rf"{words} (\d+\.\d+)", message)[1])


@pytest.mark.parametrize(
    ("p", "auc", "prevalence", "classifier", "total"),
    [
        (1, 0.75, 0.3, "logistic", 323),
        (3, 0.8, 0.3, "logistic", 323),
        (3, 0.85, 0.2, "logistic:penalty=1", 246),
    ],
)
def test_a_cohort_for_the_slope_also_estimates_the_overall_risk(
    p, auc, prevalence, classifier, total
):
    classes = spherical(p, auc=auc, prevalence=prevalence)
    plan = samples_needed(classes, classifier, **SLOPE, target=0.9)
    assert (plan.total, plan.decided_by, plan.reliable) == (total, "overall_risk", True)
    assert "decided by the need to estimate the overall risk" in plan.summary
    assert "smallest" not in plan.summary
    assert "Riley's third criterion" in str(plan).splitlines()[1]


def test_a_band_has_an_assurance_by_default():
    plan = samples_needed(spherical(3, auc=0.8, prevalence=0.3), "logistic", **SLOPE, tolerance=0.1)
    assert (plan.goal.assurance, plan.decided_by) == (0.8, "goal")
    assert plan.total == pytest.approx(947, rel=0.02)
    assert "The calibration slope decides the size" in plan.summary


def test_a_mean_slope_is_not_met_by_slopes_that_scatter_on_both_sides():
    plan = samples_needed(spherical(1, auc=0.75), "lda", **SLOPE, target=0.9, ratio=1)
    assert 0.45 < plan.spread[0] < plan.spread[1] < 2


def test_a_lower_limit_on_the_slope_is_not_met_by_shrinking_too_much():
    classes = spherical(10, auc=0.8, prevalence=0.2)
    plan = samples_needed(classes, "logistic:penalty=20", **SLOPE, target=0.9)
    assert plan.decided_by == "shrinkage"
    assert plan.achieved.value == pytest.approx(1.25, abs=0.02)


def test_a_cohort_without_events_fails_and_a_tiny_risk_model_is_not_reliable():
    classes = spherical(1, auc=0.9, prevalence=0.3)
    plan = samples_needed(classes, "lda", metric="brier", target=0.2)
    assert 0.7**plan.total < 0.05
    assert "fewer than 10 subjects" in plan.caveat


def test_separable_studies_count_against_a_design_even_if_their_boundaries_are_good(monkeypatch):
    monkeypatch.setattr("gaussrisk.planning.by_fits.WORK_PER_DESIGN", 0.02)
    plan = samples_needed(spherical(3, delta=4), "logistic", target=0.1)
    assert plan.separable_share < 0.1
    assert plan.decided_by == "failures"


@pytest.mark.slow
def test_classes_that_are_always_separable_are_refused_with_advice_that_works():
    classes = spherical(2, delta=10)
    message = refusal(classes, "logistic", target=0.01)
    assert "separable" in message
    for classifier in ("logistic:penalty=1", "lda"):
        assert classifier in message
        assert samples_needed(classes, classifier, target=0.01).achieved.value <= 0.01


def test_a_failed_fit_scores_as_a_constant_prediction_in_the_mean():
    classes = spherical(2, delta=4)
    goal = Goal.of(classes, "error", 0.05, None, None, None)
    problem = Problem.of(classes, parse_classifier("rlzee"), goal, 0)
    evaluation = create_evaluators(replace(problem, rough=True)).describe(Design((6, 6)))
    rate, mean = evaluation.failure_rate, evaluation.tally.estimate().value
    assert 0.01 < rate < 0.05
    assert evaluation.shortfall.value == pytest.approx((1 - rate) * mean + rate * 0.5 - 0.05)


def test_a_classifier_that_fails_in_larger_studies_is_refused():
    assert "not linearly separable" in refusal(spherical(2, delta=4), "rlzee", target=0.1)


def test_a_size_is_not_accepted_if_a_larger_one_misses():
    class Dip(SimulationEvaluator):
        """A mean slope that falls below the target between 40 and 100 cases."""

        def covers(self, design):
            return True

        def budget(self, design):
            return 0

        def stages(self, design):
            n = design.counts[1]
            slope = Estimate(1.5 - n / 66 if n < 50 else 0.8 + n / 1000 - 1e-6, 0, exact=True)
            tally = Tally(theory={CRITERION: slope, "calibration_slope": slope})
            yield Evaluation(tally, replace(slope, value=0.9 - slope.value), 1, "exactly")

    classes = spherical(10, delta=2)
    goal = Goal.of(classes, "calibration-slope", 0.9, None, None, None)
    problem = Problem.of(classes, parse_classifier("logistic:penalty=10"), goal, 0)
    assert accepted_design(Evaluations(problem, [Dip(problem)]), Allocation(1), None).size == 101


@pytest.mark.parametrize(
    ("classes", "classifier", "goal"),
    [
        (spherical(5, auc=0.75, prevalence=0.02), "logistic", {"metric": "mape", "target": 0.05}),
        (spherical(12, auc=0.85, prevalence=0.2), "lda", {"target": 0.25}),
        (spherical(5, auc=0.8), "lda", {"metric": "auc", "tolerance": 0.35}),
        (spherical(5, auc=0.8, prevalence=0.1), "lda", {"metric": "brier", "target": 0.1}),
    ],
)
def test_a_goal_that_a_constant_meets_is_refused_with_a_target_that_works(
    classes, classifier, goal
):
    message = refusal(classes, classifier, **goal)
    assert "with no data" in message
    target = number_after("such as a target of", message)
    plan = samples_needed(classes, classifier, metric=goal.get("metric", "error"), target=target)
    assert plan.reliable


def test_a_metric_that_the_classifier_cannot_improve_is_replaced_by_the_auc():
    classes = spherical(5, auc=0.7, prevalence=0.02)
    assert "metric auc, with a tolerance of 0.02" in refusal(classes, "lda", target=0.05)
    assert samples_needed(classes, "lda", metric="auc", tolerance=0.02).reliable


@pytest.mark.parametrize(("metric", "target"), [("auc", 0.86), ("error", 0.22), ("brier", 0.15)])
def test_a_target_in_doubt_gets_no_size_and_a_tolerance_that_works(metric, target):
    classes = GaussianClasses.from_pilot(*spherical(8, delta=1.6).sample(50, seed=3))
    message = refusal(classes, "lda", metric=metric, target=target, assurance=0.9, ratio=1)
    assert re.search(r"in doubt at any size.*probability of meeting the target is \d+%", message)
    tolerance = number_after("tolerance of", message)
    plan = samples_needed(classes, "lda", metric=metric, tolerance=tolerance, ratio=1)
    assert plan.reliable


@pytest.mark.slow
def test_a_slope_in_doubt_gets_a_band_that_works():
    X, y = spherical(3, delta=0).sample(40, seed=0)
    pilots = (
        GaussianClasses.from_pilot(X + shift * y[:, None], y, prevalence="pilot")
        for shift in np.arange(0, 1, 0.01)
    )
    classes = next(one for one in pilots if one.pilot.p_value < 0.07)
    message = refusal(classes, "logistic", **SLOPE, target=0.9)
    assert re.search(r"target is 9[3-6]%", message)
    tolerance, assurance = (
        number_after(f"{key} of", message) for key in ("tolerance", "assurance")
    )
    plan = samples_needed(classes, "logistic", **SLOPE, tolerance=tolerance, assurance=assurance)
    assert plan.assurance == pytest.approx(assurance, abs=0.02)


def test_a_cohort_from_a_pilot_needs_the_prevalence():
    X, y = spherical(3, delta=1.5).sample(60, seed=0)
    goal = {"metric": "auc", "tolerance": 0.02, "ratio": "cohort"}
    assert "'pilot'" in refusal(GaussianClasses.from_pilot(X, y), "lda", **goal)
    same, rare = (
        samples_needed(GaussianClasses.from_pilot(X, y, prevalence=prevalence), "lda", **goal)
        for prevalence in ("pilot", 0.05)
    )
    assert rare.total > 3 * same.total


def pilot_with_category(in_controls, in_cases):
    X, y = spherical(2, delta=1.5).sample(80, seed=0)
    is_rare = np.concatenate([np.arange(80) < in_controls, np.arange(80) < in_cases])
    return pd.DataFrame(X, columns=["a", "b"]).assign(smoker=np.where(is_rare, "yes", "no")), y


def test_a_category_that_the_pilot_barely_shows_is_refused_by_name():
    X, y = pilot_with_category(3, 0)
    classes = GaussianClasses.from_pilot(X, y, prevalence=0.3)
    for classifier in ("logistic", "logistic:penalty=1", "lda"):
        assert "pilot: 'smoker'." in refusal(classes, classifier, **SLOPE, target=0.9)
    without = GaussianClasses.from_pilot(X, y, prevalence=0.3, exclude=["smoker"])
    assert samples_needed(without, "logistic", metric="auc", tolerance=0.02).reliable


def test_a_rare_reference_category_is_refused_too():
    X, y = pilot_with_category(3, 0)
    X["smoker"] = np.where(X["smoker"] == "yes", "current", np.resize(["former", "never"], 160))
    classes = GaussianClasses.from_pilot(X, y)
    assert "'smoker" in refusal(classes, "logistic", metric="auc", tolerance=0.02)


@pytest.mark.slow
def test_the_penalty_that_is_advised_for_a_rare_category_gives_a_plan():
    classes = GaussianClasses.from_pilot(*pilot_with_category(3, 0))
    assert "logistic:penalty=1" in refusal(classes, "logistic", metric="auc", tolerance=0.02)
    assert samples_needed(classes, "logistic:penalty=1", metric="auc", tolerance=0.02).reliable


def test_a_rare_category_that_the_pilot_can_estimate_raises_the_size():
    classes = GaussianClasses.from_pilot(*pilot_with_category(3, 3))
    plan = samples_needed(classes, "logistic", metric="auc", tolerance=0.02)
    assert plan.decided_by == "categories"
    assert 2 * (1 - 3 / 80) ** plan.n < 0.02


def pilot_with_derived_outcome(rows=150):
    """The outcome is that all who are invited attend, and both counts are among the features."""
    rng = np.random.default_rng(0)
    y, invited = np.arange(rows) % 2, np.exp(rng.normal(4, 1.2, rows))
    attending = invited * np.where(y, 1, rng.uniform(0.6, 0.98, rows))
    return pd.DataFrame({"invited": invited, "attending": attending, "age": rng.normal(y, 1)}), y


@pytest.mark.parametrize(
    ("classifier", "metric"),
    [("logistic", "calibration-slope"), ("logistic", "auc"), ("logistic:penalty=1", "auc")],
)
def test_a_pilot_that_is_separable_against_the_model_is_refused(classifier, metric):
    classes = GaussianClasses.from_pilot(*pilot_with_derived_outcome(), prevalence="pilot")
    message = refusal(classes, classifier, metric=metric, tolerance=0.1)
    assert message.startswith("A hyperplane separates the pilot's classes")
    assert ("plan for lda" in message) == (metric == "auc")


@pytest.mark.slow
@pytest.mark.parametrize("remedy", ["exclude", "enlarge", "lda"])
def test_the_advice_for_a_separable_pilot_works(remedy):
    X, y = pilot_with_derived_outcome(200 if remedy == "enlarge" else 150)
    if remedy == "enlarge":
        y[150::5] = 1 - y[150::5]
    classes = GaussianClasses.from_pilot(
        X.drop(columns="attending") if remedy == "exclude" else X, y
    )
    classifier = "lda" if remedy == "lda" else "logistic"
    assert samples_needed(classes, classifier, metric="auc", tolerance=0.05).reliable


def test_a_pilot_that_is_separable_for_lack_of_rows_is_not_refused():
    X, y = spherical(10, delta=4).sample(25, seed=0)
    classes = GaussianClasses.from_pilot(np.exp(X / 2), y)
    goal = Goal.of(classes, "auc", None, 0.02, None, None)
    problem = Problem.of(classes, parse_classifier("logistic"), goal, 0)
    pilot = PilotPopulation.of(problem, Allocation(1), np.random.default_rng(0))
    assert pilot.is_separable()
    check_separation(pilot)


@pytest.mark.parametrize("classifier", ["qda", "naive-bayes", "svm-rbf"])
def test_unequal_covariances_stop_a_plan_for_a_classifier_that_uses_them(classifier):
    truth = GaussianClasses([np.zeros(4), np.full(4, 0.2)], [1, 9])
    classes = GaussianClasses.from_pilot(*truth.sample(80, seed=0))
    message = refusal(classes, classifier, metric="auc", target=0.85)
    assert "covariances of the two classes differ" in message


def test_the_advice_for_unequal_covariances_works():
    X, y = GaussianClasses([np.zeros(2), np.full(2, 0.2)], [1, 9]).sample(80, seed=0)
    parts = X[y == 0], X[y == 1]
    stated = GaussianClasses([one.mean(axis=0) for one in parts], [np.cov(one.T) for one in parts])
    assert samples_needed(stated, "qda", target=0.3).reliable
    table = pd.DataFrame(X, columns=["a", "b"]).assign(status=y)
    assert len(compare(table, "status", classifiers=["qda"]).outlook)


def test_an_unreliable_result_says_so_first():
    plan = samples_needed(spherical(300, delta=30), "lda", target=0.3)
    assert not plan.reliable
    assert "not reliable" in str(plan).splitlines()[0]
    assert plan.summary.startswith("This size is not reliable")


def simulate(classifier, p, delta, prevalence, plan, multiple, studies, rng):
    """Yield the metric of each study, or None if it fails, using only NumPy and scikit-learn."""
    x, weights = np.polynomial.hermite_e.hermegauss(40)
    weights = weights / weights.sum()
    for _ in range(studies):
        cases = (
            rng.binomial(multiple * plan.total, prevalence) if plan.cohort else multiple * plan.n
        )
        y = (np.arange(multiple * plan.total) < cases).astype(int)
        X = rng.standard_normal((len(y), p)) + np.outer(y - 0.5, delta * np.eye(p)[0])
        if y.min() == y.max():
            yield None
            continue
        prior = logit(y.mean() if plan.cohort else prevalence)
        if classifier == "lda":
            means = np.array([X[y == k].mean(axis=0) for k in (0, 1)])
            covariance = (X - means[y]).T @ (X - means[y]) / max(len(y) - 2, 1)
            w = np.linalg.pinv(covariance, 1e-10) @ (means[1] - means[0])
            b = prior - w @ means.mean(axis=0)
        else:
            C = 1e9 if classifier == "logistic" else 1
            model = LogisticRegression(C=C, solver="newton-cholesky").fit(X, y)
            if classifier == "logistic" and model.score(X, y) == 1:
                yield None
                continue
            w, b = model.coef_[0], model.intercept_[0] + prior - logit(y.mean())
        sd, centres = np.linalg.norm(w), b + w[0] * delta * np.array([-0.5, 0.5])
        priors, risks = np.array([1 - prevalence, prevalence]), expit(centres[:, None] + sd * x)
        yield {
            "error": priors @ ndtr(centres * [1, -1] / sd),
            "auc": ndtr(w[0] * delta / sd / np.sqrt(2)),
            "calibration-slope": w[0] * delta / sd**2,
            "brier": priors @ (risks - [[0], [1]]) ** 2 @ weights,
        }[plan.goal.metric]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 16))]
)
def test_a_plan_is_refused_or_meets_its_goal_in_an_independent_simulation(seed):
    rng = np.random.default_rng(seed)
    p, auc, prevalence = rng.choice([1, 2, 5, 12]), rng.uniform(0.6, 0.99), rng.uniform(0.03, 0.6)
    classifier = str(rng.choice(["lda", "logistic", "logistic:penalty=1"]))
    metric = ["error", "auc", "calibration-slope", "brier"][seed % 4]
    goal = {"tolerance": rng.choice([0.01, 0.03, 0.1]), "assurance": rng.choice([None, 0.5, 0.9])}
    if metric == "calibration-slope":
        goal |= rng.choice([{"tolerance": 0.2}, {"tolerance": None, "target": 0.9}])
    classes = spherical(int(p), auc=auc, prevalence=prevalence)
    ratio = [1, 3, "cohort"][rng.integers(3)]
    try:
        plan = samples_needed(classes, classifier, metric=metric, ratio=ratio, **goal)
    except (InputError, UnreliableError) as error:
        # Only a goal that needs no data can be refused here, since each classifier is consistent.
        assert "with no data" in str(error)  # noqa: PT017
        return

    for multiple, studies in ((1, 200), (3, 40)):
        values = list(
            simulate(classifier, p, classes.delta, prevalence, plan, multiple, studies, rng)
        )
        fitted = np.array([value for value in values if value is not None])
        if assurance := plan.goal.assurance:
            met = np.sum(plan.goal.shortfall(fitted) <= 0) / studies
            assert met > assurance - 3.5 * np.sqrt(assurance * (1 - assurance) / studies)
        else:
            assert len(fitted) / studies > 0.95 - 3.5 * np.sqrt(0.05 * 0.95 / studies)
            assert plan.goal.shortfall(fitted.mean()) < 3.5 * fitted.std() / np.sqrt(len(fitted))
