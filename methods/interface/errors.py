"""The error that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class MethodError(ValueError):
    """A method, its parameters or its output cannot be used."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> MethodError:
    choices = sorted(valid)
    nearest = get_close_matches(name, choices, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return MethodError(f"Unknown {kind} {name!r}.{hint} Valid: {', '.join(choices) or 'none'}.")
