"""The claims' verdicts as parts of the report: checked prose, counts, tables and the ledger."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from markupsafe import Markup

from gaussrisk.papers.claim import Verdict
from gaussrisk.report import markup, numbers
from gaussrisk.report.ledger import Entry
from gaussrisk.report.markup import Node, node, one_line, text

WITHHELD = "[A statement is left out here, because this run does not bear it out.]"


def checked(*conditions: object, caller: Callable[[], Markup]) -> Markup:
    """Return prose that states a bound, a trend or an "only" if it is true, and else `WITHHELD`."""
    return caller() if all(conditions) else markup.inline(node("em", text(WITHHELD))) + Markup("\n")


class Verdicts:
    """Keeps a paper's prose true to its claims' verdicts."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.claims = {entry.id: entry for entry in entries}

    def found(self, *ids: str, expect: str | Sequence[str] = Verdict.REPRODUCED) -> bool:
        """Tell whether the claims got the verdict expected, or each the one in its place."""
        expected = [expect] * len(ids) if isinstance(expect, str) else expect
        pairs = zip(ids, map(Verdict, expected), strict=True)
        return all(self.claims[id].verdict == verdict for id, verdict in pairs)

    def judged(
        self,
        *ids: str,
        expect: str | Sequence[str] = Verdict.REPRODUCED,
        caller: Callable[[], Markup],
    ) -> Markup:
        """Return the prose written for these verdicts, `checked`. Unjudged claims get none."""
        if any(self.found(id, expect=Verdict.NOT_COMPARABLE) for id in ids):
            return Markup()
        return checked(self.found(*ids, expect=expect), caller=caller)


def count(entries: Iterable[Entry]) -> dict[Verdict, int]:
    """Count each verdict among the papers' results. Supporting checks do not count."""
    counts = Counter(entry.verdict for entry in entries if entry.role == "result")
    return {verdict: counts[verdict] for verdict in Verdict}


def outcomes(entries: Sequence[Entry]) -> tuple[Node, str]:
    """Make the table of a paper's results, and say how many of its rows got each verdict."""
    rows = [
        [text(_words(cell)) for cell in (one.where, one.claim, one.measured)]
        + [_badge(one.verdict, _anchor(one))]
        for one in entries
        if one.role == "result"
    ]
    totals = [f"{verdict}: {number}" for verdict, number in count(entries).items() if number]
    head = ["Where", "The paper’s claim", "What we found", "Verdict"]
    return node("outcomes", head=head, rows=rows), "; ".join(totals).capitalize()


def not_comparable() -> Node:
    """Make the badge of a figure or table that is absent or has other settings than the paper's."""
    return _badge(Verdict.NOT_COMPARABLE)


def ledger(entries: Iterable[Entry]) -> Markup:
    """Show claims in full, as the targets of their badges."""
    return markup.block(node("claims", *map(_claim, entries)))


def _words(plain: str) -> str:
    return markup.typographic(one_line(plain))


def _anchor(entry: Entry) -> str:
    return f"claim-{entry.study}-{entry.id}"


def _badge(verdict: str, target: str | None = None) -> Node:
    badge = node("verdict", text(verdict), verdict=verdict)
    return node("link", badge, target=f"#{target}") if target else badge


def _claim(entry: Entry) -> Node:
    details = {"Printed": entry.printed, "Measured": entry.measured, "Criterion": entry.criterion}
    if not math.isnan(entry.value):
        details["Statistic"] = numbers.with_uncertainty(entry.value, entry.uncertainty)
    return node(
        "claim",
        _badge(entry.verdict),
        id=_anchor(entry),
        name=entry.id,
        where=_words(entry.where),
        claim=_words(entry.claim),
        details=[[term, _words(detail)] for term, detail in details.items()],
    )
