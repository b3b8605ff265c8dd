"""The 2013 paper's kinds at small size, against independently computed values."""

import io
import runpy

import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from pydantic import ValidationError
from scipy.optimize import LinearConstraint, linprog, minimize
from scipy.stats import norm
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.svm import SVC

import gaussrisk as gr
from gaussrisk.classifiers.registry import parse_classifier
from gaussrisk.experiments import running
from gaussrisk.experiments.base import Results, drawings, parse_experiment
from gaussrisk.gaussian.rules import QuadraticRule
from gaussrisk.gaussian.training_sets import TrainingSets
from gaussrisk.papers.perello2013.examples import (
    count_regions,
    derive_covariance,
    long_axis,
    most_typical,
)
from gaussrisk.papers.perello2013.facts import compare_moments
from gaussrisk.papers.perello2013.iris import load_flowers, moments_table
from gaussrisk.papers.perello2013.replication import sd_uncertainty
from gaussrisk.papers.perello2013.scenarios import gaussian_scenario
from gaussrisk.papers.perello2013.training import fit_descent_limit, position_variation
from gaussrisk.plotting.theme import theme
from gaussrisk.resources import resource
from gaussrisk.rlzee.billiard import is_separable
from gaussrisk.simulation.engine import evaluate

ROUND = {
    "small": {"mean": [2, 4], "sd": 1, "count": 2},
    "large": {"mean": [10, 6], "sd": 1, "count": 64},
}
SETTINGS = {
    "heights": {
        "male": {"mean": 175, "sd": 7, "count": 60},
        "female": {"mean": 162, "sd": 7, "count": 60},
        "classifiers": ["lda", "slp"],
    },
    "priors": {**ROUND, "classifiers": ["lda", "svm-linear"], "penalties": [2]},
    "imbalance": {**ROUND, "vary": "small", "counts": [8, 1], "classifiers": ["lda"]},
    "correlated": {
        "a": {"mean": [0, 0], "matrix": [[0.5, 1], [1, 1]], "count": 200},
        "b": {"mean": [1.5, -1], "matrix": [[1, -1], [-1, 0.5]], "count": 10},
        "readings": ["square", "absolute"],
        "classifiers": ["lda", "qda", {"name": "svm-rbf", "C": 9, "gamma": 0.5}],
    },
    "training": {
        **ROUND,
        "control": 4,
        "map_replications": 4,
        "converged_replications": 4,
        "a": {"mean": [0, 0], "matrix": [[0.5, 1], [1, 1]], "count": 200},
        "b": {"mean": [5, -3.5], "matrix": [[1, -1], [-1, 0.5]], "count": 10},
        "reading": "square",
        "penalties": [1000],
        "rates": [0.1],
        "steps": [5],
        "gammas": [0.1, 100],
        "C": 9,
    },
    "tails": {"p": 2, "delta": 3, "n": 20, "noise": [{}, {"df": 2, "flip": 0.1}]},
    "dimensions": {"p": 8, "delta": 2, "n": [3, 20], "rare": 8, "common": [8, 16]},
    "iris": {
        "source": "uci",
        "features": ["sepal width", "petal width"],
        "classifiers": ["lda", "qda"],
    },
}


def parse(name, **changes):
    settings = {"kind": f"perello2013.{name}", "replications": 4, **SETTINGS[name], **changes}
    return parse_experiment(settings)


def run(name, seed=0, **changes):
    parameters = parse(name, **changes)
    return Results(name, parameters, running.run(parameters, seed))


@pytest.fixture(scope="module")
def results():
    return {name: run(name) for name in SETTINGS}


def rows(results, key, **wanted):
    table = results.table(key)
    return table[(table[list(wanted)] == list(wanted.values())).all(axis=1)]


def shown(results, case):
    points = rows(results, "points", case=case)
    second = points["class"] != points["class"].iloc[0]
    return points.filter(["x", "y"]).to_numpy(), second.to_numpy(int)


def first_fit(results, case, classifier):
    """The fit to the sample that is shown."""
    number = rows(results, "frame", case=case)["shown_replication"].iloc[0]
    return rows(results, "fits", case=case, classifier=classifier, replication=number).iloc[0]


