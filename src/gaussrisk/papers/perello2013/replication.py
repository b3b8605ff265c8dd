"""The base classes of the paper's experiments, which fit classifiers to many training sets.

An experiment has one or more scenarios, such as the two placements of Section 4.2. Within a
scenario, all classifiers are fitted to the same training sets.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from gaussrisk._text import counted
from gaussrisk.classifiers.registry import ClassifierField, parse_classifier
from gaussrisk.classifiers.spec import ClassifierSpec
from gaussrisk.errors import GaussriskWarning
from gaussrisk.experiments.base import MAIN, Block, Experiment, Stage, Tables
from gaussrisk.experiments.comparison import check_titles, replication_block, replications_of
from gaussrisk.gaussian.training_sets import Counts
from gaussrisk.papers.perello2013.scenarios import Scenario, displayed_sample_tables
from gaussrisk.rlzee.billiard import is_separable
from gaussrisk.simulation.blocks import replication_seconds, split_replications
from gaussrisk.simulation.boundaries import BAYES, Boundaries
from gaussrisk.simulation.engine import CustomClassifier, Fits, Measure, evaluate
from gaussrisk.simulation.tally import (
    ERROR_COLUMNS,
    Tally,
    failed_fits,
    pack,
    per_fit_table,
    theory_tally,
    unconverged_fits,
    unpack,
)

TRACED_SAMPLES = 30
"""The number of replications whose boundaries are stored. In one dimension, all are stored."""

_RESOLUTION = 71

Replications = Annotated[int, Field(ge=2, le=10_000)]


class ScenarioExperiment(Experiment):
    """Classifiers fitted to many training sets in each of several scenarios."""

    stage: ClassVar[Stage] = "comparison"

    replications: Replications = 200
    """The number of training sets in each scenario."""

    @property
    def scenarios(self) -> dict[str, Counts]:
        """Map each scenario's name to the sample sizes of its two classes."""
        raise NotImplementedError

    def replicated_specs(self, case: str) -> list[ClassifierSpec]:
        """List the classifiers that are fitted to every training set of a scenario."""
        raise NotImplementedError

    def replications_in(self, case: str) -> int:
        """Return the number of training sets in a scenario."""
        return self.replications

    def block_ranges(self, case: str) -> list[range]:
        """List the replications in each block of a scenario."""
        return split_replications(self.replications_in(case), sum(self.scenarios[case]))

    def blocks(self) -> list[Block]:
        planned = []
        for case, counts in self.scenarios.items():
            seconds = sum(_fit_seconds(spec, counts) for spec in self.replicated_specs(case))
            seconds += 3e-7 * sum(counts)  # to draw the set and test its separability
            planned += [
                replication_block(part, seconds * len(part), case=case)
                for part in self.block_ranges(case)
            ]
        return planned


class BoundaryExperiment(ScenarioExperiment):
    """An experiment whose figures show one training set, and the boundaries fitted to many."""

    classifiers: tuple[ClassifierField, ...] = Field(min_length=1, max_length=6)
    """The classifiers that the figures show."""
    variants: tuple[ClassifierField, ...] = Field(default=(), max_length=30)
    """Further classifiers, shown in tables only, that vary a setting which the paper omits."""
    penalties: tuple[Annotated[float, Field(gt=0)], ...] = Field(default=(), max_length=10)
    """Further variants: for each value λ, a perceptron that adds λ‖θ‖²/2 to the summed loss.
    scikit-learn's logistic regression uses λ = 1 by default."""
    variation: bool = True
    """Whether to also draw the boundaries that are fitted to many training sets."""

    @property
    def specs(self) -> list[ClassifierSpec]:
        """The classifiers, followed by their variants."""
        return [*self.classifiers, *self.variants, *map(penalised, self.penalties)]

    @property
    def displayed_specs(self) -> list[ClassifierSpec]:
        """The classifiers whose fits to the displayed sample are drawn."""
        return list(self.classifiers)

    def replicated_specs(self, case: str) -> list[ClassifierSpec]:
        return self.specs

    @model_validator(mode="after")
    def _check_titles(self) -> Self:
        check_titles(self.specs)
        return self


def penalised(penalty: float) -> ClassifierSpec:
    """Return the spec of a converged perceptron with this L2 penalty."""
    label = f"slp, penalty {penalty:g}"
    return parse_classifier({"name": "slp", "label": label, "penalty": penalty})


def replicate(
    parameters: ScenarioExperiment,
    scenario: Scenario,
    key: dict[str, Any],
    measures: Sequence[Measure] = (),
    custom: Sequence[CustomClassifier] = (),
) -> Tables:
    """Run one block of a scenario, and return the tables ``tallies`` and ``samples``."""
    replications = replications_of(key)
    specs: list[Any] = [*parameters.replicated_specs(scenario.name), *custom]
    measures = [scenario.measure, *measures]
    tallies = evaluate(
        scenario.sampler, specs, measures, replications, scenario.seed, per_fit=key["stop"]
    )
    stacks = scenario.sampler.stacks(replications, scenario.seed)
    separable = np.concatenate([is_separable(sets.points, sets.labels) for _, sets, _ in stacks])
    if not scenario.observed and replications.start == 0:
        tallies[BAYES] = theory_tally(scenario.classes.bayes_error())
    names = dict(zip(("class_0", "class_1"), scenario.classes.names, strict=True))
    return {
        "tallies": pack(tallies, replications, case=scenario.name, **names),
        "samples": pd.DataFrame(
            {"case": scenario.name, "replication": replications, "separable": separable}
        ),
    }


