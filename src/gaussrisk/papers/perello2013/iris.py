"""Section 4.4: Anderson's Iris data, classified as virginica against other species."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from pydantic import field_validator
from sklearn.datasets import load_iris

from gaussrisk.classifiers.extraction import predictions
from gaussrisk.classifiers.fitting import fit_sets
from gaussrisk.classifiers.registry import parse_classifier
from gaussrisk.classifiers.spec import ClassifierSpec, Context
from gaussrisk.errors import InputError
from gaussrisk.experiments.base import MAIN, Tables
from gaussrisk.gaussian.distributions import GaussianPair
from gaussrisk.gaussian.training_sets import Counts, TrainingSets
from gaussrisk.papers.perello2013.replication import (
    BoundaryExperiment,
    fits_table,
    run_scenario,
    summarise,
)
from gaussrisk.papers.perello2013.scenarios import Scenario
from gaussrisk.rlzee.billiard import is_separable
from gaussrisk.simulation.blocks import derive_seed
from gaussrisk.simulation.boundaries import View
from gaussrisk.simulation.engine import Fits, Sampler

Feature = Literal["sepal length", "sepal width", "petal length", "petal width"]
Source = Literal["uci", "corrected"]

FEATURES: tuple[str, ...] = get_args(Feature)
SOURCES: tuple[str, ...] = get_args(Source)
SPECIES = ("setosa", "versicolor", "virginica")

_UCI_ROWS, _UCI_VALUES = [35, 38], [4.9, 3.1, 1.5, 0.1]


def load_flowers(source: str) -> pd.DataFrame:
    """Return the 150 flowers, numbered from 1: four measurements in cm, and ``species``.

    scikit-learn bundles the ``corrected`` copy, which has Fisher's (1936) values. The ``uci`` copy
    differs in two setosa flowers.
    """
    iris = load_iris()
    flowers = pd.DataFrame(iris.data, columns=FEATURES, index=range(1, len(iris.data) + 1))
    if source == "uci":
        flowers.loc[_UCI_ROWS] = [_UCI_VALUES] * len(_UCI_ROWS)
    return flowers.assign(species=np.array(SPECIES)[iris.target])


def moments_table(species: str) -> pd.DataFrame:
    """Tabulate one species' unbiased covariances and means, in both copies of the data."""
    parts = []
    for source in SOURCES:
        flowers = load_flowers(source)
        measurements = flowers.loc[flowers["species"] == species, list(FEATURES)]
        moments = measurements.cov()
        moments.loc["mean"] = measurements.mean()
        cells = moments.stack().rename_axis(["row", "column"]).reset_index(name="value")
        parts.append(cells.assign(species=species, source=source))
    return pd.concat(parts, ignore_index=True)[["species", "source", "row", "column", "value"]]


def separability_table(flowers: pd.DataFrame) -> pd.DataFrame:
    """Tabulate whether setosa, and then virginica, is linearly separable in all features."""
    rows = []
    for species, among in (("setosa", SPECIES), ("virginica", SPECIES[1:])):
        subset = flowers[flowers["species"].isin(among)]
        X, y = subset[list(FEATURES)].to_numpy(), (subset["species"] == species).to_numpy()
        rows.append({"species": species, "separable": is_separable(X[None], y).item()})
    return pd.DataFrame(rows)


def pairs_table(flowers: pd.DataFrame) -> pd.DataFrame:
    """Count LDA's leave-one-out errors on virginica and versicolor, for each pair of features."""
    both = flowers[flowers["species"] != "setosa"]
    y, rows = (both["species"] == "virginica").to_numpy(int), []
    for first, second in combinations(FEATURES, 2):
        X = both[[first, second]].to_numpy()
        missed = sum(_leave_one_out_errors(X, y, k) for k in (0, 1))
        rows.append({"first": first, "second": second, "missed": missed})
    return pd.DataFrame(rows).assign(flowers=len(both))


def _leave_one_out_errors(X: np.ndarray, y: np.ndarray, k: int) -> int:
    """Count the leave-one-out errors in class `k`.

    The class's rows must be adjacent, so that all the training sets have the same labels.
    """
    rows = np.flatnonzero(y == k)
    sets = TrainingSets(np.array([np.delete(X, i, axis=0) for i in rows]), np.delete(y, rows[0]))
    rules = fit_sets(parse_classifier("lda"), sets, Context([0.5, 0.5]), rows).as_list()
    return sum(int(rule(X[i]) > 0) != k for rule, i in zip(rules, rows, strict=True))


TABLES = dict(zip(SPECIES, ("table4", "table5", "table6"), strict=True))

CLASS_A_SPECIES = {"rest": ("setosa", "versicolor"), "versicolor": ("versicolor",)}
"""The species that form class A in each scenario. Class B is virginica."""
FIGURES = {"rest": "fig13", "versicolor": "fig14"}

LEAST_SQUARES = parse_classifier(
    {"estimator": "sklearn.linear_model.RidgeClassifier", "alpha": 0, "label": "least squares"}
)
"""A perceptron with the identity activation, which the paper's Figure 7 argues against."""

_BOX_SPECIES = ("versicolor", "virginica")  # boundaries are compared in their bounding box
_FLOWERS_PER_SPECIES = 50
_COARSE, _FINE = 41, 301  # grid sizes for the bootstrap samples and for the observed data


