"""One classifier's two errors on a table, and what its reader should know of them."""

import math
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from gaussrisk.compare.cross_validation import CrossValidation, cross_validate
from gaussrisk.compare.fitted_model import ModelError, disagree, fit_model, model_error
from gaussrisk.compare.training import Trainer
from gaussrisk.errors import GaussriskWarning, InputError, UnreliableError
from gaussrisk.experiments.comparison.learning import averages
from gaussrisk.experiments.running import Tables
from gaussrisk.experiments.seeds import derive_seed
from gaussrisk.tables.reader import Table

_UNMEASURED: dict[str, Any] = {
    "error": math.nan,
    "uncertainty": math.nan,
    "exact": False,
    "model_error": math.nan,
    "model_uncertainty": math.nan,
    "optimism": math.nan,
    "disagree": False,
    "class_0_error": math.nan,
    "class_1_error": math.nan,
    "balanced_error": math.nan,
    "subsample": 0,
    "unconverged_fits": 0,
    "failure": "",
}
_UNLIKE_UNITS = 10  # a ratio of standard deviations, at which one feature drowns another


def measure_errors(trainer: Trainer, table: Table, seed: int) -> Tables:
    """Return a row of ``errors`` and, unless the classifier cannot be fitted, its ``folds``."""
    title = trainer.spec.title
    row = {"classifier": title, **_UNMEASURED, "average": averages([trainer.spec])[title]}
    stage = ""
    try:
        whole = trainer.fit(table.X, table.y, derive_seed(seed, "fit"))
        stage = "With a fold of the rows held out: "
        tested = cross_validate(trainer, table.X, table.y, seed=derive_seed(seed, "folds"))
    except (InputError, UnreliableError) as error:
        _warn(title, f"could not be fitted, and is not ranked. {stage}{error}")
        return {"errors": pd.DataFrame([row | {"failure": f"{stage}{error}"}])}

    for note in (*whole.notes, *_cautions(trainer, table, tested)):
        _warn(title, note)
    used = trainer.counts_used(np.bincount(table.y)).sum()
    row |= {
        "error": tested.value,
        "uncertainty": tested.uncertainty,
        "class_0_error": tested.per_class[0],
        "class_1_error": tested.per_class[1],
        "balanced_error": sum(tested.per_class) / 2,
        "subsample": used if used < len(table.y) else 0,
        "unconverged_fits": tested.unconverged_fits,
    }
    if modelled := _modelled(trainer, whole.model, table, derive_seed(seed, "model")):
        row |= {
            "model_error": modelled.value,
            "model_uncertainty": modelled.uncertainty,
            "optimism": modelled.optimism,
            "disagree": disagree(tested, modelled),
        }
    folds = pd.DataFrame({"classifier": title, "error": tested.fold_errors.ravel()})
    return {"errors": pd.DataFrame([row]), "folds": folds}


def _modelled(trainer: Trainer, fitted: Any, table: Table, seed: int) -> ModelError | None:
    try:
        model = fit_model(table.X, table.y, table.classes)
    except InputError:  # said once, for all classifiers
        return None
    try:
        return model_error(trainer, fitted, model, seed=seed)
    except (InputError, UnreliableError) as error:
        _warn(trainer.spec.title, f"has no error under the model. On a sample of it: {error}")
        return None


def _cautions(trainer: Trainer, table: Table, tested: CrossValidation) -> Iterator[str]:
    spec, counts = trainer.spec, np.bincount(table.y)
    if (used := trainer.counts_used(counts)).sum() < counts.sum():
        yield (
            f"each fit uses a random subsample of {used.sum():,} of the {counts.sum():,} rows "
            f"({used[0]:,} of {table.classes[0]!r} and {used[1]:,} of {table.classes[1]!r}), to "
            "save time. It is tested on all rows, and might do better trained on all."
        )
    if unconverged := tested.unconverged_fits:
        fits = tested.fold_errors.size
        yield f"{unconverged} of {fits} fits did not converge, and are scored as they stopped."
    by_default = spec.standardize is None and spec.name in ("nearest-mean", "rlzee")
    sd = table.X.std(axis=0)
    if by_default and sd.max() > _UNLIKE_UNITS * sd.min():
        yield (
            f"depends on the features' units, and {table.features[sd.argmax()]!r} varies "
            f"{sd.max() / sd.min():.3g} times as much as {table.features[sd.argmin()]!r}. In a "
            "study, set `standardize: true` for it to weigh them alike."
        )


def _warn(title: str, message: str) -> None:
    warnings.warn(f"{title}: {message}", GaussriskWarning, stacklevel=3)
