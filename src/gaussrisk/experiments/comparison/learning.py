"""The `curves` table of a comparison, and what its reader should be told."""

import warnings
from collections.abc import Sequence

import pandas as pd

from gaussrisk.compare.curves import merge_blocks
from gaussrisk.compare.spec import ClassifierSpec
from gaussrisk.errors import GaussriskWarning


def averages(specs: Sequence[ClassifierSpec]) -> dict[str, str]:
    """Map each title to its ``average`` cell, which only an RLZEE error needs."""
    return {spec.title: "per-set" if spec.name == "rlzee" else "" for spec in specs}


def curves_table(blocks: pd.DataFrame, specs: Sequence[ClassifierSpec], p: int) -> pd.DataFrame:
    """Merge the results of `curve_block`, and warn of fits that failed or are in doubt."""
    curves = merge_blocks(blocks)
    curves["average"] = curves["classifier"].map(averages(specs))
    for spec in specs:
        for caution in _cautions(spec, curves[curves["classifier"] == spec.title], p):
            warnings.warn(
                f"{spec.title}, learning curve: {caution}", GaussriskWarning, stacklevel=2
            )
    return curves


def _cautions(spec: ClassifierSpec, curve: pd.DataFrame, p: int) -> list[str]:
    cautions = []
    failed = curve[curve["failed_fits"] > 0]
    if len(failed):
        cautions.append(
            f"{_count(failed, 'failed_fits')} failed, and are not in the means. "
            f"{failed['failure'].iloc[0]}"
        )
    unconverged = curve[curve["unconverged_fits"] > 0]
    if len(unconverged):
        cautions.append(
            f"{_count(unconverged, 'unconverged_fits')} did not converge, and are scored as they "
            "stopped."
        )
    if spec.name == "lda" and not spec.shrinkage and (2 * curve["n"] - 2).between(1, p - 1).any():
        cautions.append(
            f"the pooled covariance is singular for n < {p / 2 + 1:g}, so its pseudo-inverse is "
            "used. Consider shrinkage."
        )
    return cautions


def _count(rows: pd.DataFrame, column: str) -> str:
    low, high = rows["n"].min(), rows["n"].max()
    sizes = f"n = {low}" if low == high else f"n from {low} to {high}"
    return f"{rows[column].sum():,} of {rows['replications'].sum():,} fits at {sizes}"
