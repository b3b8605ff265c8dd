"""``gaussrisk samples-needed``."""

from __future__ import annotations

import math
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gaussrisk.cli.terminal import comma_list, json_option, note, print_json, progress_bar
from gaussrisk.errors import InputError
from gaussrisk.text import counted

if TYPE_CHECKING:
    from gaussrisk.gaussian.classes import GaussianClasses
    from gaussrisk.planning.answer import SampleSize

_MAX_FEATURES = 50_000
_PLOT_FORMATS = (".png", ".pdf", ".svg")
_SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)
_PILOT_OPTIONS = ("label", "positive", "features", "sheet")
_SPHERICAL_OPTIONS = ("p", "delta", "auc", "informative")


def _costs(_context: object, _option: object, text: str | None) -> tuple[float, float] | None:
    try:
        control, case = map(float, text.split(",")) if text is not None else (0, 0)
    except ValueError:
        raise click.BadParameter(f"Give two numbers, such as 1,5, not {text!r}.") from None
    return None if text is None else (control, case)


def _keep(_context: object, _option: object, text: str | None) -> int | str | None:
    if text is None or text.lower() == "best":
        return text and "best"
    if not text.isdecimal():
        raise click.BadParameter(f"Give a number of features, or 'best', not {text!r}.")
    return int(text)


def _plot_file(_context: object, _option: object, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in _PLOT_FORMATS:
        raise click.BadParameter(f"End the name with one of {', '.join(_PLOT_FORMATS)}.")
    return path


@click.command("samples-needed", short_help="Find how many subjects a study needs.")
@click.option("--p", type=click.IntRange(1, _MAX_FEATURES), help="The number of features.")
@click.option("--delta", type=float, help="The Mahalanobis distance between the class means.")
@click.option("--auc", type=float, help="In place of --delta, the best possible AUC.")
@click.option("--informative", type=int, help="How many features differ. By default, all.")
@click.option(
    "--pilot", type=click.Path(path_type=Path), metavar="TABLE", help="In place of those, a pilot."
)
@click.option("--label", metavar="COLUMN", help="The pilot's column of classes.")
@click.option("--positive", metavar="CLASS", help="The class of the pilot's cases.")
@click.option("--features", metavar="A,B", callback=comma_list, help="The pilot's columns to use.")
@click.option("--sheet", metavar="NAME", help="The pilot's sheet, in a workbook.")
@click.option(
    "--prevalence", type=_SHARE, help="The share of cases. By default 0.5, or that of the pilot."
)
@click.option("--classifier", default="lda", help="A name, such as lda, qda or nearest-mean.")
@click.option("--keep", metavar="K", callback=_keep, help="Features to select, or 'best'.")
@click.option(
    "--metric",
    type=click.Choice(["error", "balanced-error", "auc", "sensitivity"], case_sensitive=False),
    default="error",
    help="What the target is a value of.",
)
@click.option("--target", type=float, help="The value to reach.")
@click.option("--target-error", type=float, help="The same as --target, for the error.")
@click.option("--tolerance", type=float, help="In place of a target, its distance from the best.")
@click.option("--specificity", type=_SHARE, help="At which the sensitivity is read.")
@click.option(
    "--assurance", type=_SHARE, help="The share of studies that must meet the target, not the mean."
)
@click.option("--ratio", type=float, help="Controls for each case. By default, 1.")
@click.option(
    "--costs", metavar="C0,C1", callback=_costs, help="Of a control and a case, to minimise."
)
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_plot_file,
    help="Draw the metric against n in this PNG, PDF or SVG file.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Seed of the simulation.")
