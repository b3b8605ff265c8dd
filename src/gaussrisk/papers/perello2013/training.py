"""The paper's observations, mapped over the settings of training that it leaves open.

It says neither how its perceptron was trained, nor what a "very large" gamma is.
"""

from itertools import product
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.sparse.csgraph import connected_components

from gaussrisk.classifiers.scores import predictions
from gaussrisk.classifiers.spec import ClassifierSpec
from gaussrisk.errors import InputError
from gaussrisk.evaluation.engine import Fits
from gaussrisk.gaussian.training_sets import Counts
from gaussrisk.kinds.base import MAIN
from gaussrisk.kinds.running import Tables
from gaussrisk.papers.perello2013.cases import MAX_COUNT, RoundClass, check_means_differ
from gaussrisk.papers.perello2013.correlated import MatrixClass, Reading, matrix_case
from gaussrisk.papers.perello2013.priors import placed_case
from gaussrisk.papers.perello2013.replicated import Cases, penalised, replicate, summarise

PRIORS, CONTROL, CORRELATED = "priors", "control", "correlated"
"""The cases: Figure 10's classes, the same with a smaller large class, and Figure 12's."""
RIVALS = ("lda", "svm-linear")
SETTINGS = ("penalty", "rate", "epochs", "gamma")

_MOST_LINKED = 30  # points of class 1, between which the region's pieces are looked for

Positive = Annotated[float, Field(gt=0)]


class Parameters(Cases):
    """Perceptrons trained in many ways, and RBF SVMs with many values of gamma."""

    kind: Literal["perello2013.training"]
    small: RoundClass
    """Class 0 of Figure 10. Its points are placed along the boundary."""
    large: RoundClass
    """Class 1 of Figure 10."""
    control: int = Field(ge=2, le=MAX_COUNT)
    """A smaller count for the large class, to show what its growth does."""
    a: MatrixClass
    """Class 0 of Figure 12."""
    b: MatrixClass
    """Class 1 of Figure 12."""
    reading: Reading
    """How a matrix gives a covariance."""
    penalties: tuple[Positive, ...] = Field(min_length=1, max_length=20)
    """Of converged perceptrons. The unpenalised one is always added."""
    rates: tuple[Positive, ...] = Field(min_length=1, max_length=6)
    """Of unpenalised gradient descent from zero weights, on the features as they are."""
    steps: tuple[Annotated[int, Field(ge=1, le=10**6)], ...] = Field(min_length=1, max_length=20)
    """After which that descent is stopped."""
    gammas: tuple[Positive, ...] = Field(min_length=1, max_length=10)
    """Of the RBF SVM, on the classes of Figure 12."""
    C: Positive
    """Of that SVM."""

    @property
    def cases(self) -> dict[str, Counts]:
        return {
            PRIORS: (self.small.count, self.large.count),
            CONTROL: (self.small.count, self.control),
            CORRELATED: (self.a.count, self.b.count),
        }

    @property
    def perceptrons(self) -> list[ClassifierSpec]:
        stopped = [
            {"name": "slp", "epochs": k, "rate": rate, "label": f"slp, {k:,} steps at {rate:g}"}
            for rate, k in product(self.rates, self.steps)
        ]
        converged = [ClassifierSpec.parse("slp"), *map(penalised, self.penalties)]
        return [*converged, *map(ClassifierSpec.parse, stopped)]

    def replicated_specs(self, case: str) -> list[ClassifierSpec]:
        machines = [
            {"name": "svm-rbf", "C": self.C, "gamma": gamma, "label": f"svm-rbf, gamma = {gamma:g}"}
            for gamma in self.gammas
        ]
        others: Any = {PRIORS: RIVALS, CONTROL: (), CORRELATED: machines}[case]
        return [*self.perceptrons, *map(ClassifierSpec.parse, others)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_means_differ(self.small.mean, self.large.mean)
        check_means_differ(self.a.mean, self.b.mean)
        for key in ("penalties", "rates", "steps", "gammas"):
            if len({f"{value:g}" for value in getattr(self, key)}) < len(getattr(self, key)):
                raise InputError(f"A value of {key} is repeated. Give each once.")
        return self


def run_block(parameters: Parameters, key: dict[str, Any], seed: int) -> Tables:
    """Run some replications of one case."""
    if (name := key["case"]) == CORRELATED:
        case = matrix_case(name, parameters.a, parameters.b, parameters.reading, seed)
    else:
        large = parameters.large.model_copy(update={"count": parameters.cases[name][1]})
        case = placed_case(name, parameters.small, large, "along", seed)
    return replicate(parameters, case, key, [_pieces])


def merge(parameters: Parameters, tables: Tables) -> Tables:
    """Add the main table, with each classifier's settings, and what the paper sees in a fit."""
    merged = summarise(tables)
    fits = merged["fits"].merge(tables["samples"])
    missed = fits[["class_0_missed", "class_1_missed"]].to_numpy()
    counts = np.array([parameters.cases[case] for case in fits["case"]])
    merged["fits"] = fits.assign(
        ignores_class_0=missed[:, 0] == counts[:, 0],
        errs=missed.any(axis=1),
        crosses_a_class=((missed > 0) & (missed < counts)).any(axis=1),
    )
    specs = {spec.title: spec for spec in parameters.replicated_specs(CORRELATED)}
    for name in SETTINGS:
        values = [getattr(specs.get(title), name, None) for title in merged[MAIN]["classifier"]]
        merged[MAIN][name] = np.array(values, dtype=float)
    return merged


def _pieces(fits: Fits) -> dict[str, np.ndarray]:
    """Count the groups of class 1's points, where a segment within its region links two."""
    pieces = np.full(len(fits.made), np.nan)
    if fits.rules is None:
        along = np.linspace(0, 1, 33)[:, None]
        for i, (model, X) in enumerate(zip(fits.models, fits.points, strict=True)):
            own = X[fits.sets.labels == 1][:_MOST_LINKED, None]
            segments = own[:, None] + along * (own[None] - own[:, None])
            inside = predictions(model, segments.reshape(-1, 2)).reshape(segments.shape[:3])
            pieces[i] = connected_components(inside.all(axis=2))[0]
    return {"pieces": pieces}
