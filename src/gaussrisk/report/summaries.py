"""Short forms of settings and result tables, for experiments that no text was written about."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from math import isclose
from typing import Any

import pandas as pd

from gaussrisk.report import numbers

MAX_ROWS = 24
MAX_COLUMNS = 10
MAX_ITEMS = 12
MAX_SETTING_CHARACTERS = 400


@dataclass(frozen=True)
class Excerpt:
    """The part of a table that fits a page, as text, and a remark on what was left out."""

    frame: pd.DataFrame
    remark: str


def excerpt(table: pd.DataFrame) -> Excerpt:
    """Round a table, cut it to size, and move the columns that never vary into the remark."""
    shown = table.head(MAX_ROWS)
    written = pd.DataFrame({name: _write_column(shown, name) for name in shown})
    remarks = []
    results = {name for name in table if _uncertainty_of(table, name) or _is_uncertainty(name)}
    constant = [name for name in table if name not in results and table[name].nunique(False) == 1]
    if len(table) > 1 and 0 < len(constant) < len(table.columns):
        values = [(name, written[name].iloc[0]) for name in constant]
        if pairs := [f"{name} = {value}" for name, value in values if value]:
            remarks.append(f"In every row, {', '.join(pairs)}.")
        written = written.drop(columns=constant)
    if len(table) > MAX_ROWS:
        remarks.append(f"These are the first {MAX_ROWS} of {len(table):,} rows.")
    if len(written.columns) > MAX_COLUMNS:
        kept = sorted(written, key=lambda name: name not in results)[:MAX_COLUMNS]
        others = [name for name in written if name not in kept]
        remarks.append(f"The data file also has {describe(others).strip('[]')}.")
        written = written.drop(columns=others)
    if table.empty:
        remarks.append("This table has no rows.")
    return Excerpt(written, " ".join(remarks))


def describe_settings(settings: Mapping[str, Any]) -> dict[str, str]:
    """Write each setting that has a value in a line or two."""
    lines = {key: describe(value) for key, value in settings.items() if value is not None}
    limit = MAX_SETTING_CHARACTERS
    return {key: line[:limit] + "…" * (len(line) > limit) for key, line in lines.items()}


def describe(value: Any) -> str:
    """Write a setting much as a study file would, with long lists abbreviated."""
    match value:
        case bool():
            return str(value).lower()
        case int() | float():
            return f"{value:.12g}"
        case dict():
            pairs = (f"{key}: {describe(item)}" for key, item in value.items() if item is not None)
            return f"{{{', '.join(pairs)}}}"
        case [only] if not isinstance(only, list):
            return describe(only)
        case list() if len(value) > MAX_ITEMS:
            first, last = describe(value[0]), describe(value[-1])
            if _evenly_spaced(value):
                return f"{{from: {first}, to: {last}, points: {len(value)}}}"
            return f"[{first}, {describe(value[1])}, …, {last}] ({len(value):,} in all)"
        case list():
            return f"[{', '.join(map(describe, value))}]"
    return str(value)


def _evenly_spaced(values: list[Any]) -> bool:
    if not all(isinstance(value, int | float) for value in values):
        return False
    steps = [after - before for before, after in pairwise(values)]
    return steps[0] != 0 and all(isclose(step, steps[0], rel_tol=1e-6) for step in steps)


def _is_uncertainty(name: str) -> bool:
    return name.endswith("uncertainty")


def _uncertainty_of(table: pd.DataFrame, name: str) -> str | None:
    """Name the column that holds the uncertainty of the column `name`."""
    candidates = [f"{name}_uncertainty", f"{name.removesuffix('error')}uncertainty"]
    candidates += ["uncertainty"] * (name == "value")
    return next((candidate for candidate in candidates if candidate in table), None)


def _write_column(table: pd.DataFrame, name: str) -> list[str]:
    column = table[name]
    if pd.api.types.is_bool_dtype(column):
        return ["yes" if value else "no" for value in column]
    if not pd.api.types.is_numeric_dtype(column):
        return [str(value) for value in column]
    if uncertainty := _uncertainty_of(table, name):
        return list(map(numbers.to_uncertainty, column, table[uncertainty]))
    if _is_uncertainty(name):
        return [numbers.sig(value, 2) for value in column]
    return numbers.column(list(column))