@json_option
def samples_needed(
    classifier: str,
    keep: int | str | None,
    prevalence: float | None,
    plot: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find the smallest or cheapest training sample from which a classifier meets a target.

    The classes come from a pilot table, or else have identity covariance and lie either side of
    the origin. For any others, call gaussrisk.samples_needed from Python.

    \b
    Examples:
      gaussrisk samples-needed --p 20 --delta 3 --classifier lda --target-error 0.1
      gaussrisk samples-needed --p 12 --auc 0.85 --metric auc --target 0.83 --assurance 0.9
      gaussrisk samples-needed --pilot pilot.csv --label status --metric auc --tolerance 0.02
    """
    source = {name: options.pop(name) for name in ("pilot", *_PILOT_OPTIONS, *_SPHERICAL_OPTIONS)}
    classes = _classes(source, prevalence)

    from gaussrisk.planning.planner import samples_needed as plan_for

    with progress_bar(desc="Sample sizes tried", unit="") as bar:
        plan = plan_for(
            classes,
            {"name": classifier, "keep": keep},
            progress=lambda _: bar.update(),
            announce=_announce,
            **options,
        )
    if as_json:
        delta = classes.delta if source["delta"] is None else source["delta"]
        print_json(_as_dict(plan, classes, classifier, delta))
    else:
        click.echo(_as_text(plan, classes, classifier))
    if plot:
        from gaussrisk.plotting.plans import plan_figure
        from gaussrisk.plotting.saving import save_figure
        from gaussrisk.plotting.theme import theme

        with theme():
            save_figure(plan_figure(plan), [plot])


def _announce(seconds: float) -> None:
    duration = f"{max(seconds, 1):.0f} s" if seconds < 90 else f"{seconds / 60:,.0f} min"
    note(f"This plan is simulated, which may take about {duration}.")


def _classes(source: dict[str, Any], prevalence: float | None) -> GaussianClasses:
    from gaussrisk.gaussian.classes import GaussianClasses

    has_pilot = source["pilot"] is not None
    for name in _SPHERICAL_OPTIONS if has_pilot else _PILOT_OPTIONS:
        if source[name] is not None:
            raise click.UsageError(
                f"--{name} {'cannot go with' if has_pilot else 'needs'} --pilot."
            )
    if has_pilot:
        if source["label"] is None:
            raise click.UsageError("Name the pilot's column of classes with --label.")
        options = {name: source[name] for name in _PILOT_OPTIONS}
        return _pilot_classes(source["pilot"], options, prevalence)
    if source["p"] is None or (source["delta"] is None) == (source["auc"] is None):
        raise click.UsageError("Give --p with one of --delta and --auc, or --pilot with --label.")
    if not 0 <= (source["delta"] or 0) < math.inf:
        raise click.BadParameter(f"{source['delta']} is not a distance.", param_hint="--delta")
    options = {name: source[name] for name in _SPHERICAL_OPTIONS}
    return GaussianClasses.spherical(**options, prevalence=prevalence or 0.5)


def _pilot_classes(
    path: Path, options: dict[str, Any], prevalence: float | None
) -> GaussianClasses:
    import pandas as pd

    from gaussrisk.gaussian.classes import GaussianClasses
    from gaussrisk.userdata.reading.reader import read_table

    table = read_table(path, **options)
    for message in table.notes:
        note(message)
    if table.group and table.groups is not None and table.groups.max() + 1 < len(table.y):
        raise InputError(
            f"Column {table.group!r} gives a subject several rows, but a pilot's rows must be "
            "independent. Keep one row for each subject, such as the first visit or the mean."
        )
    frame, labels = pd.DataFrame(table.X, columns=table.features), pd.Series(table.y)
    if table.groups is not None:
        first = ~pd.Series(table.groups).duplicated()
        frame, labels = frame[first], labels[first]
        note(f"Counted each copied row once, which leaves {counted(len(labels), 'row')}.")
    share = "" if prevalence else f", at the pilot's prevalence of {labels.mean():.3g}"
    note(f"The cases are the class {table.classes[1]!r}{share}.")
    named = pd.Categorical.from_codes(labels, table.classes, ordered=True)
    return GaussianClasses.from_pilot(frame, named, prevalence=prevalence)


def _as_dict(
    plan: SampleSize, classes: GaussianClasses, classifier: str, delta: float
) -> dict[str, Any]:
    goal, curve = plan.goal, plan.keep_curve
    ends = plan.pilot_interval and [None if math.isinf(n) else n for n in plan.pilot_interval]
    return {
        "p": classes.p,
        "delta": delta,
        "classifier": classifier,
        "target_error": goal.target if goal.metric == "error" else None,
        "n": plan.n,
        "interval": plan.interval,
        **({"average": "per-set"} if classifier == "rlzee" else {}),
        "error": plan.error.value,
        "uncertainty": plan.error.uncertainty,
        "exact": plan.error.exact,
        "bayes_error": classes.bayes_error().value,
        "counts": plan.counts,
        "reliable": plan.reliable,
        "metric": goal.metric,
        "target": goal.target,
        "best": goal.best,
        "achieved": plan.achieved.value,
        "achieved_uncertainty": plan.achieved.uncertainty,
        "spread": plan.spread,
        "assurance": plan.assurance,
        "cost": plan.cost,
        "keep": plan.keep,
        "keep_curve": None if curve is None else curve.dropna().to_dict("records"),
        "delta_interval": classes.delta_interval,
        "pilot_interval": ends,
        "summary": plan.summary,
    }


def _as_text(plan: SampleSize, classes: GaussianClasses, classifier: str) -> str:
    from gaussrisk.planning.summary import percent, pilot_range

    goal, (controls, cases), (low, high) = plan.goal, plan.counts, plan.interval
    size = f"n = {cases} points per class"
    if controls != cases:
        size = f"n = {counted(cases, 'case')} and {counted(controls, 'control')}"
    lines = [f"{classifier} needs {size} (interval {low} to {high})."]
    if plan.pilot_interval:
        lines.append(f"Cases over the pilot's 95% interval: {pilot_range(plan.pilot_interval)}")
    average = ", per-set average" if classifier == "rlzee" else ""
    best = "Bayes error" if goal.metric == "error" else f"Best possible {goal.noun}"
    lines += [
        f"Expected {goal.noun} there{average}: {plan.achieved}",
        f"5th to 95th percentile over studies: {plan.spread[0]:.4g} to {plan.spread[1]:.4g}",
        f"Studies that meet the target: {percent(round(plan.assurance, 3))}",
        f"{best}: {goal.best:.4g}",
    ]
    if plan.keep_curve is not None:
        lines += ["", f"{'Kept':>8}  Expected {goal.noun}"]
        lines += [
            f"{row.keep:>8,}  {row.value:.4f} ± {row.uncertainty:.4f}{'  best' * row.best}"
            for row in plan.keep_curve.dropna().itertuples()
        ]
    return "\n".join([*lines, "", textwrap.fill(plan.summary, 88)])