class Iris(BoundaryExperiment):
    """Virginica against other irises. Each replication is a bootstrap sample of each species."""

    kind: Literal["perello2013.iris"]
    source: Source
    """The copy of the data to fit: UCI's, or the one with Fisher's values in rows 35 and 38."""
    features: tuple[Feature, Feature]
    """The two measurements to classify by."""

    @property
    def scenarios(self) -> dict[str, Counts]:
        count = _FLOWERS_PER_SPECIES
        return {case: (count * len(species), count) for case, species in CLASS_A_SPECIES.items()}

    def replicated_specs(self, case: str) -> list[ClassifierSpec]:
        return list(self.classifiers)

    def run_block(self, key: dict[str, Any], seed: int) -> Tables:
        """Run one block of bootstrap samples, and measure how far each moves the boundary."""
        scenario, grid = _scenario(self, key["case"], seed), _box_grid(self, _COARSE)
        y_observed = _predict(scenario.fit_displayed_sample(self.classifiers)[0], grid)

        def area_moved(fits: Fits) -> dict[str, np.ndarray]:
            y_pred = np.array([predictions(model, grid) for model in fits.models])
            return {"area_moved": np.mean(y_pred != y_observed[fits.classifier.title], axis=1)}

        tables = run_scenario(self, scenario, key, area_moved)
        return tables | (_observed_tables(self, seed) if key == self.blocks()[0].key else {})

    def merge(self, tables: Tables) -> Tables:
        """Add the main table, and those that describe the data."""
        merged, flowers = summarise(tables, "area_moved"), load_flowers(self.source)
        for key in (MAIN, "fits", "observed"):
            merged[key] = merged[key].assign(errors_under="fitted Gaussians")
        merged |= {key: moments_table(species) for species, key in TABLES.items()}
        names = [name for others in CLASS_A_SPECIES.values() for name in (*others, "virginica")]
        merged["points"] = merged["points"].assign(species=np.repeat(names, _FLOWERS_PER_SPECIES))
        merged["box"] = pd.DataFrame(_box(self, _BOX_SPECIES).limits, columns=["low", "high"])
        return merged | {"separability": separability_table(flowers), "pairs": pairs_table(flowers)}

    @field_validator("features")
    @classmethod
    def _check_features(cls, features: tuple[Feature, Feature]) -> tuple[Feature, Feature]:
        if features[0] == features[1]:
            raise InputError(f"Both features are {features[0]!r}. Give two different ones.")
        return features


def _scenario(parameters: Iris, name: str, seed: int) -> Scenario:
    flowers = load_flowers(parameters.source)
    *others, virginica = species = [
        flowers.loc[flowers["species"] == one, list(parameters.features)].to_numpy()
        for one in (*CLASS_A_SPECIES[name], "virginica")
    ]
    counts = parameters.scenarios[name]
    y = np.repeat([0, 1], counts)

    def fitted_gaussians(other: np.ndarray) -> GaussianPair:
        means, covariances = zip(
            *((X.mean(0), np.cov(X.T)) for X in (other, virginica)), strict=True
        )
        return GaussianPair(means, covariances, np.divide(counts, len(y)), names=("A", "B"))

    def resample(size: int, seed: np.random.SeedSequence) -> TrainingSets:
        rng = np.random.default_rng(seed)
        return TrainingSets(np.hstack([rng.choice(X, (size, len(X))) for X in species]), y)

    classes = fitted_gaussians(np.vstack(others))
    return Scenario(
        name,
        classes,
        tuple(f"{feature} (cm)" for feature in parameters.features),
        Sampler(resample, 200, Context(classes.priors, class_names=classes.names)),
        derive_seed(seed, "iris", name),
        mixture=tuple(map(fitted_gaussians, others)),
        observed=(np.vstack(species), y),
        frame=_box(parameters, SPECIES),
    )


def _box(parameters: Iris, species: Sequence[str]) -> View:
    """Return the bounding box of these species' flowers."""
    flowers = load_flowers(parameters.source)
    points = flowers.loc[flowers["species"].isin(species), list(parameters.features)].to_numpy()
    return View.of(points[:2], np.zeros((2, 2, 2)), points)


def _box_grid(parameters: Iris, resolution: int) -> np.ndarray:
    return _box(parameters, _BOX_SPECIES).grid(resolution).reshape(-1, 2)


def _predict(fits_by_title: dict[str, Fits], grid: np.ndarray) -> dict[str, np.ndarray]:
    return {title: predictions(fits.models[0], grid) for title, fits in fits_by_title.items()}


def _observed_tables(parameters: Iris, seed: int) -> Tables:
    """Fit the observed data, and measure how the fits differ and how setosa changes each."""
    grid, parts, y_pred = _box_grid(parameters, _FINE), [], {}
    specs = {spec.title: spec for spec in (LEAST_SQUARES, *parameters.specs)}
    for name in CLASS_A_SPECIES:
        scenario = _scenario(parameters, name, seed)
        fits, tallies = scenario.fit_displayed_sample(list(specs.values()), scenario.measure)
        y_pred[name] = _predict(fits, grid)
        parts.append(fits_table({title: tallies[title] for title in fits}, name))
    with_setosa, without = y_pred.values()
    moved = {title: np.mean(with_setosa[title] != without[title]) for title in without}
    observed = pd.concat(parts).drop(columns="replication")
    order = [*(spec.title for spec in parameters.specs), LEAST_SQUARES.title].index
    observed = observed.sort_values("classifier", key=lambda titles: titles.map(order))
    differences = [
        (name, first, second, np.mean(by_title[first] != by_title[second]))
        for name, by_title in y_pred.items()
        for first, second in combinations(sorted(by_title, key=order), 2)
    ]
    return {
        "observed": observed.sort_values("case", kind="stable").assign(
            area_moved_by_setosa=lambda table: table["classifier"].map(moved)
        ),
        "differences": pd.DataFrame(differences, columns=["case", "first", "second", "area"]),
    }
