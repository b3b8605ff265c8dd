"""One classifier on one training sample of known Gaussian classes."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from gaussrisk.compare.classes import GaussianClasses
from gaussrisk.compare.classifiers import build, fit
from gaussrisk.compare.replication import quick_errors
from gaussrisk.compare.spec import ClassifierSpec
from gaussrisk.errors import InputError

MEASURES = ["error", "class_0_error", "class_1_error", "balanced_error", "training_error", "noise"]
"""``noise`` estimates the variance that simulating ``error`` adds to it: 0 if it is exact."""


@dataclass(frozen=True)
class Trial:
    """A fitted model and its `MEASURES`. A failed fit has None, NaNs, and its reason as a note."""

    model: Any = None
    measures: dict[str, float] = field(default_factory=lambda: dict.fromkeys(MEASURES, np.nan))
    outcome: Literal["fitted", "unconverged", "failed"] = "failed"
    notes: tuple[str, ...] = ()


def run_trial(
    classes: GaussianClasses,
    spec: ClassifierSpec,
    X: np.ndarray,
    y: np.ndarray,
    seed: int,
    features: tuple[str, ...] | None = None,
) -> Trial:
    """Fit a classifier to the points `X` of classes `y`, and find its true and training errors."""
    estimator = build(
        spec, priors=classes.priors, class_names=classes.names, feature_names=features, seed=seed
    )
    try:
        model, notes, converged = fit(estimator, X, y)
        per_class, noise = quick_errors(classes, model, seed)
    except InputError as error:
        return Trial(notes=(str(error),))
    errors = [classes.priors @ per_class, *per_class, per_class.mean()]
    training_error = np.mean(model.predict(X) != y)
    measures = dict(zip(MEASURES, [*errors, training_error, noise], strict=True))
    return Trial(model, measures, "fitted" if converged else "unconverged", notes)
