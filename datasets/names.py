"""Matches the names that people type to those in a file, and says when there is no match."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from targbench.datasets.dataset import DataError

_LISTED = 60


def tidy(name: str) -> str:
    """Without the spaces around it, and a whole number without its `.0`."""
    return re.sub(r"^([+-]?\d+)[.,]0+$", r"\1", unicodedata.normalize("NFC", name).strip())


def folded(name: str) -> str:
    """The same for spellings that differ in letter case, spacing or a final full stop."""
    return " ".join(unicodedata.normalize("NFKC", tidy(name)).casefold().split()).removesuffix(".")


def find_column(name: str, columns: Sequence[str]) -> str | None:
    if name in columns:
        return name
    return next((column for column in columns if folded(column) == folded(name)), None)


def quoted(names: Iterable[str]) -> str:
    names = list(names)
    rest = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(repr(name) for name in names[:_LISTED]) + rest


def nearest(name: str, valid: Iterable[str]) -> str | None:
    """The name that was most likely meant: one that begins so, or else a similar one."""
    typed, choices = folded(name), {folded(choice): choice for choice in valid}
    begun = [choice for choice in choices if typed and choice.startswith(typed)]
    found = begun or difflib.get_close_matches(typed, choices, n=1, cutoff=0.4)
    return choices[found[0]] if found else None


def unknown(what: str, name: str, valid: Iterable[str]) -> DataError:
    valid = list(valid)
    hint = f" Did you mean {meant!r}?" if (meant := nearest(name, valid)) else ""
    return DataError(f"Unknown {what} {name!r}.{hint} Choose from {quoted(valid)}.")
