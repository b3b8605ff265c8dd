"""From the blocks of a comparison on Gaussian classes to its tables and notes."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from gaussrisk.compare.classes import GaussianClasses
from gaussrisk.errors import GaussriskWarning
from gaussrisk.experiments.comparison.classes_compute import gaussian_classes
from gaussrisk.experiments.comparison.learning import averages, curves_table
from gaussrisk.experiments.comparison.moments import pool_moments
from gaussrisk.experiments.comparison.schema import BAYES, Parameters
from gaussrisk.experiments.kind import MAIN
from gaussrisk.experiments.running import Tables

_PARTS = ("class_0_", "class_1_", "balanced_")
_FOR_FIGURES = ("frame", "points", "gaussians", "boundaries", "samples")
_MAX_REMARKS = 3  # for each classifier, since messages that quote a sample's numbers all differ


def merge(parameters: Parameters, tables: Tables) -> Tables:
    """Make the main table, a row for each classifier and one for the Bayes rule, and the curves."""
    moments = pool_moments(tables["moments"])
    counts = tables["counts"].groupby("classifier").sum()
    remarks = tables.get(
        "remarks", pd.DataFrame(columns=["classifier", "outcome", "text", "count"])
    )

    rows = []
    for title, average in averages(parameters.classifiers).items():
        failed, unconverged = counts.loc[title, ["failed", "unconverged"]]
        own = remarks[remarks["classifier"] == title]
        row = {
            "classifier": title,
            **_errors(moments.loc[title]),
            "replications": parameters.replications,
            "failed_fits": failed,
            "unconverged_fits": unconverged,
            "failure": next(iter(_commonest(own, "failed")), ""),
            "average": average,
        }
        _warn(row, own)
        rows.append(row)
    rows.append(_bayes_row(gaussian_classes(parameters)))

    first, second = parameters.class_names
    merged = {MAIN: pd.DataFrame(rows).assign(class_0=first, class_1=second)}
    if parameters.n:
        blocks = tables["curve_blocks"]
        merged["curves"] = curves_table(blocks, parameters.classifiers, parameters.p)
    return merged | {key: tables[key] for key in _FOR_FIGURES}


def _errors(moments: pd.DataFrame) -> dict[str, Any]:
    mean, uncertainty = moments["mean"], moments["uncertainty"]
    columns = {
        "error": mean["error"],
        "uncertainty": uncertainty["error"],
        "exact": False,
        "sd": np.sqrt(np.maximum(moments.loc["error", "variance"] - mean["noise"], 0)),
    }
    for part in _PARTS:
        columns[f"{part}error"] = mean[f"{part}error"]
        columns[f"{part}uncertainty"] = uncertainty[f"{part}error"]
    return columns | {"training_error": mean["training_error"]}


def _bayes_row(classes: GaussianClasses) -> dict[str, Any]:
    best = classes.bayes_error()
    row = {"classifier": BAYES, "exact": True, "failure": "", "average": ""}
    for part, estimate in zip(("", *_PARTS), (best, *best.per_class, best.balanced), strict=True):
        row |= {f"{part}error": estimate.value, f"{part}uncertainty": estimate.uncertainty}
    return row | dict.fromkeys(("replications", "failed_fits", "unconverged_fits"), 0)


def _commonest(remarks: pd.DataFrame, outcome: str) -> dict[str, int]:
    counts = remarks[remarks["outcome"] == outcome].groupby("text")["count"].sum()
    return counts.sort_values(ascending=False, kind="stable").head(_MAX_REMARKS).to_dict()


def _warn(row: dict[str, Any], remarks: pd.DataFrame) -> None:
    total, failed, unconverged = row["replications"], row["failed_fits"], row["unconverged_fits"]
    cautions = _commonest(remarks, "fitted")
    messages = [f"on {count:,} of {total:,} samples: {text}" for text, count in cautions.items()]
    if unconverged:
        reasons = _commonest(remarks, "unconverged")
        messages.append(
            f"{unconverged:,} of {total:,} fits did not converge, and are scored as they stopped. "
            f"{next(iter(reasons), '')}"
        )
    if failed:
        rest = ", so its errors are those of the rest" if failed < total else ""
        messages.append(f"{failed:,} of {total:,} fits failed{rest}. {row['failure']}")
    for message in messages:
        warnings.warn(f"{row['classifier']}: {message}", GaussriskWarning, stacklevel=3)