def test_heights_threshold_and_errors_follow_from_the_sample_means(results):
    X, y = shown(results["heights"], "heights")
    threshold = (X[y == 0].mean() + X[y == 1].mean()) / 2
    fit = first_fit(results["heights"], "heights", "lda")
    assert 175 - 13 * fit["position"] == pytest.approx(threshold)
    assert fit["class_0_error"] == pytest.approx(norm.cdf(threshold, 175, 7))
    assert fit["class_1_error"] == pytest.approx(norm.sf(threshold, 162, 7))
    assert fit["class_0_missed"] == (X[y == 0] < threshold).sum()
    best = rows(results["heights"], "main", classifier="Bayes rule")
    assert best["error"].item() == pytest.approx(norm.cdf(-6.5 / 7))
    table1 = rows(results["heights"], "table1", quantity="sd_1")
    assert list(table1["specified"]) == [7, 7]
    assert list(table1["sampled"]) == pytest.approx([X[y == k].std(ddof=1) for k in (0, 1)])


def test_the_main_table_holds_the_mean_and_standard_error_of_the_fits(results):
    fits = rows(results["priors"], "fits", case="across", classifier="svm-linear")
    mean = rows(results["priors"], "main", case="across", classifier="svm-linear").iloc[0]
    assert fits["error"].nunique() == 4
    assert mean["error"] == pytest.approx(np.mean(fits["error"]))
    assert mean["uncertainty"] == pytest.approx(np.std(fits["error"], ddof=1) / 2)
    assert mean["error"] == pytest.approx((2 * mean.class_0_error + 64 * mean.class_1_error) / 66)


def test_the_small_class_is_placed_one_sd_out_and_the_large_one_is_shared(results):
    along, across = (shown(results["priors"], case)[0] for case in ("along", "across"))
    unit = np.array([8, 2]) / np.sqrt(68)
    assert across[:2] == pytest.approx(np.array([-unit, unit]) + np.array([2, 4]))
    assert (along[:2] - [2, 4]) @ unit == pytest.approx([0, 0], abs=1e-12)
    assert np.linalg.norm(along[:2] - [2, 4], axis=1) == pytest.approx([1, 1])
    assert (along[2:] == across[2:]).all()


def test_the_penalised_perceptron_and_its_tilt_agree_with_another_solver(results):
    X, y = shown(results["priors"], "along")
    model = LogisticRegression(C=0.5, tol=1e-12, max_iter=1000).fit(X, y)
    small, large = model.decision_function([[2, 4], [10, 6]])
    gap, weights = X[2:].mean(axis=0) - [2, 4], model.coef_[0]
    cosine = weights @ gap / np.linalg.norm(weights) / np.linalg.norm(gap)
    fit = first_fit(results["priors"], "along", "slp, penalty 2")
    assert fit["position"] == pytest.approx(small / (small - large), abs=1e-4)
    assert fit["tilt"] == pytest.approx(np.degrees(np.arccos(cosine)), abs=0.01)


def test_imbalance_scores_each_count_under_its_own_priors(results):
    best = rows(results["imbalance"], "main", classifier="Bayes rule")
    assert best[["small_count", "large_count"]].to_numpy().tolist() == [[1, 64], [8, 64]]
    delta = np.sqrt(68)
    expected = norm.cdf(-delta / 2 + np.log(64 / np.array([1, 8])) / delta)
    assert list(best["class_0_error"]) == pytest.approx(expected)


def test_the_readings_give_the_square_and_the_covariance_that_numpy_samples():
    matrix = [[0.5, 1], [1, 1]]
    assert derive_covariance(matrix, "square").tolist() == [[1.25, 1.5], [1.5, 2]]
    rng = np.random.default_rng(0)
    points = rng.multivariate_normal([0, 0], matrix, 200_000, check_valid="ignore")
    assert derive_covariance(matrix, "absolute") == pytest.approx(np.cov(points.T), abs=0.015)
    assert derive_covariance([[2, 1], [1, 1]], "absolute") == pytest.approx(
        np.array([[2, 1], [1, 1]])
    )
    assert long_axis(np.array([[2, -1], [-1, 2]])) == pytest.approx(135)


@pytest.mark.parametrize(
    ("diagonal", "intercept", "regions"),
    [((1, -1), 1, 3), ((1, 2), 0.5, 2), ((1, 2), 1.5, 1), ((-1, -2), -0.5, 2), ((-1, -2), -2, 1)],
)
def test_regions_of_a_conic(diagonal, intercept, regions):
    rule = QuadraticRule(np.diag(diagonal), np.array([2, 0]), intercept, np.zeros(2))
    assert count_regions(rule) == regions


