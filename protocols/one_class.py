"""The rows of the one-class tasks, which train on normal rows alone and have no validation set."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from targbench.datasets.dataset import Dataset
from targbench.protocols.errors import Infeasible
from targbench.protocols.partition import Rows
from targbench.protocols.spec import Rule, SplitSpec
from targbench.protocols.twins import units

TRAINING_SHARE = 0.8
"""Of each class of images, where the source has no test part of its own."""


@dataclass(frozen=True, eq=False)
class Division:
    train: Rows
    test: Rows
    fixed: bool
    """Whether every seed gets these rows."""
    left_out: int = 0


def divide(dataset: Dataset, spec: SplitSpec, seed: int) -> Division:
    """Both parts come shuffled, since files are often sorted by class."""
    normal = dataset.classes.isin(spec.normal(dataset))
    if spec.task == "one_class":
        fixed = spec.rule == "paper"
        rng = np.random.default_rng(0 if fixed else seed)
        order = np.arange(len(normal)) if fixed else rng.permutation(len(normal))
        in_test = ~_first_half(normal, units(dataset, spec.rule), order)
    else:
        fixed = dataset.official_test is not None
        rng = np.random.default_rng(0 if fixed else seed)
        in_test = _test_images(dataset, spec.rule, rng)
    unit = units(dataset, spec.rule)
    trains = normal & ~in_test
    leaks = trains & np.isin(unit, unit[in_test])
    train, test = (rng.permutation(np.flatnonzero(rows)) for rows in (trains & ~leaks, in_test))
    names = ", ".join(spec.normal(dataset))
    if len(train) < 2 or normal[test].sum() < 2:
        raise Infeasible(
            f"{dataset.name} has {len(train)} training and {normal[test].sum()} test rows of "
            f"{names}, and each part needs at least 2: add rows that differ from the others"
        )
    if spec.task != "multiclass_normal" and normal[test].all():
        raise Infeasible(f"{dataset.name} has no test row but of {names}: add another class")
    return Division(train, test, fixed, int(leaks.sum()))


def pairs_to_blend(test: Rows) -> Rows:
    """As many pairs of two different test images as there are test images, for any seed alike."""
    rng = np.random.default_rng(0)
    first = rng.integers(len(test), size=len(test))
    second = (first + rng.integers(1, len(test), size=len(test))) % len(test)
    return np.stack([test[first], test[second]], axis=1)


def _first_half(normal: NDArray[np.bool_], unit: Rows, order: Rows) -> NDArray[np.bool_]:
    """Half of the normal rows, as in GOAD's loader. A unit that holds an anomaly is tested."""
    eligible = order[~np.isin(unit[order], unit[~normal])]
    return np.isin(unit, _leading_units(unit[eligible], int(normal.sum()) // 2))


def _test_images(dataset: Dataset, rule: Rule, rng: np.random.Generator) -> NDArray[np.bool_]:
    if dataset.official_test is not None:
        return dataset.official_test
    unit, codes = units(dataset, rule), dataset.classes.codes
    members = (rng.permutation(unit[codes == code]) for code in np.unique(codes))
    trained = [_leading_units(own, int(TRAINING_SHARE * len(own))) for own in members]
    return ~np.isin(unit, np.concatenate(trained))


def _leading_units(unit: Rows, rows: int) -> Rows:
    """Whole units in the order of their first rows, as many as fit into `rows`."""
    names, firsts, sizes = np.unique(unit, return_index=True, return_counts=True)
    order = np.argsort(firsts)
    order = order[sizes[order] <= rows]
    return names[order[sizes[order].cumsum() <= rows]]
