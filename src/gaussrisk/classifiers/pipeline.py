"""The pipeline that selects or scales features ahead of a classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import Tags

from gaussrisk.gaussian.discriminants import squared_t_statistics
from gaussrisk.gaussian.training_sets import TrainingSets


class ClassifierPipeline(Pipeline):
    """A `Pipeline` that takes its classifier's options, and ``keep``, by their bare names.

    A plain one fails two of scikit-learn's estimator checks, since fitting changes its parameter
    ``steps``. This one's steps are fitted in place too, but `get_params` gives them unfitted.
    """

    steps: list[tuple[str, Any]]
    _was_fitted = False

    @classmethod
    def of(cls, *steps: Any) -> Self:
        """Name the steps as `make_pipeline` does."""
        return cls(make_pipeline(*steps).steps)

    def fit(self, X: ArrayLike, y: ArrayLike | None = None, **params: Any) -> Self:
        """Fit each step in turn."""
        steps = self.steps
        super().fit(X, y, **params)
        steps[:], self.steps = self.steps, steps
        self._was_fitted = True
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, as they were before any fit."""
        plain = self._plain()
        return (clone(plain) if self._was_fitted else plain).get_params(deep)

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A name that the pipeline does not know goes to the classifier."""
        plain = self._plain()
        known = plain.get_params()
        bare = {name for name in params if name not in known and "__" not in name}
        plain.set_params(**{name: params[name] for name in params.keys() - bare})
        for name in bare:
            if name == "keep" and "selectkbest" in known:
                plain.set_params(selectkbest__k=params[name])
            else:
                plain[-1].set_params(**{name: params[name]})
        for name, value in plain.get_params(deep=False).items():
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if tags.classifier_tags and "selectkbest" in self.named_steps:  # it ranks by one label
            tags.classifier_tags.multi_label = False
        return tags

    def _plain(self) -> Pipeline:
        return Pipeline(**{name: getattr(self, name) for name in self._get_param_names()})


def selector(keep: int) -> SelectKBest:
    """The step that keeps the features of the largest pooled t statistics."""
    return SelectKBest(_feature_scores, k=keep)


def _feature_scores(X: Any, y: np.ndarray) -> np.ndarray:
    classes, labels = np.unique(np.ravel(y), return_inverse=True)
    if len(classes) != 2:  # which is for the classifier to accept or refuse
        return f_classif(X, labels)[0] if len(classes) > 2 else np.zeros(X.shape[1])
    sets = TrainingSets(np.asarray(X.toarray() if issparse(X) else X, dtype=float)[None], labels)
    return squared_t_statistics(sets.means, sets.pooled_variances)[0]
