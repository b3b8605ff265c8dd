"""What a fitted model says of some rows, whatever it calls the two classes."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError

from gaussrisk.errors import GaussriskWarning, InputError


def scores(
    model: Any, X: ArrayLike, labels: Sequence[object] = (0, 1), *, signed: bool = True
) -> np.ndarray:
    """The score that a rule or a fitted estimator gives each row, rising towards ``labels[1]``.

    It is the decision function, or else the difference of the two probabilities, or else 1 or -1
    by the prediction. A score that only ranks need not be `signed`. It is then one probability,
    whose smallest values a difference would round away.
    """
    if not hasattr(model, "predict"):
        return model(X)
    own_labels = list(getattr(model, "classes_", labels))
    sign, X = -1 if own_labels == [labels[1], labels[0]] else 1, _as_fitted(model, X)
    if len(own_labels) == 2 and hasattr(model, "decision_function"):
        return sign * _last_column(model.decision_function(X))
    if len(own_labels) == 2 and hasattr(model, "predict_proba"):
        shares = np.asarray(model.predict_proba(X))
        return sign * (shares @ [-1.0, 1.0] if signed else _last_column(shares))
    return np.where(predictions(model, X, labels), 1.0, -1.0)


def predictions(model: Any, X: ArrayLike, labels: Sequence[object] = (0, 1)) -> np.ndarray:
    """Whether a rule or a fitted estimator assigns each row to ``labels[1]``."""
    if not hasattr(model, "predict"):
        return model(X) > 0
    try:
        said = np.ravel(model.predict(_as_fitted(model, X)))
    except NotFittedError:
        raise InputError(f"This {type(model).__name__} is not fitted. Call fit.") from None
    if len(said) != np.shape(X)[0] or not ((said == labels[0]) | (said == labels[1])).all():
        raise InputError(f"predict must give {labels[0]!r} or {labels[1]!r} for each row.")
    return said == labels[1]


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


def _last_column(output: ArrayLike) -> np.ndarray:
    table = np.asarray(output)
    return table[:, -1] if table.ndim == 2 else table


def _as_fitted(model: Any, X: ArrayLike) -> ArrayLike:
    """Give bare rows the column names that the model was fitted with."""
    columns = getattr(model, "feature_names_in_", None)
    return X if columns is None or hasattr(X, "columns") else pd.DataFrame(X, None, columns)
