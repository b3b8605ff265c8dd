"""Fit the classifiers to random samples at each count."""

from typing import Any

from gaussrisk.experiments.kind import MAIN
from gaussrisk.experiments.running import Tables
from gaussrisk.papers.perello2013.fitting import round_case
from gaussrisk.papers.perello2013.imbalance.schema import Parameters
from gaussrisk.papers.perello2013.scene import run_case
from gaussrisk.papers.perello2013.summary import summarise


def run_block(parameters: Parameters, key: dict[str, Any], seed: int) -> Tables:
    """Run some replications at one count."""
    name = key["case"]
    case = round_case(name, parameters.small, parameters.large, parameters.cases[name], seed)
    return run_case(parameters, case, key)


def merge(parameters: Parameters, tables: Tables) -> Tables:
    """Add the main table, with each case's counts as numbers."""
    merged = summarise(parameters, tables)
    main = merged[MAIN]
    main[["small_count", "large_count"]] = [parameters.cases[case] for case in main["case"]]
    return merged
