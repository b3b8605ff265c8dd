"""Gaussian naive Bayes: each class's features are taken to be independent."""

from typing import Literal

from sklearn.base import BaseEstimator
from sklearn.naive_bayes import GaussianNB

from gaussrisk.classifiers.spec import ClassifierSpec, Context


class NaiveBayes(ClassifierSpec):
    """A mean and a variance for each feature in each class."""

    full_name = "naive Bayes"
    color = "#7f8c1f"
    takes_priors = True
    standardizes_tables = True  # since its floor under the variances follows the largest of them
    depends_on_units = False

    name: Literal["naive-bayes"] = "naive-bayes"

    def make_estimator(self, context: Context, seed: int) -> BaseEstimator:
        return GaussianNB(priors=context.priors)

    def work(self, points: int, p: int) -> float:
        return super().work(points, p) + 1e-3 + 2e-5 * p
