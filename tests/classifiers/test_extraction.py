import numpy as np
import pytest
from sklearn import linear_model
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, RobustScaler, StandardScaler
from sklearn.svm import SVC, LinearSVC, NuSVC

from gaussrisk import GaussianClasses
from gaussrisk.classifiers.extraction import rule_of, selection_of
from gaussrisk.classifiers.fitting import build, fit

CLASSES = GaussianClasses(
    [[1, 2, -1], [3, 5, -1]], [np.diag([1, 4, 0.5]), [[2, 0.5, 0], [0.5, 1, 0], [0, 0, 2]]]
)
X, Y = CLASSES.sample([40, 25], seed=0)
PROBES, _ = CLASSES.sample(2000, seed=1)

EXACT = [
    *map(build, ["lda", "qda", "nearest-mean", "slp", "svm-linear", "svm-quadratic"]),
    LinearDiscriminantAnalysis(),
    LinearDiscriminantAnalysis(solver="eigen", shrinkage="auto"),
    QuadraticDiscriminantAnalysis(),
    QuadraticDiscriminantAnalysis(reg_param=0.3, priors=[0.2, 0.8]),
    NearestCentroid(),
    NearestCentroid(priors=[0.2, 0.8], shrink_threshold=0.3),
    GaussianNB(),
    linear_model.LogisticRegression(),
    linear_model.Perceptron(),
    linear_model.RidgeClassifier(),
    linear_model.SGDClassifier(random_state=0),
    LinearSVC(fit_intercept=False),
    SVC(kernel="linear"),
    SVC(kernel="poly", degree=1, coef0=2),
    SVC(kernel="poly", degree=2),
    NuSVC(kernel="poly", degree=2, gamma=0.3, coef0=2),
]
SCALERS = [
    [],
    [StandardScaler()],
    [StandardScaler(with_mean=False), "passthrough"],
    [MinMaxScaler(), RobustScaler(with_centering=False), StandardScaler(with_std=False)],
    [StandardScaler(), VarianceThreshold(), SelectKBest(k=2), MinMaxScaler()],
]


@pytest.mark.parametrize("estimator", EXACT, ids=lambda estimator: type(estimator).__name__)
def test_the_rule_predicts_as_the_model_does(estimator):
    for scalers in SCALERS:
        model = fit(make_pipeline(*scalers, estimator) if scalers else estimator, X, Y).model
        np.testing.assert_array_equal(rule_of(model)(PROBES) > 0, model.predict(PROBES))
        error = CLASSES.true_error(model)
        assert error.exact
        assert error.uncertainty < 1e-9


@pytest.mark.parametrize("name", ["rlzee", "qda", "svm-quadratic"])
def test_the_exact_error_is_what_a_test_set_finds(name):
    model = fit(build(name), *CLASSES.sample(4, seed=3)).model
    points, labels = CLASSES.sample(100_000, seed=2)
    error = CLASSES.true_error(model)
    assert error.exact
    assert error.value == pytest.approx(np.mean(model.predict(points) != labels), abs=0.004)


class Contrary(linear_model.LogisticRegression):
    def predict(self, X):
        return 1 - super().predict(X)


class Squashing(StandardScaler):
    def transform(self, X):
        return np.tanh(super().transform(X))


@pytest.mark.parametrize(
    "estimator",
    [
        Contrary(),
        SVC(),
        SVC(kernel="poly", degree=3),
        NearestCentroid(metric="manhattan"),
        make_pipeline(Squashing(), LinearSVC()),
        make_pipeline(Normalizer(), LinearSVC()),
        make_pipeline(MinMaxScaler(clip=True), LinearSVC()),
    ],
)
def test_other_models_have_no_rule(estimator):
    assert rule_of(clone(estimator).fit(X, Y)) is None


def test_a_model_whose_predict_differs_gets_its_own_error():
    patched = linear_model.LogisticRegression().fit(X, Y)
    expected = 1 - CLASSES.true_error(patched).value
    patched.predict = lambda points: patched.decision_function(points) < 0
    for model in (patched, Contrary().fit(X, Y)):
        error = CLASSES.true_error(model)
        assert not error.exact
        assert abs(error.value - expected) < 4 * error.uncertainty < 0.002


def test_an_svm_that_ties_everywhere_loses_the_class_that_it_never_predicts():
    model = SVC(kernel="linear").fit(np.zeros((2, 3)), [0, 1])
    (predicted,) = model.predict(X[:1])
    assert CLASSES.true_error(model, points=128).per_class[predicted].value == 0


@pytest.mark.parametrize(
    "last", [LinearSVC(), QuadraticDiscriminantAnalysis(), GaussianNB(), SVC()]
)
def test_a_selection_from_many_features_is_scored_on_its_marginal_classes(last):
    means = np.zeros((2, 25_000))
    means[1, [7, 900, 24_000]] = 2
    classes = GaussianClasses(means, [1, 1.5])
    points, labels = classes.sample(25)
    model = make_pipeline(SelectKBest(k=3), last).fit(points, labels)
    features, _ = selection_of(model)
    assert features.tolist() == model[0].get_support(indices=True).tolist()
    alone = clone(last).fit(points[:, features], labels)
    expected = classes.marginal(features).true_error(alone, points=512)
    assert classes.true_error(model, points=512) == expected
    assert expected.exact == (type(last) is not SVC)
