"""The blocks, tables and figures of a comparison on a table, planned without reading it."""

from gaussrisk.errors import InputError
from gaussrisk.experiments.comparison.costs import (
    curve_seconds,
    replication_seconds,
    split_replications,
)
from gaussrisk.experiments.comparison.schema import Parameters
from gaussrisk.experiments.kind import MAIN, Block, FigureInfo
from gaussrisk.tables.limits import MAX_FILE_MB

DEFAULT_CURVE_POINTS = 5
KEPT_POINTS = 2_000
"""Of each class, for the figure."""

_MAX_CURVE_NUMBERS = 10**7
_TYPICAL_P, _TYPICAL_N = 10, 100  # stand in for what only reading the table would tell
_BYTES_A_ROW, _BYTES_A_SECOND = 100, 10**7
_FITS, _SUBSAMPLE = 40, 4_000


def check(parameters: Parameters) -> None:
    """Read the table, so that a mistake in it stops the run before any job."""
    from gaussrisk.experiments.comparison.table_data import load_table

    p = len(load_table(parameters).features)
    if parameters.n and max(parameters.n) * p > _MAX_CURVE_NUMBERS:
        raise InputError(
            f"n = {max(parameters.n):,} by {p:,} features is past the limit of "
            f"{_MAX_CURVE_NUMBERS:,} numbers. Lower n."
        )


def memory_mb(parameters: Parameters) -> int:
    """The libraries, and the table as text while it is read."""
    return max(1000, 400 + 5 * min(_file_bytes(parameters) // 10**6, MAX_FILE_MB))


def ranking_blocks(parameters: Parameters) -> list[Block]:
    """The work behind the main and normality tables. A job reads the table only once."""
    size = _file_bytes(parameters)
    rows = min(size // _BYTES_A_ROW + 10, _SUBSAMPLE)
    return [Block(1 + size / _BYTES_A_SECOND, {"part": "description"})] + [
        Block(
            _FITS * replication_seconds([spec], rows, _TYPICAL_P) + size / _BYTES_A_SECOND,
            {"part": "errors", "classifier": index},
        )
        for index, spec in enumerate(parameters.classifiers)
    ]


def blocks(parameters: Parameters) -> list[Block]:
    """The ranking, the boundaries, then the replications at each point of the curves."""
    planned = [*ranking_blocks(parameters), Block(2, {"part": "boundaries"})]
    for point, n in enumerate(parameters.n or [_TYPICAL_N] * DEFAULT_CURVE_POINTS):
        each = curve_seconds(parameters.classifiers, n, _TYPICAL_P)
        planned += [
            Block(
                each * len(part), {"part": "curves", "point": point, "block": i, "size": len(part)}
            )
            for i, part in enumerate(split_replications(parameters.replications, 2 * n))
        ]
    return planned


def tables(parameters: Parameters) -> dict[str, str]:
    """The public tables' captions."""
    return {
        MAIN: "Classifiers ranked by cross-validated error, beside their error under two Gaussians "
        "fitted to the table, corrected for optimism. Uncertainties are one standard error."
        + parameters.rlzee_remark,
        "normality": "How Gaussian each class looks: Mardia's skewness and kurtosis, and the "
        "Shapiro-Wilk test of its least Gaussian feature.",
        "curves": _curves(parameters),
    }


def figures(parameters: Parameters, name: str) -> list[FigureInfo]:
    """The boundaries, the two errors, and the learning curves."""
    return [
        FigureInfo(
            name,
            f"The table's rows and each classifier's boundary. At most {KEPT_POINTS:,} rows of a "
            "class are drawn, and one in a hundred may lie outside the frame. Ellipses lie one "
            "and two standard deviations from the class means. More than two features are shown "
            "as a projection on the plane that best separates these rows, which flatters them. "
            "A boundary is then its slice by that plane, so a point need not lie on the side "
            "that it is assigned to.",
            "Points of two classes, with their fitted Gaussians and each classifier's boundary.",
            table="boundaries",
        ),
        FigureInfo(
            f"{name}-errors",
            "Each classifier's cross-validated error (filled) and its error under the fitted "
            "Gaussian model (hollow), with bars of two standard errors each way. Where the two "
            f"disagree, trust the cross-validated one.{parameters.rlzee_remark}",
            "Two error estimates with error bars for each classifier, the best at the top.",
        ),
        FigureInfo(
            f"{name}-curves",
            f"{_curves(parameters)} Bands reach two standard errors of the simulation each way. "
            "A hollow marker averages only the fits that could be made.",
            "Learning curves: each classifier's expected error against the sample size.",
            table="curves",
        ),
    ]


def _curves(parameters: Parameters) -> str:
    return (
        "Expected error after training on n points of each class, over "
        f"{parameters.replications:,} samples of Gaussians fitted to the table, with the classes "
        "weighted as in the table. The curves hold only as far as the data is Gaussian, and their "
        f"uncertainty leaves out that of the fit.{parameters.rlzee_remark}"
    )


def _file_bytes(parameters: Parameters) -> int:
    """A missing file counts as empty here, and `check` reports it."""
    return sum(path.stat().st_size for path in parameters.files() if path.is_file())
