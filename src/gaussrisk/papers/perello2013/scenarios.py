"""A scenario of an experiment: two classes, their sampler, and the sample that a figure shows.

Result tables give a scenario's name in the column ``case``.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from contourpy import contour_generator
from pydantic import Field

from gaussrisk.classifiers.extraction import scores
from gaussrisk.classifiers.spec import ClassifierSpec
from gaussrisk.errors import InputError
from gaussrisk.experiments.base import Model, Tables
from gaussrisk.gaussian.discriminants import Moments
from gaussrisk.gaussian.distributions import GaussianPair
from gaussrisk.gaussian.rules import LinearRule
from gaussrisk.gaussian.scores import score_distribution
from gaussrisk.gaussian.training_sets import Counts, TrainingSets
from gaussrisk.simulation.blocks import derive_seed
from gaussrisk.simulation.boundaries import View, bayes_boundary, trace_boundary
from gaussrisk.simulation.engine import (
    Fits,
    Measure,
    Sampler,
    fit_sample,
    training_errors,
    true_rates,
)
from gaussrisk.simulation.metrics import with_totals
from gaussrisk.simulation.tally import ERROR_COLUMNS, Tally

MAX_COUNT = 100_000

Sample = tuple[np.ndarray, np.ndarray]


class SphericalClass(Model):
    """A Gaussian class with two uncorrelated features of equal variance."""

    mean: tuple[float, float]
    """The mean of each feature."""
    sd: float = Field(gt=0)
    """The standard deviation of each feature."""
    count: int = Field(ge=1, le=MAX_COUNT)
    """The number of training samples. The two classes' counts determine the priors."""


@dataclass(frozen=True, eq=False)
class Scenario:
    """Two classes, and a sampler of their training sets.

    Attributes
    ----------
    first_block
        The replications among which `choose` selects the one that the paper's figure shows.
    mixture
        If class 0 is an equally weighted mixture of Gaussians, a copy of `classes` for each
        component.
    observed
        Real data, which the figure shows instead of a simulated sample.
    frame
        A view to use instead of the one fitted to this scenario, so that figures can share axes.
    """

    name: str
    classes: GaussianPair
    features: tuple[str, ...]
    sampler: Sampler
    seed: int
    first_block: range = range(1)
    choose: Callable[[TrainingSets], int] = lambda sets: 0
    mixture: tuple[GaussianPair, ...] = ()
    observed: Sample | None = None
    frame: View | None = None

    @cached_property
    def displayed_replication(self) -> int:
        return self.choose(self._first_sets)

    @cached_property
    def displayed_sample(self) -> Sample:
        """The training set that the paper's figure shows."""
        if self.observed:
            return self.observed
        return self._first_sets.points[self.displayed_replication], self._first_sets.labels

    @cached_property
    def view(self) -> View:
        """The axis limits of all this scenario's figures."""
        means, covariances = self.classes.means, self.classes.covariances
        return self.frame or View.of(means, covariances, self.displayed_sample[0])

    def measure(self, fits: Fits) -> dict[str, np.ndarray]:
        """Measure each fit's true errors, training errors and boundary position."""
        components = self.mixture or (self.classes,)
        if fits.rules is None:
            rates: list[Mapping[str, Any]] = [
                true_rates(component)(replace(fits, seeds=fits.seeds ^ k))
                for k, component in enumerate(components)
            ]
            errors = {name: np.mean([one[name] for one in rates], axis=0) for name in ERROR_COLUMNS}
            uncertainty = np.sqrt(sum(one["noise"] for one in rates)) / len(components)
        else:
            # Each fit's error is published with its bound, so it is computed to full accuracy.
            # `true_rates` uses a coarser tolerance for a large stack of quadratic rules.
            exact = [score_distribution(fits.rules, one.means, one.factors) for one in components]
            per_class, bounds = np.mean([one.errors() for one in exact], axis=0)
            by_class = {"class_0_error": per_class[:, 0], "class_1_error": per_class[:, 1]}
            errors = with_totals(by_class, self.classes.prevalence)
            uncertainty = bounds @ self.classes.priors
        missed, undefined = training_errors(fits), np.full(len(fits.indices), np.nan)
        support = fits.fitted.extras.get("support")
        return {
            **{name: errors[name] for name in ERROR_COLUMNS},
            "uncertainty": uncertainty,
            "exact": np.full(len(fits.indices), fits.rules is not None),
            "class_0_missed": missed["class_0_missed"],
            "class_1_missed": missed["class_1_missed"],
            "position": self.position(fits.rules, len(fits.indices)),
            "support_vectors": np.array([*map(len, support)], float) if support else undefined,
        }

    def fit_displayed_sample(
        self, specs: Sequence[ClassifierSpec], *measures: Measure
    ) -> tuple[dict[str, Fits], dict[str, Tally]]:
        """Fit the displayed sample, and return the successful fits and all tallies by title."""
        return fit_sample(self.displayed_sample, self.sampler.context, specs, self.seed, measures)

    def position(self, rules: Any, count: int) -> np.ndarray:
        """Locate each boundary on the line from the mean of class 0 (0) to that of class 1 (1).

        The result is NaN for each of the `count` rules unless they are linear.
        """
        if not isinstance(rules, LinearRule):
            return np.full(count, np.nan)
        first, second = self.classes.means @ rules.weights.T + rules.intercept
        return first / np.where(first == second, np.nan, first - second)

    @cached_property
    def _first_sets(self) -> TrainingSets:
        return next(self.sampler.stacks(self.first_block, self.seed))[1]


