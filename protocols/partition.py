"""Which rows go to training, validation and test. No setting of a sweep has a say in it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from targbench.datasets.dataset import Dataset
from targbench.protocols import twins
from targbench.protocols.apportion import proportionally
from targbench.protocols.errors import Infeasible
from targbench.protocols.spec import LABELED, Rule

Rows = NDArray[np.intp]
Counts = NDArray[np.int64]

TRAIN, VAL, TEST = range(3)
NOWHERE = -1
PERCENT = (64, 16, 20)
ATTEMPTS = 20


@dataclass(frozen=True, eq=False)
class Partition:
    train: dict[str, Rows]
    """The rows of each class that training may draw on, in the order in which it does."""
    val: Rows
    test: Rows
    order: Rows
    """All rows, shuffled. Every part is given in this order, which says nothing of classes."""
    left_out: int
    """Rows that would have put a twin or a group on both sides of a cut in time."""


def rows_by_class(dataset: Dataset, order: Rows) -> dict[str, Rows]:
    """The rows of each class, as they come in `order`."""
    names = dataset.normal + dataset.targets + dataset.nontargets
    codes = dataset.classes.set_categories(names).codes[order]
    ends = np.cumsum(np.bincount(codes, minlength=len(names)))
    return dict(
        zip(names, np.split(order[np.argsort(codes, kind="stable")], ends[:-1]), strict=True)
    )


def partition(dataset: Dataset, rule: Rule, seed: int) -> Partition:
    """Deal whole units to the parts, then draw validation's and test's quotas within theirs."""
    rng = np.random.default_rng(seed)
    members = rows_by_class(dataset, rng.permutation(len(dataset.classes)))
    quotas = _quotas(dataset)
    if dataset.time is None:
        units = twins.units(dataset, rule)
        parts = _best_deal(dataset, members, quotas, units, rng)
    else:
        parts = _cut_in_time(dataset.time, twins.bonds(dataset, rule))

    drawn = parts.copy()
    for name, quota in quotas.items():
        for part, title in ((VAL, "validation"), (TEST, "test")):
            pool = members[name][parts[members[name]] == part]
            if len(pool) < quota[part]:
                raise Infeasible(
                    f"the {title} set needs {quota[part]} rows of {name!r}, and {dataset.name} "
                    f"has {len(pool)} for it"
                )
            drawn[pool[quota[part] :]] = NOWHERE

    train = {name: rows[parts[rows] == TRAIN] for name, rows in members.items()}
    if quotas and dataset.time is None:
        # Units that no quota drew on return to training. They come last, as they are biased
        # towards rows without twins.
        spare = (drawn == NOWHERE) & ~np.isin(units, units[drawn > TRAIN])
        for name, rows in members.items():
            train[name] = np.concatenate([train[name], rows[spare[rows]]])
    # A shuffle of its own: in the order of the draw, the drawn anomalies would come first.
    order = rng.permutation(len(dataset.classes))
    val, test = (order[drawn[order] == part] for part in (VAL, TEST))
    return Partition(train, val, test, order, int((parts == NOWHERE).sum()))


def _quotas(dataset: Dataset) -> dict[str, Counts]:
    """The rows of each anomaly class that each part must have, if the dataset fixes them."""
    if (quotas := dataset.quotas) is None:
        return {}
    fixed = {}
    for names, labeled, val, test in (
        (dataset.targets, LABELED, quotas.val_targets, quotas.test_targets),
        (dataset.nontargets, 0, quotas.val_nontargets, quotas.test_nontargets),
    ):
        shares = [proportionally(total, [1] * len(names)) for total in (val, test)]
        for name, in_val, in_test in zip(names, *shares, strict=True):
            fixed[name] = np.array([labeled, in_val, in_test])
    return fixed


def _need(size: int, quota: Counts | None) -> Counts:
    """How many rows of a class to deal to each part."""
    usual = proportionally(size, PERCENT)
    if quota is None:
        return usual
    # A plentiful class is dealt more than its quotas, lest a few sets of twins fill them.
    held_out = proportionally(int(max(usual[VAL:].sum(), quota[VAL:].sum())), quota[VAL:])
    return np.array([max(size - held_out.sum(), 0), *held_out])


def _best_deal(
    dataset: Dataset,
    members: dict[str, Rows],
    quotas: dict[str, Counts],
    units: twins.Ids,
    rng: np.random.Generator,
) -> NDArray[np.int8]:
    """Units cross classes, so a deal can leave a part short of one. Then deal again."""
    needs = {name: _need(len(rows), quotas.get(name)) for name, rows in members.items()}
    # Without a quota: a row to label, and one to stay unlabelled, to validate and to test on.
    floors = {name: np.array([2, 1, 1]) for name in dataset.normal + dataset.targets} | quotas
    deals = []
    for _ in range(ATTEMPTS):
        parts = _deal(members, needs, units, rng)
        missing = sum(
            (np.minimum(floor, needs[name]) - _tally(parts[members[name]])).clip(0).sum()
            for name, floor in floors.items()
        )
        if not missing:
            return parts
        deals.append((missing, parts))
    return min(deals, key=lambda deal: deal[0])[1]


def _deal(
    members: dict[str, Rows], needs: dict[str, Counts], units: twins.Ids, rng: np.random.Generator
) -> NDArray[np.int8]:
    """Each row's part. The scarcest class goes first, and its units take other classes along."""
    part_of = np.full(len(units), NOWHERE, dtype=np.int8)
    for name in sorted(members, key=lambda name: len(members[name])):
        own = units[members[name]]
        placed = part_of[own]
        free, sizes = np.unique(own[placed == NOWHERE], return_counts=True)
        turn = rng.permutation(len(free))
        large, single = turn[sizes[turn] > 1], turn[sizes[turn] == 1]
        large = large[np.argsort(-sizes[large], kind="stable")]
        part_of[free[large]] = _place(sizes[large], needs[name], _tally(placed), rng)
        # Units with one row of the class come last, and make the counts exact.
        unmet = (needs[name] - _tally(part_of[own])).clip(0)
        chosen = np.split(free[single], np.cumsum(unmet[[TEST, VAL]]))
        for part, ones in zip((TEST, VAL, TRAIN), chosen, strict=True):
            part_of[ones] = part
    return part_of[units]


