"""``gaussrisk validation-size``."""

import textwrap
from dataclasses import asdict
from typing import Any

import click

from gaussrisk.cli.terminal import json_option, print_json


@click.command("validation-size", short_help="Give the subjects needed to validate a model.")
@click.option("--auc", type=float, required=True, metavar="A", help="The model's expected AUC.")
@click.option(
    "--prevalence", type=float, required=True, metavar="Q", help="The share who will be cases."
)
@click.option("--auc-width", default=0.1, metavar="W", help="Width for the AUC.")
@click.option("--slope-width", default=0.2, metavar="W", help="Width for the calibration slope.")
@click.option(
    "--oe-width", default=0.2, metavar="W", help="Width for observed over expected events."
)
@click.option(
    "--sensitivity", type=float, metavar="S", help="The expected one, to estimate it too."
)
@click.option(
    "--specificity", type=float, metavar="S", help="The expected one, to estimate it too."
)
@click.option("--rate-width", default=0.1, metavar="W", help="Width for those two.")
@json_option
def validation_size(as_json: bool, **settings: Any) -> None:
    """Give the new subjects needed to estimate a fitted model's performance, and a paragraph.

    Each width is the whole width of a 95% confidence interval, so 0.1 means about 0.05 on either
    side. The formulas are those of Riley and others (2021).

    \b
    Examples:
      gaussrisk validation-size --auc 0.8 --prevalence 0.1
      gaussrisk validation-size --auc 0.85 --prevalence 0.2 --sensitivity 0.8 --json
    """
    from gaussrisk.planning import validation

    size = validation.validation_size(**settings)
    if as_json:
        print_json(settings | asdict(size))
        return
    click.echo(f"Subjects: {size.total:,}, with about {size.events:,} events")
    for name, needed in size.by_measure.items():
        click.echo(f"  {needed:>{len(f'{size.total:,}')},} for {validation.MEASURES[name]}")
    click.echo(f"\n{textwrap.fill(size.summary, 88, break_on_hyphens=False)}")
