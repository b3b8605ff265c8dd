"""The forms in which a paper's ``facts`` and claims hand tables and bounds to its chapter."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Display(NamedTuple):
    """A table of formatted text, and the cells that differ from print."""

    cells: pd.DataFrame
    marked: pd.DataFrame


def up(value: float, decimals: int) -> float:
    """Round an upper bound, so that it is still one: "within 7%", and not 6%, for 6.4%."""
    return float(np.ceil(np.round(value * 10**decimals, 9))) / 10**decimals


def down(value: float, decimals: int) -> float:
    """Round a lower bound, so that it is still one."""
    return -up(-value, decimals)


def start_name(sd: float) -> str:
    """Name a perceptron's initial weights."""
    return f"N(0, {sd:g}{'' if sd == 1 else '²'}) weights" if sd else "zero weights"
