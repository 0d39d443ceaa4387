"""What a split should be like, apart from its dataset and its seed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Literal, get_args

from targbench.datasets.dataset import Dataset
from targbench.protocols.errors import Infeasible, ProtocolError, unknown

Task = Literal["targets", "one_class", "one_class_images", "multiclass_normal"]
Rule = Literal["leakfree", "paper"]
Scaling = Literal["own", "minmax", "zscore", "none"]

LABELED = 100
CONTAMINATION = 0.05
AXES_OF: Mapping[Task, tuple[str, ...]] = {
    "targets": ("labeled", "contamination", "novel", "m"),
    "one_class": ("scaling",),
    "one_class_images": ("normal_class",),
    "multiclass_normal": (),
}
"""The fields that a grid may vary."""
AXES = tuple(name for names in AXES_OF.values() for name in names)


@dataclass(frozen=True)
class SplitSpec:
    """`None` stands for the dataset's own value."""

    task: Task = "targets"
    rule: Rule = "leakfree"
    labeled: int | None = None
    """Labelled rows of each target class."""
    contamination: float | None = None
    """The share of anomalies in the unlabelled set."""
    novel: int = 0
    """How many non-target types are withheld from training and validation."""
    m: int | None = None
    """How many anomaly classes are targets."""
    scaling: Scaling = "own"
    """Of a table's numeric columns. `own` is min-max, unless the method asks for another."""
    normal_class: str | int | None = None
    """The class of images to train on: its name, or else its position from 0."""

    def __post_init__(self) -> None:
        for name, kind in (("task", Task), ("rule", Rule), ("scaling", Scaling)):
            if (value := getattr(self, name)) not in (valid := get_args(kind)):
                raise ProtocolError(f"unknown split {name} {value!r}: use {' or '.join(valid)}")
        for name, least in (("labeled", 1), ("novel", 0), ("m", 1)):
            value = getattr(self, name)
            if value is None and name != "novel":
                continue
            if not _is_number(value) or value % 1 or value < least:
                raise ProtocolError(f"{name} must be a whole number from {least}, not {value!r}")
            object.__setattr__(self, name, int(value))
        if (share := self.contamination) is not None:
            if not _is_number(share) or not 0 <= share < 1:
                raise ProtocolError(f"contamination must be at least 0 and below 1, not {share!r}")
            object.__setattr__(self, "contamination", abs(float(share)))

    def resolved(self, dataset: Dataset) -> "SplitSpec":
        """The canonical form: two specs that ask the same of this dataset resolve alike."""
        if self.task == "one_class_images":
            return replace(self, normal_class=self.normal(dataset)[0])
        if self.task != "targets":
            return self
        spec = self
        if set(self.targets(dataset)) == set(dataset.targets):
            spec = replace(spec, m=None)
        if dataset.quotas and self.labeled is None:
            spec = replace(spec, labeled=LABELED)
        if dataset.quotas and self.contamination is None:
            spec = replace(spec, contamination=CONTAMINATION)
        return spec

    def for_method(self, estimator_class: type) -> "SplitSpec":
        """The same rows, scaled as the method was published under `one_class`."""
        if self.task != "one_class" or self.scaling != "own":
            return self
        return replace(self, scaling=getattr(estimator_class, "one_class_scaling", "own"))

    def normal(self, dataset: Dataset) -> tuple[str, ...]:
        """The classes that count as normal."""
        if self.task != "one_class_images":
            return dataset.normal
        classes = {str(place): name for place, name in enumerate(dataset.normal)}
        classes |= {name: name for name in dataset.normal}
        if (wanted := str(self.normal_class)) not in classes:
            raise ProtocolError(
                f"{unknown('normal_class', wanted, dataset.normal)}, or a position from 0"
            )
        return (classes[wanted],)

    def targets(self, dataset: Dataset) -> tuple[str, ...]:
        """The target classes, in the order of their labels 1..m."""
        if self.m is None:
            return dataset.targets
        order = tuple(dict.fromkeys(dataset.promotion + dataset.targets + dataset.nontargets))
        if self.m > len(order):
            raise Infeasible(
                f"m={self.m} needs more anomaly classes than the {len(order)} of {dataset.name}"
            )
        return order[: self.m]


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
