"""Messages about names that do not exist."""

import difflib
from collections.abc import Iterable

from targbench.datasets.dataset import DataError

_LISTED = 60


def quoted(names: Iterable[str]) -> str:
    names = list(names)
    rest = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(f"'{name}'" for name in names[:_LISTED]) + rest


def unknown(what: str, name: str, valid: Iterable[str]) -> DataError:
    valid = list(valid)
    folded = {choice.casefold(): choice for choice in valid[:10_000]}
    nearest = difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=0.4)
    hint = f" Did you mean '{folded[nearest[0]]}'?" if nearest else ""
    return DataError(f"Unknown {what} '{name}'.{hint} Choose from {quoted(valid)}.")
