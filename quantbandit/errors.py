"""The errors that quantbandit raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class QuantbanditError(ValueError):
    """Bad input or a failed service. The message names the cause; the command prints it alone."""


def unknown(kind: str, given: str, known: Iterable[str]) -> QuantbanditError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    names = list(known)
    nearest = get_close_matches(given.lower(), names, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    choices = f" Known: {', '.join(names)}." if 0 < len(names) <= 30 else ""
    return QuantbanditError(f"Unknown {kind} {given!r}.{hint}{choices}")
