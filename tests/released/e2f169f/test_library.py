"""The names, arguments and attributes that this release added to those of ../test_library.py."""

import inspect

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.stats import norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import Pipeline

import gaussrisk as gr

pytestmark = pytest.mark.filterwarnings("ignore::gaussrisk.GaussriskWarning")

# Each function's arguments: those that may go by position, in order, and those that go by name.
ARGUMENTS = {
    "Estimate": ("value uncertainty exact", "reliable"),
    "GaussianClasses.from_pilot": ("X y", "prevalence"),
    "GaussianClasses.marginal": ("self features", ""),
    "GaussianClasses.rates": ("self rules", "auc specificity"),
    "GaussianClasses.spherical": ("p", "delta auc prevalence informative"),
    "classifier": ("name", "priors seed"),
    "compare": (
        "frame_or_path label",
        "positive features group classifiers prevalence sheet seed progress",
    ),
    "lda_error": ("p n delta", "n0 prevalence"),
    "learning_curve": ("classes classifiers n", "ratio replications seed"),
    "nearest_mean_error": ("p n delta", "n0 prevalence"),
    "plot_boundaries": ("classes classifiers", "counts seed ax"),
    "plot_curves": ("curve", "metric ax"),
    "plot_surface": ("p n delta m1 m2", "view ax"),
    "rlzee_limit": ("n_over_p delta m1 m2", "average"),
    "samples_needed": (
        "classes classifier",
        "metric target tolerance specificity assurance ratio costs target_error seed progress "
        "announce",
    ),
}


@pytest.fixture(scope="module")
def classes():
    return gr.GaussianClasses.spherical(8, delta=2.56)


@pytest.mark.parametrize("name", ARGUMENTS)
def test_arguments(name):
    first, _, method = name.partition(".")
    assert first in gr.__all__
    function = getattr(getattr(gr, first), method) if method else getattr(gr, first)
    positional, named = (names.split() for names in ARGUMENTS[name])
    signature = inspect.signature(function)
    assert list(signature.parameters)[: len(positional)] == positional
    assert set(named) <= set(signature.parameters)
    signature.bind(*positional, **dict.fromkeys(named))


def test_errors_and_warnings(classes):
    assert {"InputError", "UnreliableError", "GaussriskWarning"} <= set(gr.__all__)
    assert issubclass(gr.InputError, ValueError)
    assert issubclass(gr.UnreliableError, RuntimeError)
    assert issubclass(gr.GaussriskWarning, UserWarning)
    with pytest.raises(gr.InputError):
        gr.samples_needed(classes, "lda", metric="auc", target=0.999)
    with pytest.raises(gr.UnreliableError):
        gr.rlzee_limit(1000, 1, average="per-set")


def test_an_estimate_formats_and_rounds_as_a_number():
    estimate = gr.Estimate(0.256, 0.01, False)
    assert (f"{estimate:.2f}", round(estimate, 1), estimate.reliable) == ("0.26", 0.3, True)
    assert not gr.Estimate(0.256, 0.01, False, reliable=False).reliable


@pytest.mark.parametrize(
    ("name", "rare", "per_class", "curve"),
    [
        ("lda_error", 0.075349392, (0.013024272, 0.792088276), (0.17190663, 0.11486241)),
        ("nearest_mean_error", 0.228198114, (0.226931268, 0.24276684), (0.12494229, 0.10621282)),
    ],
)
def test_exact_errors(name, rare, per_class, curve):
    error = getattr(gr, name)(12, 92, 1.5, n0=276, prevalence=0.08)
    assert (error.exact, error.reliable) == (True, True)
    assert error.uncertainty <= 1e-8
    assert error.value == pytest.approx(rare, abs=2e-8)
    assert [part.value for part in error.per_class] == pytest.approx(per_class, abs=2e-8)
    assert error.balanced.value == pytest.approx(np.mean(per_class), abs=2e-8)
    assert getattr(gr, name)(p=8, n=[12, 50], delta=2.56).value == pytest.approx(curve, abs=2e-8)


