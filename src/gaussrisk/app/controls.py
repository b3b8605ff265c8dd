"""The parts of a form. They are the browser's own controls, which work by keyboard and by touch.

www/app.js gives Shiny a whole form as one input, so that a preset or an address changes all its
fields at once, and an answer can say exactly which values it is for.
"""

import json
from collections.abc import Collection, Mapping
from itertools import count
from typing import Any

from htmltools import Tag, TagChild, tags

_UNBOUND: dict[str, Any] = {"data-shiny-no-bind-input": ""}
"""Keeps Shiny from taking a control for an input of its own."""

_ids = count()


def field(label: str, control: Tag, help: str = "", *, before: TagChild = None) -> Tag:
    """A control with its label and a line of help. A form's fields need not have distinct names."""
    id = f"{control.attrs.get('name', 'field')}.{next(_ids)}"
    if help:
        control.attrs["aria-describedby"] = f"{id}.help"
    control.attrs.update(_UNBOUND, id=id)
    return tags.div(
        tags.label(label, for_=id),
        tags.div(before, control, class_="control"),
        tags.small(help, id=f"{id}.help") if help else None,
        class_="field",
    )


def number(name: str, label: str, value: Any = None, help: str = "", step: float = 0.01) -> Tag:
    return field(label, tags.input(type="number", name=name, value=value, step=step), help)


def text(name: str, label: str, help: str = "") -> Tag:
    return field(label, tags.input(type="text", name=name, spellcheck="false"), help)


def slider(name: str, label: str, value: float, low: float, high: float, step: float) -> Tag:
    """A slider beside a number, which can also take values between and beyond its stops."""
    ends: dict[str, Any] = {"min": low, "max": high, "step": step, "value": value}
    handle = tags.input(type="range", aria_label=f"{label}, slider", **ends)
    box = tags.input(type="number", name=name, value=value, step=step)
    return field(label, box, before=handle).add_class("slider")


def select(name: str, label: str, choices: Mapping[str, str], help: str = "") -> Tag:
    """A menu, whose first choice is the default."""
    options = [tags.option(words, value=value) for value, words in choices.items()]
    return field(label, tags.select(options, name=name), help)


def ticks(
    name: str,
    legend: str,
    choices: Mapping[str, str],
    chosen: Collection[str],
    kind: str,
    help: str = "",
) -> Tag:
    """A group of the `kind` "radio" or "checkbox"."""
    boxes = [
        tags.label(
            tags.input(_UNBOUND, type=kind, name=name, value=key, checked=key in chosen), words
        )
        for key, words in choices.items()
    ]
    line = tags.small(help) if help else None
    return tags.fieldset(tags.legend(legend), tags.div(boxes, class_=kind), line, class_="field")


def when(name: str, values: str, *fields: TagChild) -> Tag:
    """Fields that are shown and sent only while the field `name` has one of these `values`."""
    return tags.fieldset(*fields, data_when=name, data_among=values, role="presentation")


def group(legend: str, *fields: TagChild) -> Tag:
    return tags.fieldset(tags.legend(tags.h2(legend)), *fields, class_="group")


def folded(summary: str, *fields: TagChild) -> Tag:
    return tags.details(tags.summary(summary), *fields)


def presets(choices: Mapping[str, Mapping[str, object]]) -> Tag:
    """A menu that fills in the form. It shows which preset, if any, the form now holds."""
    options = [tags.option(name, data_set=json.dumps(values)) for name, values in choices.items()]
    menu = tags.select(
        tags.option("Your own settings", value="", hidden=True), options, class_="presets"
    )
    return field("Settings from the papers", menu)


def seed(label: str = "Seed", help: str = "Of the random numbers.") -> Tag:
    return number("seed", label, 0, help, step=1)
