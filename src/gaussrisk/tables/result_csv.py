"""Result tables as CSV: every digit kept, and text kept as text, in a spreadsheet too."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from gaussrisk.tables.atomic import replacing

# A spreadsheet runs a cell that starts with one of these. A leading apostrophe stops it. A plain
# signed number, such as the class name -1, is harmless and stays as it is.
_FORMULA = r"'*(?![+-][\d.]+$)[=+\-@\t\r]"
_NEEDS_GUARD = re.compile(_FORMULA)
_GUARDED = re.compile("'" + _FORMULA)


def text_columns(frame: pd.DataFrame) -> list[str]:
    """Name the columns that hold text."""
    return [name for name in frame if not pd.api.types.is_numeric_dtype(frame[name])]


def write_result(path: Path, frame: pd.DataFrame) -> None:
    """Write `frame` atomically. A missing number is an empty cell."""
    guarded = frame.copy(deep=False)
    texts = list(frame.columns)
    for name in text_columns(frame):
        texts += (distinct := list(frame[name].unique()))
        guarded[name] = frame[name].map({text: _guard(text) for text in distinct})
    # The csv module would leave a carriage return unquoted, and readers would start a row there.
    quoting = csv.QUOTE_NONNUMERIC if "\r" in "".join(map(str, texts)) else csv.QUOTE_MINIMAL
    with replacing(path) as stream:
        guarded = guarded.rename(columns=_guard)
        guarded.to_csv(stream, index=False, lineterminator="\n", quoting=quoting)


def read_result(path: Path, text: Sequence[str]) -> pd.DataFrame:
    """Read what `write_result` wrote; `text` names the text columns, so that ``1`` stays text."""
    frame = pd.read_csv(
        path,
        dtype={_guard(name): str for name in text},
        keep_default_na=False,
        na_values=[""],
    ).rename(columns=_unguard)
    for name in text:
        cells = frame[name].fillna("")
        frame[name] = cells.map({cell: _unguard(cell) for cell in cells.unique()})
    return frame


def _guard(text: object) -> object:
    return f"'{text}" if isinstance(text, str) and _NEEDS_GUARD.match(text) else text


def _unguard(text: str) -> str:
    return text[1:] if _GUARDED.match(text) else text