def test_rlzee_limit():
    pooled = gr.rlzee_limit(2, 4, 10, 4, average="pooled")
    assert pooled.value == pytest.approx(0.274965, abs=2e-6)
    assert pooled.uncertainty < 1e-6
    per_set = gr.rlzee_limit(n_over_p=[1, 2], delta=4, m1=10, m2=4, average="per-set")
    assert per_set.value == pytest.approx([0.321573, 0.157172], abs=2e-6)


def test_spherical_classes():
    genes = gr.GaussianClasses.spherical(6, auc=0.85, prevalence=0.08, informative=2)
    assert genes.delta == pytest.approx(np.sqrt(2) * norm.ppf(0.85))
    assert (genes.prevalence, genes.delta_interval) == (0.08, None)
    assert genes.bayes_error().auc.value == pytest.approx(0.85)
    assert genes.marginal([0]).delta == pytest.approx(genes.delta / np.sqrt(2))
    diagonal = gr.GaussianClasses([[0, 0, 0], [1, 0, 0]], [[1, 2, 3], 2])
    assert np.array_equal(diagonal.covariances, [np.diag([1, 2, 3]), 2 * np.eye(3)])


def test_a_named_classifier_is_an_estimator(classes):
    X, y = classes.sample(50, seed=0)
    model = gr.classifier("lda", priors=[0.5, 0.5], seed=1).fit(X, y)
    theirs = LinearDiscriminantAnalysis().fit(X, y)
    assert np.array_equal(model.predict(X), theirs.predict(X))
    assert model.predict_proba(X).shape == (100, 2)
    error = classes.true_error(model)
    assert (error.exact, error.reliable, error.auc.exact) == (True, True, True)
    assert error.auc.value == pytest.approx(classes.true_error(theirs).auc.value)
    selecting = gr.classifier("qda", shrinkage=0.5, keep=4, standardize=True)
    assert isinstance(selecting, Pipeline)
    assert classes.true_error(selecting.fit(X, y)).exact


@pytest.mark.parametrize(
    ("classifier", "released"),
    [
        ("naive-bayes", (0.148, 0.022)),
        ({"name": "lda", "keep": 3}, (0.229, 0.011)),
        ({"name": "slp", "penalty": 2}, (0.148, 0.024)),
        ({"estimator": "sklearn.neighbors.KNeighborsClassifier", "n_neighbors": 3}, (0.192, 0.037)),
    ],
    ids=str,
)
def test_each_classifier_and_option(classes, classifier, released):
    """`released` is the mean of 400 replications, and the spread of one."""
    curve = gr.learning_curve(classes, classifier, 12, ratio=2, replications=20, seed=1)
    mean, sd = released
    assert curve["error"].item() == pytest.approx(mean, abs=4 * sd / np.sqrt(20))
    assert curve["n0"].item() == 24


def test_learning_curve_and_plots(classes):
    curve = gr.learning_curve(classes, "lda", [12, 50])
    assert set(curve) >= {
        *("n0", "average", "reliable", "balanced_reliable", "error_q05", "error_q95"),
        *("auc", "auc_uncertainty", "auc_reliable"),
    }
    assert curve["exact"].all()
    assert list(curve["error"]) == pytest.approx([0.17190663, 0.11486241], abs=2e-8)
    offsets = range(3)
    for draw, projection in (
        (lambda ax: gr.plot_curves(curve, ax=ax), None),
        (lambda ax: gr.plot_curves(curve, metric="balanced-error", ax=ax), None),
        (lambda ax: gr.plot_curves(curve, metric="auc", ax=ax), None),
        (lambda ax: gr.plot_boundaries(classes, ["lda"], counts=(20, 10), seed=1, ax=ax), None),
        (lambda ax: gr.plot_surface(2, 10, 4, offsets, offsets, ax=ax), None),
        (lambda ax: gr.plot_surface(2, 10, 4, offsets, offsets, view="3d", ax=ax), "3d"),
    ):
        ax = Figure().add_subplot(projection=projection)
        assert draw(ax) is ax
        assert ax.has_data()


