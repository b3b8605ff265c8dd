"""Means and standard errors over replications, from a few numbers a block."""

import numpy as np
import pandas as pd


def block_moments(fits: pd.DataFrame, measures: list[str]) -> pd.DataFrame:
    """Reduce a row a fit to ``classifier, measure, fits, mean, scatter``. Failed fits are NaN."""
    values = fits.melt("classifier", measures, var_name="measure", value_name="value")
    groups = values.groupby(["classifier", "measure"], sort=False)["value"]
    count = groups.count()
    moments = {"fits": count, "mean": groups.mean(), "scatter": groups.var(ddof=0) * count}
    return pd.DataFrame(moments).reset_index()


def pool_moments(blocks: pd.DataFrame) -> pd.DataFrame:
    """Pool blocks into ``mean, variance, uncertainty``, indexed by classifier and measure.

    The mean of no fits is NaN, and so is the variance of fewer than two.
    """
    blocks = blocks.set_index(["classifier", "measure"])

    def total(values: pd.Series) -> pd.Series:
        return values.groupby(level=[0, 1], sort=False).sum()

    fits = total(blocks["fits"])
    mean = total(blocks["fits"] * blocks["mean"]) / fits.where(fits > 0)
    between = blocks["fits"] * (blocks["mean"] - mean.reindex(blocks.index)) ** 2
    variance = total(blocks["scatter"] + between) / (fits - 1).where(fits > 1)
    return pd.DataFrame(
        {"mean": mean, "variance": variance, "uncertainty": np.sqrt(variance / fits)}
    )
