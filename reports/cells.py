"""How numbers are written in tables and sentences."""

from collections.abc import Sequence

from targbench.reports.document import DOWN, UP, Cell
from targbench.reports.statistics import Difference, Summary

ABSENT = "n/a"
MARKS = {1: UP, 0: "", -1: DOWN}


def number(value: float | None, spec: str = ".3f") -> Cell:
    return Cell(ABSENT) if value is None else Cell(format(value, spec), value)


def spread(summary: Summary) -> Cell:
    deviation = "" if summary.std is None else f" ± {summary.std:.3f}"
    return Cell(f"{summary.mean:.3f}{deviation}", summary.mean)


def seconds(value: float | None) -> Cell:
    if value is None:
        return Cell(ABSENT)
    return Cell(f"{value:.0f} s" if value >= 10 else f"{value:.2g} s", value)


def p_value(p: float | None) -> Cell:
    return number(p, ".1e" if p is not None and p < 0.001 else ".3f")


def interval(test: Difference) -> Cell:
    if test.interval is None:
        return Cell(f"{ABSENT}: {test.reason}")
    low, high = test.interval
    return Cell(f"[{low:+.3f}, {high:+.3f}]", low)


def marked(cell: Cell, outcome: int) -> Cell:
    """With the mark of a significant win (+1) or loss (-1)."""
    return Cell(cell.text, cell.value, cell.best, MARKS[outcome])


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def listed(names: Sequence[str], at_most: int) -> str:
    if len(names) > at_most:
        names = [*names[: at_most - 1], f"{len(names) - at_most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def span(values: Sequence[float], spec: str = ".0f") -> str:
    """The range of some values, or just one where they read the same."""
    return " to ".join(dict.fromkeys(format(end(values), spec) for end in (min, max)))


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]