def test_svm_training_and_true_errors_match_scikit_learn(results):
    X, y = shown(results["correlated"], "square")
    model = SVC(C=9, gamma=0.5, tol=1e-4).fit(X, y)
    fit = first_fit(results["correlated"], "square", "svm-rbf")
    wrong = y[model.predict(X) != y]
    assert len(wrong) > 0
    assert [fit["class_0_missed"], fit["class_1_missed"]] == [sum(wrong == 0), sum(wrong == 1)]
    assert fit["support_vectors"] == len(model.support_)
    rng = np.random.default_rng(0)
    new = rng.multivariate_normal([1.5, -1], [[2, -1.5], [-1.5, 1.25]], 20_000)
    assert fit["class_1_error"] == pytest.approx(1 - model.predict(new).mean(), abs=0.03)


def test_the_shaded_region_is_where_class_1_is_predicted(results):
    X, y = shown(results["correlated"], "square")
    region = rows(results["correlated"], "regions", case="square", classifier="lda")
    inside = Path(region[["x", "y"]], region["code"]).contains_points(X)
    y_pred = LinearDiscriminantAnalysis().fit(X, y).predict(X)
    assert 0 < inside.sum() < len(X)
    assert (inside != y_pred).sum() <= 1  # scikit-learn's pooled covariance may be the biased one


def test_the_sample_shown_is_the_one_nearest_the_true_gaussian():
    square = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]) * np.sqrt(0.75)  # of covariance I
    sets = [np.vstack([square, own]) for own in (square + 1, 2 * square, 1.1 * square, square / 2)]
    assert most_typical([0, 0], np.eye(2), TrainingSets(np.array(sets), np.repeat([0, 1], 4))) == 2


def test_training_detects_an_ignored_class_and_a_disconnected_region(results):
    fits = results["training"].table("fits").groupby(["case", "classifier"]).mean()
    ignores = fits.loc["priors", "ignores_class_0"]
    assert ignores[["slp", "slp, penalty 1000", "slp, 5 steps at 0.1"]].tolist() == [0, 1, 1]
    assert fits.loc[("correlated", "slp, penalty 1000"), ["errs", "crosses_a_class"]].tolist() == [
        1,
        0,
    ]
    pieces = fits.loc["correlated", "pieces"]
    assert pieces["svm-rbf, gamma = 0.1"] < 2
    assert pieces["svm-rbf, gamma = 100"] > 5


def test_a_covariance_is_used_as_it_is_and_a_squared_one_is_noted():
    valid, b = [[2, 0.5], [0.5, 1]], SETTINGS["correlated"]["b"]
    a = {"mean": [0, 0], "count": 50}
    given = run("correlated", a=a | {"covariance": valid}, classifiers=["lda"])
    assert rows(given, "gaussians", **{"class": "A"})["xx"].tolist() == [2, 2]
    assert "class B is the square" in given.parameters.figures("")[0].caption
    assert "valid covariance" not in " ".join(given.table("notes")["note"])
    squared = run("correlated", a=a | {"matrix": valid}, classifiers=["lda"])
    assert rows(squared, "gaussians", **{"class": "A"})["xx"].tolist() == pytest.approx([4.25, 2])
    assert "rename the key 'matrix' to 'covariance'" in " ".join(squared.table("notes")["note"])
    both = {"a": a | {"covariance": valid}, "b": b | {"matrix": None, "covariance": valid}}
    assert list(parse("correlated", **both).scenarios) == ["specified"]


def test_each_quadratic_fit_of_a_large_stack_is_within_its_stated_bound():
    moments = {"A": ([0, 0], [[1, 0.5], [0.5, 2]]), "B": ([1.5, -1], [[2, -1], [-1, 1]])}
    scenario = gaussian_scenario("pair", moments, (30, 20), seed=0)
    classes = gr.GaussianClasses(*zip(*moments.values(), strict=True), priors=[0.6, 0.4])

    def reference(fits):
        return {"reference": [classes.true_error(rule).value for rule in fits.models]}

    measures, specs = [scenario.measure, reference], [parse_classifier("qda")]
    fits = evaluate(scenario.sampler, specs, measures, range(64), 0, per_fit=64)["qda"].per_fit
    assert fits["exact"].all()
    assert fits["uncertainty"].max() < 1e-9
    assert (np.abs(fits["error"] - fits["reference"]) <= 2 * fits["uncertainty"] + 1e-15).all()