def gaussian_scenario(
    name: str,
    moments: dict[str, tuple[Any, Any]],
    counts: Counts,
    seed: int,
    features: tuple[str, ...] = ("feature 1", "feature 2"),
) -> Scenario:
    """Create a scenario from each class's mean and covariance, with priors from the counts."""
    means, covariances = zip(*moments.values(), strict=True)
    classes = GaussianPair(means, covariances, np.divide(counts, sum(counts)), names=[*moments])
    seed = derive_seed(seed, classes.means.tolist(), classes.covariances.tolist(), counts)
    return Scenario(name, classes, features, Sampler.gaussian(classes, counts), seed)


def spherical_scenario(
    name: str, small: SphericalClass, large: SphericalClass, counts: Counts, seed: int
) -> Scenario:
    """Create a scenario of the two spherical classes of Section 4.2, with these counts."""
    named = {"small": small, "large": large}
    moments = {key: (one.mean, one.sd**2) for key, one in named.items()}
    return gaussian_scenario(name, moments, counts, seed)


def check_means_differ(first: object, second: object) -> None:
    """Raise `InputError` for equal means, which leave a boundary's position undefined."""
    if first == second:
        raise InputError("The two classes have the same mean. Move one, or use kind: comparison.")


def displayed_sample_tables(scenario: Scenario, specs: Sequence[ClassifierSpec]) -> Tables:
    """Tabulate the displayed sample, its classes, and each classifier's fit to it."""
    tables = scenario.view.scene(scenario.classes, *scenario.displayed_sample, scenario.features)
    parts = defaultdict(list)
    for title, fits in scenario.fit_displayed_sample(specs)[0].items():
        for key, frame in _fit_tables(scenario, fits).items():
            parts[key].append(frame.assign(classifier=title))
    if not scenario.observed:
        bayes = bayes_boundary(scenario.classes, scenario.view)
        parts["shown"].append(bayes.drop(columns="replication"))
        tables["frame"]["shown_replication"] = scenario.displayed_replication
    return tables | {key: pd.concat(frames) for key, frames in parts.items()}


def problem_table(tables: Tables) -> pd.DataFrame:
    """Tabulate each class's specified and sample moments, as the paper's Tables 1 to 3 do."""
    parts = []
    for row in tables["gaussians"].to_dict("records"):
        both = tables["points"][tables["points"]["case"] == row["case"]]
        X = both[both["class"] == row["class"]].filter(["x", "y"])
        mean = np.array([row[axis] for axis in X])
        covariance = np.array([[row[min(a + b, b + a)] for a in X] for b in X])
        specified = _quantities(len(X), row["prior"], mean, covariance)
        sampled = _quantities(len(X), len(X) / len(both), X.mean().to_numpy(), X.cov().to_numpy())
        parts.append(pd.DataFrame({"specified": specified, "sampled": sampled}))
    keys = tables["gaussians"][["case", "class"]].itertuples(index=False, name=None)
    return pd.concat(parts, keys=list(keys), names=["case", "class", "quantity"]).reset_index()


def _quantities(count: int, prior: float, mean: np.ndarray, matrix: np.ndarray) -> dict[str, float]:
    named = {"count": count, "prior": prior}
    for j, sd in enumerate(np.sqrt(np.diag(matrix))):
        named |= {f"mean_{j + 1}": mean[j], f"sd_{j + 1}": sd}
    if len(mean) == 2:
        named |= {f"covariance_{i + 1}{j + 1}": matrix[i, j] for i, j in ((0, 0), (0, 1), (1, 1))}
    return named


def _fit_tables(scenario: Scenario, fits: Fits) -> Tables:
    """Tabulate a fit's boundary, region for class 1, and fitted Gaussians or support vectors."""
    classes, view = scenario.classes, scenario.view
    (X, y), (model,) = scenario.displayed_sample, fits.models
    tables = {"shown": trace_boundary(model, view)}
    if classes.p == 1:
        return tables
    tables["regions"] = _region(model, view)
    if (name := getattr(fits.classifier, "name", "")) in ("lda", "qda"):
        moments = Moments.of(X[y == 0], X[y == 1])
        covariances = moments.covariances if name == "qda" else np.array([moments.pooled()] * 2)
        tables["ellipses"] = view.gaussians_table(
            moments.means, covariances, classes.priors, classes.names
        )
    for support in fits.fitted.extras.get("support", ()):
        tables["support"] = view.points_table(X[support], y[support], classes.names)
    return tables


def _region(model: Any, view: View) -> pd.DataFrame:
    """Outline the region where class 1 is predicted, as the vertices and codes of a path."""
    points = view.grid(201)
    z = scores(model, points.reshape(-1, 2)).reshape(points.shape[:2])
    contours = contour_generator(points[..., 0], points[..., 1], z, fill_type="OuterCode")
    outlines: Any = contours.filled(0, np.inf)
    x, y = np.vstack([np.empty((0, 2)), *outlines[0]]).T
    return pd.DataFrame({"x": x, "y": y, "code": np.hstack([np.empty(0, int), *outlines[1]])})
