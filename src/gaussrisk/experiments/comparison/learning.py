"""The `curves` table of a comparison, and what its reader should be told."""

import warnings
from collections.abc import Sequence

import pandas as pd

from gaussrisk.compare.curves import cautions, merge_blocks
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
        for caution in cautions(spec, curves[curves["classifier"] == spec.title], p):
            warnings.warn(
                f"{spec.title}, learning curve: {caution}", GaussriskWarning, stacklevel=2
            )
    return curves