def run_scenario(
    parameters: BoundaryExperiment, scenario: Scenario, key: dict[str, Any], *measures: Measure
) -> Tables:
    """Run `replicate`, and add ``boundaries`` and, in the first block, the displayed sample."""
    scenario = replace(scenario, first_block=parameters.block_ranges(scenario.name)[0])
    count = TRACED_SAMPLES if scenario.classes.p > 1 else parameters.replications
    if key["start"] >= (count if parameters.variation else 1):
        return replicate(parameters, scenario, key, measures)
    traced = Boundaries(scenario.view, count, _RESOLUTION)

    def trace(fits: Fits) -> dict[str, np.ndarray]:
        is_drawn = parameters.variation and fits.classifier in parameters.classifiers
        return traced(fits) if is_drawn else {}

    tables = replicate(parameters, scenario, key, [*measures, trace]) | traced.tables()
    if key["start"] == 0:
        tables |= displayed_sample_tables(scenario, parameters.displayed_specs)
    return {name: table.assign(case=scenario.name) for name, table in tables.items()}


def summarise(tables: Tables, *measures: str) -> Tables:
    """Convert the tallies to ``fits`` and a main table, with a row per scenario and classifier.

    The main table also has the means of any further `measures`.
    """
    blocks = tables["tallies"]
    names = blocks.groupby("case")[["class_0", "class_1"]].first()
    tallies = unpack(blocks, "case")
    rows = [
        {"case": case, "classifier": title, **_row(tally, measures), **names.loc[case]}
        for (case, title), tally in tallies.items()
    ]
    main = pd.DataFrame(rows)
    _warn(tallies, main)
    fits = pd.concat(
        fits_table(
            {t: tally for (c, t), tally in tallies.items() if c == case and tally.fits}, case
        )
        for case in main["case"].unique()
    )
    rest = {key: table for key, table in tables.items() if key != "tallies"}
    return {MAIN: main, "fits": fits, **rest}


def fits_table(tallies: dict[str, Tally], case: str) -> pd.DataFrame:
    """Tabulate the measurements of each individual fit in the tallies."""
    fits = per_fit_table(tallies).assign(case=case)
    return fits[list(dict.fromkeys(["case", "replication", "classifier", *fits]))]


def sd_uncertainty(values: pd.Series) -> float:
    """Estimate the standard error of a standard deviation, without assuming normality."""
    return ((values - values.mean()) ** 2).sem() / (2 * values.std()) if values.std() else 0.0


def _fit_seconds(spec: ClassifierSpec, counts: Counts) -> float:
    """Estimate the CPU time of one fit. An SVM's follows its working set, not the whole sample."""
    if not hasattr(spec, "C"):
        return replication_seconds([spec], sum(counts), 2)
    gamma = getattr(spec, "gamma", None) or 0
    working_set = min(sum(counts), 400 + min(counts) // 2 + int(gamma * sum(counts) / 12))
    return replication_seconds([spec], working_set, 2)


def _row(tally: Tally, measures: Sequence[str]) -> dict[str, Any]:
    positions = pd.Series(tally.per_fit.get("position", ()), dtype=float)
    return {
        **tally.row(*ERROR_COLUMNS[1:], "position", "support_vectors", *measures),
        **tally.columns("class_0_missed", "class_1_missed"),
        "position_sd": positions.std(),
        "position_sd_uncertainty": sd_uncertainty(positions),
    }


def _warn(tallies: dict[tuple[str, str], Tally], main: pd.DataFrame) -> None:
    """Warn of failed fits, unconverged fits and unreliable standard errors.

    Gradient descent is stopped early on purpose, so its unconverged fits are only counted in the
    table.
    """
    messages = []
    for (case, title), tally in tallies.items():
        if failed := tally.outcomes["failed"]:
            sentence = failed_fits(failed, tally.replications)
            messages.append(f"{title} ({case}): {sentence} {tally.failure}")
        overshot = any("gradient descent" in remark for _, remark in tally.messages)
        if (stopped := tally.outcomes["unconverged"]) and not overshot:
            messages.append(f"{title} ({case}): {unconverged_fits(stopped, tally.replications)}")
    flags = main[[name.replace("error", "reliable") for name in ERROR_COLUMNS]]
    if n_unreliable := (~flags.all(axis=1)).sum():
        messages.append(
            f"In {counted(n_unreliable, 'row')} of {len(main)}, a few outlying training sets "
            "dominate a mean error, so its standard error is not reliable. See the columns whose "
            "names end in 'reliable'."
        )
    for message in messages:
        warnings.warn(message, GaussriskWarning, stacklevel=3)
