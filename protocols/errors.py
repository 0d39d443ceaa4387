"""The errors that a user can mend."""

from collections.abc import Iterable

from targbench.datasets.names import nearest


class ProtocolError(ValueError):
    """A protocol or a setting cannot be used. The message names the cause and the way out."""


class Infeasible(ProtocolError):
    """The dataset has too few rows for one setting; others may still run."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> str:
    """The start of a message that lists the valid names and the nearest."""
    names = list(valid)
    hint = f" (did you mean {meant!r}?)" if (meant := nearest(name, names)) else ""
    return f"unknown {kind} {name!r}{hint}: use one of {', '.join(names)}"
