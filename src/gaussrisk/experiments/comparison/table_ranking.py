"""The main table of a comparison on a table, and the warnings that its numbers call for."""

import warnings
from collections.abc import Iterator

import pandas as pd

from gaussrisk.compare.cross_validation import corrected_standard_error
from gaussrisk.compare.normality import NOT_GAUSSIAN
from gaussrisk.errors import GaussriskWarning
from gaussrisk.experiments.running import Tables
from gaussrisk.tables.names import listing, quote


def rank(tables: Tables) -> pd.DataFrame:
    """Sort the classifiers by cross-validated error, with those that failed last."""
    main = tables["errors"].sort_values("error", kind="stable", ignore_index=True)
    classes = tables["normality"]
    main["class_0"], main["class_1"] = classes["class"]
    main.insert(
        main.columns.get_loc("subsample"),
        "near_best",
        main["classifier"].isin(_near_best(tables, main)),
    )
    for caution in _cautions(main, classes):
        warnings.warn(caution, GaussriskWarning, stacklevel=2)
    return main


def _near_best(tables: Tables, main: pd.DataFrame) -> Iterator[str]:
    """Yield those within two standard errors of the best, compared fold by fold."""
    if "folds" not in tables:
        return
    shape = tuple(tables["method"].loc[0, ["repeats", "folds"]])
    by_fold = {
        title: own["error"].to_numpy().reshape(shape)
        for title, own in tables["folds"].groupby("classifier")
    }
    for title, errors in by_fold.items():
        behind = errors - by_fold[main["classifier"].iloc[0]]
        if behind.mean() <= 2 * corrected_standard_error(behind):
            yield title


def _cautions(main: pd.DataFrame, classes: pd.DataFrame) -> Iterator[str]:
    apart = [
        f"{row.classifier} ({row.error:.4f} against {row.model_error:.4f})"
        for row in main[main["disagree"]].itertuples()
    ]
    if apart:
        cause = (
            "The data is not Gaussian"
            if (classes["verdict"] == NOT_GAUSSIAN).any()
            else "The data may not be Gaussian, or may have too few rows for the model"
        )
        yield (
            f"The cross-validated error and the Gaussian model's error disagree for "
            f"{listing(apart)}. {cause}: trust the cross-validated error, and not the model's "
            "error or its learning curves."
        )
    best, larger = main.iloc[0], classes.loc[classes["rows"].idxmax()]
    guess = 1 - larger["rows"] / classes["rows"].sum()
    if best["error"] + best["uncertainty"] >= guess:
        yield (
            f"No classifier is clearly better than always answering {quote(larger['class'])}, "
            f"whose error is {guess:.4f}."
        )
