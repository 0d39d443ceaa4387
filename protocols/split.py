"""The rows that one setting trains, validates and tests on."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from targbench.datasets.dataset import Dataset
from targbench.protocols.encoding import check_encodable
from targbench.protocols.errors import Infeasible, ProtocolError
from targbench.protocols.one_class import divide, pairs_to_blend
from targbench.protocols.partition import Partition, Rows, partition, rows_by_class
from targbench.protocols.spec import Scaling, SplitSpec, Task
from targbench.protocols.training_set import hidden_anomalies, labeled_targets
from targbench.protocols.twins import twins

BLEND = "mean of two"
"""The class of the anomalies that `multiclass_normal` makes."""


@dataclass(frozen=True, eq=False)
class Split:
    """Positions in the dataset's rows, shuffled within each part."""

    train: Rows
    labels: NDArray[np.int64]
    """For each training row: 0 if it is unlabelled, else its class's place in `targets`, from 1."""
    val: Rows
    test: Rows
    targets: tuple[str, ...]
    summary: dict[str, Any]
    scaling: Scaling = "minmax"
    blends: Rows = field(default_factory=lambda: np.empty((0, 2), np.intp))
    """Pairs of images, whose means follow the test rows as anomalies."""


def check_fit(dataset: Dataset, task: Task) -> None:
    """Refuse a dataset of the wrong kind for the task, or too large for it."""
    if task in ("targets", "one_class"):
        check_encodable(dataset)
    elif not isinstance(dataset.features, np.ndarray):
        raise ProtocolError(
            f"{dataset.name} is a table, and this protocol needs images: use the protocol "
            "one_class, or a dataset of images"
        )
    if task == "one_class" and dataset.time is not None:
        raise ProtocolError(
            "one_class tests on all anomalies, so it cannot keep to --time: leave that out and "
            "--drop the column, or use the protocol overall"
        )


def make_split(dataset: Dataset, spec: SplitSpec, seed: int) -> Split:
    """The same split for the same arguments. Raises `Infeasible` if the rows do not suffice."""
    split = _targets_split if spec.task == "targets" else _one_class_split
    return split(dataset, spec.resolved(dataset), seed)


def deployment_split(dataset: Dataset, seed: int) -> Split:
    """Every row trains and every target is labelled, for scoring new rows."""
    order = np.random.default_rng(seed).permutation(len(dataset.classes))
    members = rows_by_class(dataset, order)
    labeled = {name: members[name] for name in dataset.targets}
    parts = Partition(members, order[:0], order[:0], order, left_out=0)
    return _assemble(dataset, parts, labeled, list(members.values()), parts.val)


def _targets_split(dataset: Dataset, spec: SplitSpec, seed: int) -> Split:
    targets = spec.targets(dataset)
    withheld = _withheld(dataset, targets, spec.novel)
    parts = partition(dataset, spec.rule, seed)
    normal = np.concatenate([parts.train[name] for name in dataset.normal])
    val = parts.val[~withheld[parts.val]]
    for title, rows, kind, names in (
        ("training", normal, "normal", dataset.normal),
        ("validation", val, "normal", dataset.normal),
        ("validation", val, "target", targets),
        ("test", parts.test, "normal", dataset.normal),
        ("test", parts.test, "target", targets),
    ):
        if not dataset.classes[rows].isin(names).any():
            raise Infeasible(
                f"the {title} set of {dataset.name} would have no {kind} row"
                f"{_constraints(dataset, spec)}: the data need more rows of {', '.join(names)}"
            )
    labeled = {name: labeled_targets(name, parts.train[name], spec.labeled) for name in targets}
    pools = {name: parts.train[name] for name in dataset.targets + dataset.nontargets}
    hidden = hidden_anomalies(
        pools, labeled, withheld, len(normal), spec.contamination, even=bool(dataset.quotas)
    )
    return _assemble(dataset, parts, labeled, [normal, *hidden], val)


def _one_class_split(dataset: Dataset, spec: SplitSpec, seed: int) -> Split:
    """Every class that is not normal is a target."""
    check_fit(dataset, spec.task)
    parts, normal = divide(dataset, spec, seed), spec.normal(dataset)
    train, test, none = parts.train, parts.test, parts.test[:0]
    targets = tuple(name for name in dataset.classes.categories if name not in normal)
    summary = _summary(dataset, targets, none, train, none, test)
    summary |= {"left_out": parts.left_out, "paired": not parts.fixed}
    split = Split(train, np.zeros(len(train), np.int64), none, test, targets, summary, spec.scaling)
    if spec.task != "multiclass_normal":
        return split
    summary["counts"]["test"][BLEND] = len(test)
    summary |= {"n_test": 2 * len(test), "prevalence": 0.5}
    return replace(split, blends=pairs_to_blend(test))


def _withheld(dataset: Dataset, targets: tuple[str, ...], novel: int) -> NDArray[np.bool_]:
    """Whether each row is of a withheld type. A type that has become a target is passed over."""
    if not novel:
        return np.zeros(len(dataset.classes), dtype=bool)
    nontarget = ~dataset.classes.isin(dataset.normal + targets)
    present = set(dataset.types[nontarget].unique())
    types = [name for name in dataset.withholding if name in present]
    if novel > len(types):
        raise Infeasible(
            f"novel={novel} needs more non-target types than the {len(types)} of {dataset.name}"
        )
    return nontarget & dataset.types.isin(types[:novel])


def _constraints(dataset: Dataset, spec: SplitSpec) -> str:
    active = {
        "in time order": dataset.time is not None,
        "with groups kept whole": dataset.group is not None,
        "with identical rows kept together, which --split paper does not do": (
            spec.rule == "leakfree" and twins(dataset).max() + 1 < len(dataset.classes)
        ),
    }
    listed = ", ".join(text for text, applies in active.items() if applies)
    return f" ({listed})" if listed else ""


def _assemble(
    dataset: Dataset, parts: Partition, labeled: dict[str, Rows], unlabeled: list[Rows], val: Rows
) -> Split:
    label_of = np.full(len(parts.order), -1, dtype=np.int64)
    label_of[np.concatenate(unlabeled)] = 0
    for label, rows in enumerate(labeled.values(), start=1):
        label_of[rows] = label
    train = parts.order[label_of[parts.order] >= 0]
    labels, targets = label_of[train], tuple(labeled)
    summary = _summary(dataset, targets, train[labels > 0], train[labels == 0], val, parts.test)
    return Split(train, labels, val, parts.test, targets, summary | {"left_out": parts.left_out})


def _summary(
    dataset: Dataset,
    targets: tuple[str, ...],
    labeled: Rows,
    unlabeled: Rows,
    val: Rows,
    test: Rows,
) -> dict[str, Any]:
    parts = {"labeled": labeled, "unlabeled": unlabeled, "val": val, "test": test}
    classes, ids = dataset.classes, twins(dataset)
    is_target = classes[test].isin(targets)
    trained_on = ids[np.concatenate([labeled, unlabeled])]
    return {
        "n_train": len(labeled) + len(unlabeled),
        **{f"n_{part}": len(rows) for part, rows in parts.items()},
        "contamination": _share(~classes[unlabeled].isin(dataset.normal)),
        "prevalence": _share(is_target),
        "overlap": _share(np.isin(ids[test[is_target]], trained_on)),
        "counts": {
            part: {str(name): int(n) for name, n in classes[rows].value_counts().items() if n}
            for part, rows in parts.items()
        },
    }


def _share(flags: NDArray[np.bool_]) -> float:
    return float(flags.mean()) if len(flags) else 0.0
