"""The ledger's rows as parts of the report: badges, lists of claims, and a tally."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from markupsafe import Markup

from gaussrisk.papers.claim import Verdict
from gaussrisk.report import markup, numbers
from gaussrisk.report.ledger import Entry
from gaussrisk.report.markup import Node, node, one_line


def badge(entry: Entry) -> Markup:
    """Show a verdict in a sentence, linked to its row of the ledger."""
    return markup.inline(_badge(entry))


def claim_list(entries: Iterable[Entry]) -> Markup:
    """Show claims with what was printed and what was measured."""
    return markup.block(node("claims", *(_claim(entry, {}, id=None) for entry in entries)))


def ledger(entries: Iterable[Entry]) -> Markup:
    """Show claims in full, as the targets of their badges."""
    claims = (_claim(entry, _grounds(entry), id=_anchor(entry)) for entry in entries)
    return markup.block(node("claims", *claims))


def tally(entries: Sequence[Entry]) -> Markup:
    """Show how many claims got each verdict."""
    counts = Counter(entry.verdict for entry in entries)
    cells = (node("count", verdict=verdict.value, count=counts[verdict]) for verdict in Verdict)
    return markup.block(node("tally", *cells))


def _anchor(entry: Entry) -> str:
    return f"claim-{entry.study}-{entry.id}"


def _badge(entry: Entry) -> Node:
    return node("verdict", verdict=entry.verdict, target=_anchor(entry))


def _grounds(entry: Entry) -> dict[str, str]:
    if math.isnan(entry.value):
        return {"Criterion": entry.criterion}
    value = numbers.with_uncertainty(entry.value, entry.uncertainty)
    return {"Criterion": entry.criterion, "Statistic": value}


def _claim(entry: Entry, more: dict[str, str], id: str | None) -> Node:
    details = {"Printed": entry.printed, "Measured": entry.measured, **more}
    return node(
        "claim",
        _badge(entry),
        id=id,
        where=one_line(entry.where),
        claim=one_line(entry.claim),
        details=[[term, one_line(detail)] for term, detail in details.items()],
    )
