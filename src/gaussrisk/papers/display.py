"""The form in which a paper's ``facts`` hand a table to its chapter."""

from typing import NamedTuple

import pandas as pd


class Display(NamedTuple):
    """A table of formatted text, and the cells that differ from print."""

    cells: pd.DataFrame
    marked: pd.DataFrame