def test_the_limit_of_descent_has_the_least_norm_with_the_intercept_included():
    y = np.repeat([0, 1], [2, 30])
    X = np.random.default_rng(0).normal(size=(32, 2)) + np.array([[2, 4], [10, 6]])[y]
    design = (2 * y - 1)[:, None] * np.column_stack([X, np.ones(32)])
    best = minimize(lambda w: w @ w, np.ones(3), constraints=LinearConstraint(design, 1)).x
    (rule,) = fit_descent_limit(TrainingSets(X[None], y), np.zeros(1)).as_list()
    found = np.append(rule.weights, rule.intercept)
    assert found / np.linalg.norm(found) == pytest.approx(best / np.linalg.norm(best), abs=1e-5)


def test_the_variance_is_split_between_the_training_set_and_the_initial_weights():
    rng = np.random.default_rng(0)
    positions = 0.1 * (rng.normal(size=(4000, 1)) + 0.5 * rng.normal(size=(4000, 2)))
    fits = pd.DataFrame(positions, columns=["position", "restart_position"])
    found = position_variation(fits)
    assert found["weights_variance_ratio"] == pytest.approx(0.25 / 1.25, abs=0.02)
    assert 0.003 < found["weights_variance_ratio_uncertainty"] < 0.01
    assert found["position_iqr"] == pytest.approx(0.1 * 1.25**0.5 * 1.349, rel=0.06)
    assert position_variation(fits.assign(restart_position=np.nan))["weights_variance_ratio"] == 0


def test_training_samples_the_small_class_and_restarts_from_other_weights(results):
    fits = rows(results["training"], "fits", case="priors").set_index("classifier")
    assert fits.loc["lda", "position"].std() > 0.01
    random = fits.loc["slp, 5 steps at 0.1, start sd 1"]
    assert ((random["position"] - random["restart_position"]).abs() > 1e-3).all()


@pytest.mark.slow
def test_the_heavy_tails_experiment_agrees_with_the_example():
    example = runpy.run_path(str(resource("config", "examples", "heavy-tails", "tails.py")))
    settings = {"p": example["P"], "delta": example["DELTA"], "n": 50, "replications": 200}
    ours = run("tails", noise=[{"df": 3, "flip": 0.1}], **settings).table().set_index("classifier")
    rng = np.random.default_rng(0)
    theirs = pd.DataFrame([example["simulate"](rng, 3, 0.1) for _ in range(100)])
    assert ours["bayes_error"].iloc[0] == pytest.approx(theirs["bayes"].iloc[0])
    for name, title in example["CLASSIFIERS"].items():
        tolerance = 3.5 * np.hypot(theirs[name].sem(), ours.loc[title, "uncertainty"])
        assert ours.loc[title, "error"] == pytest.approx(theirs[name].mean(), abs=tolerance)


def test_the_theory_in_high_dimensions_agrees_with_simulation():
    sizes = {"p": 30, "n": [10, 40], "rare": 30, "common": [30, 90], "replications": 20}
    table = run("dimensions", **sizes).table().dropna(subset="theory_error")
    assert len(table) == 11  # LDA has no theory with fewer samples than features
    for column, prefix in ("error", ""), ("class_1_error", "class_1_"):
        gaps = (table[column] - table[f"theory_{column}"]).abs()
        assert (gaps < 0.01 + 3.5 * table[f"{prefix}uncertainty"]).all()


def test_iris_leave_one_out_errors_agree_with_scikit_learn(results):
    X, y = shown(results["iris"], "versicolor")
    y_pred = cross_val_predict(
        LinearDiscriminantAnalysis(priors=[0.5, 0.5]), X, y, cv=LeaveOneOut()
    )
    pair = rows(results["iris"], "pairs", first="sepal width", second="petal width")
    assert pair["missed"].item() == (y_pred != y).sum()


def test_separability_agrees_with_a_linear_programme():
    rng, outcomes = np.random.default_rng(0), []
    y = np.repeat([0, 1], [30, 3])
    for _ in range(30):
        X = rng.normal(size=(33, 2)) + 2 * y[:, None]
        walls = np.column_stack([X, np.ones(33)]) * (1 - 2 * y[:, None])
        outcomes.append(linprog(np.zeros(3), walls, -np.ones(33), bounds=(None, None)).success)
        assert is_separable(X[None], y).item() == outcomes[-1]
    assert 5 < sum(outcomes) < 25


def test_the_standard_error_of_an_sd_accounts_for_kurtosis():
    rng = np.random.default_rng(0)
    normal, skewed = (pd.Series(draw(size=100_000)) for draw in (rng.normal, rng.exponential))
    assert sd_uncertainty(normal) == pytest.approx(np.sqrt(0.5 / 100_000), rel=0.03)
    assert sd_uncertainty(skewed) == pytest.approx(np.sqrt(2 / 100_000), rel=0.1)


