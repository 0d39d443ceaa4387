"""The label column becomes classes with roles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from targbench.datasets.dataset import DataError
from targbench.datasets.names import folded, quoted, tidy, unknown
from targbench.datasets.own.cells import as_text
from targbench.datasets.own.roles import Roles

MAX_CLASSES = 1000
# The fewest that 64 / 16 / 20 turns into a labelled, an unlabelled, a validation and a test row.
MIN_ROWS = 5


@dataclass(frozen=True, eq=False)
class Labels:
    classes: pd.Categorical
    normal: tuple[str, ...]
    targets: tuple[str, ...]
    nontargets: tuple[str, ...]


def read_labels(cells: pd.Series, roles: Roles) -> Labels:
    codes, distinct = as_text(cells).factorize()
    spellings = list(distinct)
    if (missing := codes < 0).any():
        raise DataError(
            f"Row {cells.index[missing][0]} has no label in column {cells.name!r} "
            f"({missing.sum():,} in all). Remove such rows, or give them a class: rows of unknown "
            "class can share one that is passed as --normal."
        )
    if len(spellings) > MAX_CLASSES:
        raise DataError(
            f"Column {cells.name!r} has {len(spellings):,} different values, and the limit is "
            f"{MAX_CLASSES:,} classes. Pass the class column as --label."
        )
    # A class goes by its commonest spelling.
    names: dict[str, str] = {}
    for position in np.argsort(-np.bincount(codes), kind="stable"):
        names.setdefault(folded(spellings[position]), tidy(spellings[position]))
    names = dict(sorted(names.items()))
    spelled = np.array([names[folded(word)] for word in spellings], dtype=object)
    classes = pd.Categorical(spelled).take(codes)

    normal = _chosen(roles.normal, names, "--normal")
    targets = _chosen(roles.target, names, "--target")
    if both := [name for name in normal if name in targets]:
        raise DataError(f"{quoted(both)} is given as both --normal and --target. Choose one role.")
    counts = classes.value_counts()
    for group in (normal, *((target,) for target in targets)):
        if (rows := counts[list(group)].sum()) < MIN_ROWS:
            raise DataError(
                f"Too few rows of {quoted(group)} to fill training, validation and test: {rows}, "
                f"and at least {MIN_ROWS} are needed. Add rows, or merge it with another class."
            )
    others = tuple(name for name in names.values() if name not in normal + targets)
    return Labels(classes, normal, targets, others)


def _chosen(given: Sequence[str], names: Mapping[str, str], option: str) -> tuple[str, ...]:
    if not given:
        raise DataError(f"Name at least one class with {option}, from {quoted(names.values())}.")
    for name in given:
        if folded(name) not in names:
            raise unknown("class", name, names.values())
    return tuple(dict.fromkeys(names[folded(name)] for name in given))
