"""Choosing classifiers: built-in ones alone, since any other is named by its module."""

from htmltools import Tag

from gaussrisk.app.controls import number, select, text
from gaussrisk.app.form import Form, among
from gaussrisk.classifiers.spec import records
from gaussrisk.errors import InputError

_MOST_STEPS = 100_000
_SCALING = {"": "As is usual for the classifier", "true": "Yes", "false": "No"}
_NUMBERS = {  # each option's label, help and step
    "penalty": (
        "Ridge penalty",
        "For logistic regression and the perceptron. By default, none.",
        1,
    ),
    "C": ("C", "What a point inside the margin costs an SVM. By default, 1.", 1),
    "gamma": ("Gamma", "Of the RBF kernel. By default, set by the sample's variance.", 0.1),
    "epochs": ("Steps", "Of the perceptron's gradient descent. By default, it converges.", 100),
    "rate": ("Learning rate", "Of those steps. By default, 0.1.", 0.01),
}


def menu_names(*first: str) -> dict[str, str]:
    """The built-in classifiers, each with the name that a menu shows."""
    called = {name: records()[name].full_name for name in (*first, *records())}
    return {name: words[0].upper() + words[1:] for name, words in called.items()}


def option_field(option: str) -> Tag:
    if option == "standardize":
        return select(
            option, "Standardize", _SCALING, "Scale each feature to an SD of 1 in each fit."
        )
    if option == "shrinkage":
        return text(option, "Shrinkage", "Of LDA's and QDA's covariances: 0 to 1, or auto for LDA.")
    label, help, step = _NUMBERS[option]
    return number(option, label, None, help, step)


def takers(option: str) -> list[str]:
    return [name for name, record in records().items() if option in record.model_fields]


def chosen(form: Form, field: str, keep: int | None = None) -> list[str]:
    """The classifiers in a field, each with the options that it takes, as in "lda:keep=10"."""
    names = [among(name, "classifier", records()) for name in dict.fromkeys(form.all(field))]
    if not names:
        raise InputError("Choose a classifier.")
    is_auto = (form.text("shrinkage") or "").strip().lower() == "auto"
    options = {
        **{key: form.number(key, f"the option {key}", None) for key in _NUMBERS},
        "epochs": form.number("epochs", "the steps", None, within=(1, _MOST_STEPS), whole=True),
        "shrinkage": "auto" if is_auto else form.number("shrinkage", "the shrinkage", None),
        "standardize": form.choice("standardize", _SCALING) or None,
        "keep": keep,
    }

    def spelled(name: str) -> str:
        own = {key: value for key, value in options.items() if name in takers(key)}
        if is_auto and name != "lda" and "lda" in names:
            own.pop("shrinkage", None)
        given = ",".join(f"{key}={value}" for key, value in own.items() if value is not None)
        return f"{name}:{given}" if given else name

    return [*map(spelled, names)]
