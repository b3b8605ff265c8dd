"""Fit the classifiers to samples of heights."""

from typing import Any

from gaussrisk.experiments.running import Tables
from gaussrisk.papers.perello2013.fitting import gaussian_case
from gaussrisk.papers.perello2013.heights.schema import CASE, Parameters
from gaussrisk.papers.perello2013.scene import run_case
from gaussrisk.papers.perello2013.summary import problem_table, summarise


def run_block(parameters: Parameters, key: dict[str, Any], seed: int) -> Tables:
    """Run some replications."""
    male, female = parameters.male, parameters.female
    case = gaussian_case(
        CASE,
        {"male": (male.mean, male.sd**2), "female": (female.mean, female.sd**2)},
        parameters.cases[CASE],
        seed,
        features=("height (cm)",),
    )
    return run_case(parameters, case, key)


def merge(parameters: Parameters, tables: Tables) -> Tables:
    """Add the main table and Table 1."""
    return summarise(parameters, tables) | {"table1": problem_table(tables)}
