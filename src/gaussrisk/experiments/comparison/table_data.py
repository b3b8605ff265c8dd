"""The table of a comparison, read once in a process however many blocks use it."""

from functools import lru_cache

from gaussrisk.errors import InputError
from gaussrisk.experiments.comparison.schema import Parameters
from gaussrisk.experiments.comparison.sources import TableSource
from gaussrisk.tables.reader import Table, read_table


def load_table(parameters: Parameters) -> Table:
    """Read the table that the parameters name, unless it was just read and has not changed."""
    source = parameters.table
    if source is None:
        raise InputError("This comparison has 'classes', and no 'table'.")
    try:
        status = source.path.stat()
    except OSError:  # the reader says what is wrong
        return _read(source, ())
    return _read(source, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=1)
def _read(source: TableSource, _version: tuple[int, ...]) -> Table:
    table = read_table(
        source.path,
        source.label,
        positive=source.positive,
        features=source.features,
        sheet=source.sheet,
    )
    table.X.flags.writeable = table.y.flags.writeable = False
    return table
