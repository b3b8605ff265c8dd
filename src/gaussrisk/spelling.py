"""What a user meant by a name that is not known."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """Return the choice that `word` most resembles, if any does."""
    spellings = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word.lower(), spellings, n=1, cutoff=0.5)
    return spellings[matches[0]] if matches else None


def suggest(word: object, choices: Sequence[str]) -> str:
    """Offer the nearest choice, and list them all."""
    match = nearest(str(word), choices)
    listed = f"Choose from {', '.join(choices)}."
    return f"Did you mean {match!r}? {listed}" if match else listed
