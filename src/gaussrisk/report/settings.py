"""Settings as a page shows them: much as a study file would, with long ones abbreviated."""

from collections.abc import Mapping
from itertools import pairwise
from math import isclose
from typing import Any

from markupsafe import Markup

from gaussrisk.report import markup

MAX_ITEMS = 12


def settings_list(settings: Mapping[str, Any]) -> Markup:
    """Show each setting that has a value on a line of its own."""
    pairs = [
        [markup.one_line(key), markup.one_line(markup.shorten(describe(value)))]
        for key, value in settings.items()
        if value is not None
    ]
    return markup.block(markup.node("settings", details=pairs))


def describe(value: Any) -> str:
    """Write one setting."""
    match value:
        case bool():
            return str(value).lower()
        case int() | float():
            return f"{value:.12g}"
        case dict():
            pairs = (f"{key}: {describe(item)}" for key, item in value.items() if item is not None)
            return f"{{{', '.join(pairs)}}}"
        case [only] if isinstance(only, int | float | str):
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
