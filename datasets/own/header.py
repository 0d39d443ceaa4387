"""Finds the header among a table's first rows: it is the row that names the expected columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from targbench.datasets.names import folded

SEARCHED_ROWS = 100


@dataclass(frozen=True)
class Header:
    position: int
    names: list[str]
    rank: tuple[bool, int]
    """Decides between sheets or separators: an expected name is there; the width of the rows."""


def find_header(rows: Sequence[Sequence[str]], expected: Sequence[str]) -> Header | None:
    """Without an expected name it is the first full row, so that a message can list the columns."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        return None
    usual = Counter(count for count in reversed(filled) if count).most_common(1)[0][0]
    # Titles and export details are much shorter than the table.
    candidates = [position for position, count in enumerate(filled) if 2 * count > usual]
    wanted = set(map(folded, expected))
    named = next((p for p in candidates if not wanted.isdisjoint(map(folded, rows[p]))), None)
    position = candidates[0] if named is None else named
    width = min(usual, filled[position])
    return Header(position, list(rows[position]), (named is not None and width > 1, width))
