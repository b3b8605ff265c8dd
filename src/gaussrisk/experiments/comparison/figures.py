"""Draw a comparison, from whichever source it has."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from gaussrisk.experiments.comparison import classes_figures
from gaussrisk.experiments.results import Results


def draw(results: Results) -> Iterator[tuple[str, Figure]]:
    """Yield each figure with its name."""
    if results.parameters.table:
        from gaussrisk.experiments.comparison import table_figures

        return table_figures.draw(results)
    return classes_figures.draw(results)
