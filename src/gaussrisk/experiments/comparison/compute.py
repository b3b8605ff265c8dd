"""Compute a comparison, from whichever source it has."""

from typing import Any

from gaussrisk.experiments.comparison import classes_compute, classes_merge
from gaussrisk.experiments.comparison.schema import Parameters
from gaussrisk.experiments.running import Tables


def run_block(parameters: Parameters, key: dict[str, Any], seed: int) -> Tables:
    """Run one block."""
    if parameters.table:
        from gaussrisk.experiments.comparison import table_compute

        return table_compute.run_block(parameters, key, seed)
    return classes_compute.run_block(parameters, key, seed)


def merge(parameters: Parameters, tables: Tables) -> Tables:
    """Turn the blocks' tables into the experiment's."""
    if parameters.table:
        from gaussrisk.experiments.comparison import table_compute

        return table_compute.merge(parameters, tables)
    return classes_merge.merge(parameters, tables)
