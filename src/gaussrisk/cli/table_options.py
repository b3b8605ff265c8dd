"""The options that say how a table is read, which ``compare`` and a pilot share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from gaussrisk.cli.terminal import comma_list

_Command = TypeVar("_Command", bound=Callable[..., Any])

_OPTIONS: dict[str, dict[str, Any]] = {
    "label": {"metavar": "COLUMN", "help": "The column of classes, by name or number."},
    "positive": {
        "metavar": "CLASS",
        "help": "The class of the cases. Without --negative, it is set against all others.",
    },
    "negative": {
        "metavar": "CLASS",
        "help": "The class of the controls. With --positive, other classes are left out.",
    },
    "features": {
        "metavar": "A,B",
        "callback": comma_list,
        "help": "Use only these columns. Quote as in CSV.",
    },
    "exclude": {"metavar": "A,B", "callback": comma_list, "help": "Leave out these columns."},
    "missing": {
        "metavar": "CODES",
        "callback": comma_list,
        "help": "Codes that mean no value, as in --missing=-9,999. COLUMN=CODE is for one column.",
    },
    "group": {
        "metavar": "COLUMN",
        "help": "The column of subjects, whose rows are not independent, or 'none'. By default, a "
        "column that plainly names repeated subjects or matched pairs.",
    },
    "sheet": {"metavar": "NAME", "help": "The sheet of a workbook."},
    "transpose": {"is_flag": True, "default": None, "help": "The samples are in columns."},
}

TABLE_OPTIONS = tuple(_OPTIONS)
"""The names under which a command gets them. Each is None if it is not given."""


def table_options(*, label_required: bool) -> Callable[[_Command], _Command]:
    """Give a command the options, which are also the keywords of `read_table` and `read_pilot`."""

    def decorate(command: _Command) -> _Command:
        for name, settings in reversed(_OPTIONS.items()):
            required = label_required and name == "label"
            command = click.option(f"--{name}", required=required, **settings)(command)
        return command

    return decorate
