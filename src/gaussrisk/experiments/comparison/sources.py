"""The two sources of a comparison's data: Gaussian classes, or a user's table."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field, ValidationInfo, field_validator

from gaussrisk.errors import InputError
from gaussrisk.experiments.kind import Model
from gaussrisk.gaussian.checks import check_classes, check_numbers, check_priors

MAX_DIMENSIONS = 500
MAX_COUNT = 1_000_000


def as_list(given: Any) -> Any:
    """Read a single value as a list of one."""
    return given if isinstance(given, list | tuple) else [given]


Names = Annotated[
    tuple[Annotated[str, Field(min_length=1)], ...],
    BeforeValidator(as_list, json_schema_input_type=str | list[str]),
    Field(min_length=1),
]


class GaussianClass(Model):
    """One Gaussian class, and how many training points it has."""

    mean: Annotated[
        tuple[float, ...], BeforeValidator(as_list, json_schema_input_type=float | list[float])
    ]
    """A number for each feature. In one dimension, just a number."""
    covariance: float | tuple[tuple[float, ...], ...]
    """A symmetric positive definite matrix, as a list of rows. One number is the variance of
    every feature, and makes them uncorrelated."""
    count: int = Field(ge=1, le=MAX_COUNT)
    """The number of this class's points in each training sample."""
    prior: float | None = None
    """The class's probability among new points. By default its share of the counts, or what the
    other class's prior leaves."""

    @property
    def matrix(self) -> np.ndarray:
        """The covariance, as a matrix."""
        if isinstance(self.covariance, float):
            return self.covariance * np.eye(len(self.mean))
        return np.array(self.covariance)

    @field_validator("mean")
    @classmethod
    def _limit_dimensions(cls, mean: tuple[float, ...]) -> tuple[float, ...]:
        if not 1 <= len(mean) <= MAX_DIMENSIONS:
            raise InputError(
                f"The mean has {len(mean):,} features. Give from 1 to {MAX_DIMENSIONS}."
            )
        return mean

    @field_validator("covariance", mode="before")
    @classmethod
    def _read_covariance(cls, given: Any) -> Any:
        """Say what is wrong once, and not once for each form that a covariance can take."""
        rows = as_list(given)
        if max([len(rows), *(len(as_list(row)) for row in rows)]) > MAX_DIMENSIONS:
            raise InputError(f"The covariance has more than {MAX_DIMENSIONS} features. Use fewer.")
        numbers = check_numbers(given, "The covariance")
        if numbers.shape == (1,):
            return [numbers.tolist()]
        if numbers.ndim not in (0, 2):
            raise InputError(
                "The covariance must be a list of rows, such as [[2, 0], [0, 1]], or one variance."
            )
        return numbers.tolist()


def priors_of(first: GaussianClass, second: GaussianClass) -> tuple[float, float]:
    """The priors that are given, or else the shares of the counts."""
    if first.prior is not None:
        return first.prior, 1 - first.prior if second.prior is None else second.prior
    if second.prior is not None:
        return 1 - second.prior, second.prior
    total = first.count + second.count
    return first.count / total, second.count / total


def check_pair(classes: dict[str, GaussianClass]) -> None:
    """Raise `InputError` unless these are two classes that fit together."""
    if len(classes) != 2:
        raise InputError(f"Give exactly two classes, not {len(classes)}.")
    for name, one in classes.items():
        if not name.strip():
            raise InputError("A class has an empty name. Name it.")
        if one.prior is not None and not 0 < one.prior < 1:
            raise InputError(
                f"The prior of class {name!r} is {one.prior:g}. It must lie between 0 and 1."
            )
    first, second = classes.values()
    check_classes([first.mean, second.mean], [first.matrix, second.matrix], list(classes))
    check_priors(priors_of(first, second))


class TableSource(Model):
    """A table with a row for each observation."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    path: Path
    """A CSV, TSV or xlsx file, relative to the study file."""
    label: str = Field(min_length=1)
    """The column that holds each row's class."""
    positive: str | None = None
    """The class to set against all others. Needed if there are more than two."""
    features: Names | None = None
    """The columns to classify by. By default, every usable numeric column."""
    sheet: str | None = None
    """The sheet of an xlsx file."""

    @field_validator("path")
    @classmethod
    def _resolve(cls, path: Path, info: ValidationInfo) -> Path:
        folder = (info.context or {}).get("folder", Path.cwd())
        return (folder / path.expanduser()).resolve()
