"""What a fitted model says of simulated points, whatever it calls the two classes."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError

from gaussrisk.errors import GaussriskWarning, InputError


def scores(model: Any, X: ArrayLike) -> np.ndarray:
    """The signed score that a rule or a fitted estimator gives each row, positive for class 1."""
    if not hasattr(model, "predict"):
        return model(X)
    if hasattr(model, "decision_function"):
        return np.asarray(model.decision_function(X))
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X) @ [-1.0, 1.0]
    return np.where(model.predict(X) == 1, 1.0, -1.0)


def predictions(model: Any, X: ArrayLike) -> np.ndarray:
    """Whether a rule or a fitted estimator assigns each row to class 1."""
    return np.ravel(model.predict(X)) == 1 if hasattr(model, "predict") else model(X) > 0


def labels_of(model: object, names: Sequence[str]) -> Sequence[object]:
    """What a model calls class 0 and class 1, whose own names are `names`."""
    labels = np.asarray(getattr(model, "classes_", [0, 1])).tolist()
    for known in ((0, 1), names):
        if all(label in known for label in labels):
            return known
    if len(labels) != 2:
        raise InputError(f"The classifier has the classes {labels}. Fit it to two, 0 and 1.")
    if sorted(map(str, labels)) == sorted(names):
        return sorted(labels, key=lambda label: names.index(str(label)))
    labels.sort()
    if isinstance(labels[0], str):
        warnings.warn(
            f"Taking {labels[0]!r} for class 0 and {labels[1]!r} for class 1. Give "
            "GaussianClasses these names to say which is which.",
            GaussriskWarning,
            stacklevel=4,
        )
    return labels


def verdicts_of(model: Any, labels: Sequence[object], X: np.ndarray) -> np.ndarray:
    """Whether the model predicts ``labels[1]`` for each row."""
    try:
        said = np.ravel(model.predict(_as_fitted(model, X)))
    except NotFittedError:
        raise InputError(f"This {type(model).__name__} is not fitted. Call fit.") from None
    if len(said) != len(X) or not ((said == labels[0]) | (said == labels[1])).all():
        raise InputError(f"predict must give {labels[0]!r} or {labels[1]!r} for each row.")
    return said == labels[1]


def ranking_of(model: Any, labels: Sequence[object], X: np.ndarray) -> np.ndarray:
    """The finest score that the model gives each row, rising towards ``labels[1]``."""
    own_labels = getattr(model, "classes_", labels)
    if len(own_labels) == 2:
        sign = 1 if own_labels[1] == labels[1] else -1
        for method in ("decision_function", "predict_proba"):
            if hasattr(model, method):
                scores = np.reshape(getattr(model, method)(_as_fitted(model, X)), (len(X), -1))
                return sign * scores[:, -1]
    return verdicts_of(model, labels, X)


def _as_fitted(model: Any, X: np.ndarray) -> np.ndarray | pd.DataFrame:
    columns = getattr(model, "feature_names_in_", None)
    return X if columns is None else pd.DataFrame(X, None, columns)