def _place(sizes: Counts, need: Counts, held: Counts, rng: np.random.Generator) -> list[int]:
    """A part for each unit, by unmet need.

    Among the parts with room, the need sets the odds. If the largest need always won, training
    would get all the large units, and the test set only rows without twins.
    """
    wanted, unmet = need.tolist(), (need - held).tolist()
    parts = []
    for size, draw in zip(sizes.tolist(), rng.random(len(sizes)).tolist(), strict=True):
        train, val, test = (room if room >= size else 0 for room in unmet)
        if total := train + val + test:
            part = (draw * total >= train) + (draw * total >= train + val)
        else:  # It fits nowhere: a part with nothing yet, else the largest unmet need.
            part = max(range(3), key=lambda p: (unmet[p] == wanted[p] > 0, unmet[p]))
        unmet[part] -= size
        parts.append(part)
    return parts


def _cut_in_time(time: NDArray[np.float64], bonds: list[twins.Ids]) -> NDArray[np.int8]:
    """Equal times stay together. A row with a bond to an earlier part is left out."""
    ends = np.cumsum(proportionally(len(time), PERCENT))[:TEST]
    parts = np.searchsorted(np.sort(time)[ends - 1], time).astype(np.int8)
    for earlier in (TRAIN, VAL):
        for ids in bonds:
            parts[(parts > earlier) & np.isin(ids, ids[parts == earlier])] = NOWHERE
    return parts


def _tally(parts: NDArray[np.int8]) -> Counts:
    return np.bincount(parts[parts != NOWHERE], minlength=3)
