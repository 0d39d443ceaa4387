"""Finds columns that would inflate a result: copies of the label, and numbering that follows it.

A measurement is no leak, however well it separates the classes.
"""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from targbench.datasets.dataset import Reading
from targbench.datasets.own.labels import MIN_ROWS, Labels

# A copy of the label may be wrong on this many rows for each row of the smaller side.
_TOLERANCE = 0.02
# A numeric column with more values than this is a measurement, unless the label has as many.
_CODES = 10
# The share of a role's entropy that numbering must explain to count as a leak.
_EXPLAINED = 0.1
_SCREENED_ROWS = 20_000
# Longer than the cycle of an hour, a minute or a day of the month.
_SHORTEST_COUNT = 60
_IDENTIFIER = re.compile(r"(?i:(?:^|[\W_])(?:id|index|row|key|no|nr|number))$|[a-z]I[Dd]$")
_TIME = re.compile(r"(?i)(?:^|[\W_])(?:time|date|datetime|timestamp|ts)$")


def find_leaks(
    features: Mapping[str, pd.Series], readings: Mapping[str, Reading], labels: Labels
) -> dict[str, str]:
    """The reason for each column that leaks."""
    classes = labels.classes.codes.astype(np.intp)
    sides = [labels.classes.categories.isin(names) for names in (labels.normal, labels.targets)]
    # Nearly every column is cleared on a few rows of each class.
    each = _SCREENED_ROWS // len(labels.classes.categories)
    screened = np.flatnonzero(pd.Series(classes).groupby(classes).cumcount() < each)
    leaks = {}
    for name, column in features.items():
        if _copies_label(column.iloc[screened], classes[screened], sides, 5 * _TOLERANCE) and (
            _copies_label(column, classes, sides, _TOLERANCE)
        ):
            leaks[name] = "gives the label away"
        elif _numbers_rows(name, column, readings[name]) and any(
            _explains(column, side[classes]) for side in sides
        ):
            leaks[name] = (
                "runs with the rows, which come in blocks of classes"
                if is_time(name, readings[name])
                else "is an identifier or row counter that follows the classes"
            )
    return leaks


def is_time(name: str, reading: Reading) -> bool:
    return reading.kind == "date" or (reading.kind == "number" and bool(_TIME.search(name)))


def is_counter(column: pd.Series) -> bool:
    """Consecutive whole numbers, in the file's order or shuffled."""
    if not _is_whole(column) or not column.max() - column.min() >= _SHORTEST_COUNT:
        return False
    values = column.to_numpy()
    return any((np.diff(order) == 1).mean() > 0.9 for order in (values, np.sort(values)))


def _is_whole(column: pd.Series) -> bool:
    if column.dtype != np.float64:
        return False
    values = column.to_numpy()
    return all(not (part % 1 > 0).any() for part in (values[:100], values))


def _numbers_rows(name: str, column: pd.Series, reading: Reading) -> bool:
    timed = is_time(name, reading)
    if not timed and not _is_whole(column):
        return False
    values = column.dropna().to_numpy()
    steps = np.diff(values)
    ordered = len(steps) > 0 and min((steps < 0).mean(), (steps > 0).mean()) < 0.01
    if timed and ordered:
        return True
    distinct = np.count_nonzero(np.diff(np.sort(values))) + 1
    named = _IDENTIFIER.search(name) is not None
    return bool(2 * distinct > len(column) and (ordered or named)) or is_counter(column)


def _copies_label(
    column: pd.Series, classes: NDArray[np.intp], sides: list[NDArray[np.bool_]], tolerance: float
) -> bool:
    count = len(sides[0])
    codes = column.factorize()[0] + 1  # Missing is 0: an empty cell can give a class away too.
    sizes = np.bincount(codes)
    # Rare values are pooled, since a value seen once predicts its own row by chance.
    common = sizes >= 3
    if column.dtype == np.float64 and len(sizes) - 1 > max(_CODES, count):
        common = np.arange(len(sizes)) == 1 + sizes[1:].argmax()
    common[0] = True
    codes = np.where(common, np.cumsum(common), 0)[codes]
    for side in sides:
        inside = np.bincount(codes, side[classes])
        outside = np.bincount(codes) - inside
        if np.minimum(inside, outside).sum() <= tolerance * min(inside.sum(), outside.sum()):
            return True
    # A column that is constant within every class is a coarser label.
    example = np.zeros(count, np.intp)
    example[classes] = codes
    varies = len(codes) - np.bincount(codes).max() >= MIN_ROWS
    return bool(varies and (example[classes] == codes).all())


def _explains(column: pd.Series, side: NDArray[np.bool_]) -> bool:
    """Whether ranges of the column tell the side well beyond chance, by a G-test."""
    count = int(np.clip(len(column) // 10, 2, 50))
    ranks = column.rank(na_option="bottom").to_numpy()
    bins = ((ranks - 1) * count / len(column)).astype(np.intp)
    table = np.bincount(2 * bins + side, minlength=2 * count).reshape(count, 2)
    information = _entropy(table.sum(0)) + _entropy(table.sum(1)) - _entropy(table.ravel())
    beyond_chance = 2 * len(column) * information > count + 6 * np.sqrt(2 * count)
    return bool(beyond_chance and information > _EXPLAINED * _entropy(table.sum(0)))


def _entropy(counts: NDArray[np.intp]) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())
