"""The errors that a user can mend."""

import difflib
from collections.abc import Iterable


class ProtocolError(ValueError):
    """A protocol or a setting cannot be used. The message names the cause and the way out."""


class Infeasible(ProtocolError):
    """The dataset has too few rows for one setting; others may still run."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> str:
    """The start of a message that lists the valid names and the nearest."""
    names = list(valid)
    begun = [known for known in names if name and known.startswith(name)]
    nearest = begun or difflib.get_close_matches(name, names, n=1, cutoff=0.5)
    hint = f" (did you mean {nearest[0]!r}?)" if nearest else ""
    return f"unknown {kind} {name!r}{hint}: use one of {', '.join(names)}"
