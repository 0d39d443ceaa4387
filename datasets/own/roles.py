"""What a user says about their own table."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Roles:
    """Classes that are neither `normal` nor `target` are non-targets."""

    label: str
    normal: Sequence[str]
    target: Sequence[str]
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    """Columns to use although they look like a leak, an identifier, or numbers mixed with text."""
    time: str | None = None
    group: str | None = None

    def __post_init__(self) -> None:
        # From Python, normal=0 and target="fraud" are natural ways to name one class.
        for name in ("normal", "target", "drop", "keep"):
            given = getattr(self, name)
            values = [given] if isinstance(given, str) or not hasattr(given, "__iter__") else given
            object.__setattr__(self, name, tuple(map(str, values)))