def test_a_plan_with_an_assurance():
    markers = gr.GaussianClasses.spherical(12, auc=0.85, prevalence=0.08)
    plan = gr.samples_needed(markers, "lda", metric="auc", target=0.83, assurance=0.9, ratio=3)
    assert (plan.n, tuple(plan.counts), plan.reliable) == (92, (276, 92), True)
    assert plan.interval[0] <= 92 <= plan.interval[1]
    assert (plan.goal.metric, plan.goal.target) == ("auc", 0.83)
    assert plan.goal.best == pytest.approx(0.85)
    assert plan.achieved.value == pytest.approx(0.837518, abs=1e-4)
    assert plan.error.value == pytest.approx(0.076025, abs=1e-4)
    assert plan.spread == pytest.approx((0.82723, 0.84491), abs=5e-4)
    assert plan.assurance == pytest.approx(0.904, abs=0.003)
    assert plan.pilot_interval is plan.cost is plan.keep is plan.keep_curve is None
    assert set(plan.curve) >= {"n", "value", "q05", "q95", "assured"}
    assert "92" in plan.summary


def test_plans_for_other_goals(classes):
    assert (
        gr.samples_needed(gr.GaussianClasses.spherical(1000, delta=3), "lda", target=0.1).n == 2453
    )
    plan = gr.samples_needed(classes, "lda", metric="balanced-error", tolerance=0.02, assurance=0.8)
    assert plan.n == pytest.approx(51, abs=1)
    plan = gr.samples_needed(
        gr.GaussianClasses.spherical(10, delta=2),
        "lda",
        metric="sensitivity",
        specificity=0.9,
        tolerance=0.05,
        costs=(1, 4),
    )
    assert plan.goal.best == pytest.approx(norm.cdf(2 - norm.ppf(0.9)))
    assert plan.cost == np.dot(plan.counts, (1, 4)) == pytest.approx(232, rel=0.02)


def test_a_plan_with_the_best_number_of_features():
    genes, seconds = gr.GaussianClasses.spherical(100, delta=3, informative=5), []
    classifier = {"name": "nearest-mean", "keep": "best"}
    plan = gr.samples_needed(genes, classifier, target=0.15, announce=seconds.append)
    assert plan.n == pytest.approx(11, abs=1)
    assert 5 <= plan.keep <= 10
    assert set(plan.keep_curve) >= {"keep", "value", "uncertainty"}
    assert seconds[0] > 0


def test_a_plan_from_a_pilot():
    """Its numbers are left free: the release's took too little account of the pilot's noise."""
    X, y = gr.GaussianClasses.spherical(3, delta=2).sample((60, 40), seed=1)
    pilot = gr.GaussianClasses.from_pilot(X, y, prevalence=0.1)
    assert (pilot.p, pilot.prevalence) == (3, 0.1)
    assert pilot.delta_interval[0] < pilot.delta < pilot.delta_interval[1]
    plan = gr.samples_needed(pilot, "lda", metric="auc", tolerance=0.02)
    low, high = plan.pilot_interval
    assert 0 < low < high
    assert plan.summary


def test_compare(repository):
    path = repository / "tests/released/e2f169f/finished/config/visits.csv"
    options = {
        **{"positive": "ill", "features": ["a", "b"], "group": "patient", "prevalence": 0.2},
        "classifiers": ["lda", {"name": "slp", "penalty": 1}, LinearDiscriminantAnalysis()],
    }
    done = []
    result = gr.compare(path, "status", **options, seed=1, progress=lambda *now: done.append(now))
    assert {total for _, total in done} == {3}
    assert result.features == ["a", "b"]
    assert any("patient" in note for note in result.notes)
    assert list(result.normality["verdict"]) == ["consistent with Gaussian"] * 2
    assert result.as_dict()["subjects"] == 60
    assert "lda" in result.as_text(notes=False)
    lda = result.ranking.set_index("classifier").loc["lda"]
    released = {"error": 0.146, "auc": 0.887, "sensitivity": 0.5, "specificity": 0.94}
    assert lda[list(released)].to_dict() == pytest.approx(released, abs=0.05)
    again = gr.compare(frame_or_path=pd.read_csv(path), label=4, **options, seed=1)
    pd.testing.assert_frame_equal(again.ranking, result.ranking)
    ungrouped = gr.compare(path, "status", group=False, classifiers=["lda"])
    assert ungrouped.as_dict()["subjects"] == 120