def test_ucis_copy_differs_in_two_rows():
    uci, corrected = load_flowers("uci"), load_flowers("corrected")
    assert (corrected.iloc[:, :4].to_numpy() == load_iris().data).all()
    assert list(uci.index[(uci != corrected).any(axis=1)]) == [35, 38]


def test_truncation_is_not_misled_by_binary_fractions():
    printed = {"covariance": np.zeros((4, 4)), "mean": np.zeros(4)}
    compared = compare_moments(moments_table("setosa"), printed).set_index(["source", "row"])
    assert list(compared["truncated"].sort_index()["uci", "mean"]) == [5.006, 3.418, 1.464, 0.244]


def test_iris_fits_agree_with_scikit_learns_and_errors_with_three_gaussians(results):
    X, y = shown(results["iris"], "rest")
    observed = rows(results["iris"], "observed", case="rest").set_index("classifier")
    rng = np.random.default_rng(0)
    new = np.vstack(
        [rng.multivariate_normal(s.mean(0), np.cov(s.T), 40_000) for s in np.split(X, 3)]
    )
    for name, model in (
        ("lda", LinearDiscriminantAnalysis()),
        ("qda", QuadraticDiscriminantAnalysis()),
    ):
        fit, y_pred = observed.loc[name], model.fit(X, y).predict(X)
        assert fit["class_0_missed"] + fit["class_1_missed"] == (y_pred != y).sum()
        error = np.mean(model.predict(new) != np.repeat([0, 0, 1], 40_000))
        assert fit["error"] == pytest.approx(error, abs=0.003)
    assert set(results["iris"].table()["errors_under"]) == {"fitted Gaussians"}


def test_the_area_that_setosa_moves_agrees_with_random_points(results):
    box = results["iris"].table("box")
    area = np.random.default_rng(0).uniform(box["low"], box["high"], (40_000, 2))
    y_pred = [
        LinearDiscriminantAnalysis().fit(*shown(results["iris"], case)).predict(area)
        for case in ("rest", "versicolor")
    ]
    moved = rows(results["iris"], "observed", classifier="lda")["area_moved_by_setosa"]
    assert list(moved) == pytest.approx([np.mean(y_pred[0] != y_pred[1])] * 2, abs=0.01)


def test_a_fit_depends_on_the_seed_but_not_on_the_other_classifiers(results):
    def errors(run):
        return list(rows(run, "fits", case="along", classifier="svm-linear")["error"])[:4]

    alone = {"classifiers": ["svm-linear"], "penalties": []}
    assert errors(run("priors", **alone)) == errors(results["priors"])
    assert not set(errors(run("priors", seed=1, **alone))) & set(errors(results["priors"]))


@pytest.mark.parametrize("name", SETTINGS)
def test_a_kind_makes_the_tables_and_figures_that_it_lists(results, name):
    own = results[name]
    assert own.parameters.tables().keys() <= own.tables.keys()
    with theme():
        figures = dict(drawings(own))
        for figure in figures.values():
            figure.savefig(io.BytesIO(), dpi=20)
    listed = own.parameters.figures(name)
    assert list(figures) == [info.name for info in listed]
    assert {info.table for info in listed} <= own.tables.keys()


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("heights", {"variants": ["lda"]}, "its own label"),
        ("heights", {"female": SETTINGS["heights"]["male"]}, "same mean"),
        ("priors", {"small": {**ROUND["small"], "count": 1}}, "2 or more"),
        ("imbalance", {"counts": [2, 2]}, "repeated"),
        ("correlated", {"a": {"mean": [0, 0], "matrix": [[1, 1], [1, 1]], "count": 9}}, "singular"),
        ("correlated", {"a": {"mean": [0, 0], "matrix": [[1, 0], [1, 1]], "count": 9}}, "equal"),
        ("correlated", {"a": {"mean": [0, 0], "count": 9}}, "either a covariance or a matrix"),
        (
            "correlated",
            {"a": {"mean": [0, 0], "covariance": [[0.5, 1], [1, 1]], "count": 9}},
            "not positive definite",
        ),
        ("training", {"rates": [1, 1]}, "repeated"),
        ("iris", {"features": ["petal width"] * 2}, "two different"),
    ],
)
def test_invalid_settings_are_refused(name, changes, message):
    with pytest.raises(ValidationError, match=message):
        parse(name, **changes)
