"""The RLZEE classifier as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from gaussrisk.errors import InputError
from gaussrisk.rlzee.hyperplanes import draw_hyperplanes


class RLZEEClassifier(ClassifierMixin, BaseEstimator):
    """The randomized linear zero empirical error classifier of Dičiūnas (2001).

    Its weights and intercept are N(0, 1), given that they make no training error. They are sampled
    directly, so a fit is quick however rarely a random hyperplane would separate the data. The
    prior is tied to the origin and to the features' units: moving or scaling the data changes it.

    Parameters
    ----------
    random_state
        None, an integer, a NumPy ``Generator`` or a ``RandomState``.

    Attributes
    ----------
    coef_
        The weights, of shape (1, p). ``classes_[1]`` lies on the positive side.
    intercept_
        Shape (1,).
    classes_
        The two labels, sorted.
    """

    def __init__(self, random_state: Any = None) -> None:
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Draw one hyperplane that separates the two classes.

        Raises
        ------
        InputError
            If there are not two classes, or no hyperplane separates them.
        """
        points, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) == 1:
            raise InputError(f"y has one class, '{classes[0]}'. RLZEE needs two.")
        if len(classes) > 2:
            raise InputError(
                f"Only binary classification is supported. y has {len(classes)} classes: "
                "choose two, or set one against the rest."
            )
        (weights,) = draw_hyperplanes(points[None], codes, np.random.default_rng(self.random_state))
        if np.isnan(weights[0]):
            raise InputError(
                "The two classes are not linearly separable: their convex hulls meet, to within a "
                "millionth of the features' range. RLZEE needs zero training error; use a "
                "classifier that allows errors, such as lda or svm-linear."
            )
        self.classes_, self.coef_, self.intercept_ = classes, weights[None, :-1], weights[-1:]
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return each point's score, which is positive for ``classes_[1]``."""
        check_is_fitted(self, "coef_")
        return validate_data(self, X, reset=False) @ self.coef_[0] + self.intercept_[0]

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each point's class."""
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
