"""What a method declares about itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from targbench.methods.interface.space import Range

Inputs = Literal["table", "images"]
Supervision = Literal["none", "normal", "anomalies", "classes"]

SUPERVISION: Mapping[Supervision, str] = {
    "none": "none",
    "normal": "takes the unlabelled rows as normal; uses no labelled anomaly",
    "anomalies": "labelled anomalies, without their classes",
    "classes": "labelled targets with their classes",
}


@dataclass(frozen=True, kw_only=True)
class Card:
    title: str = ""
    citation: str = ""
    summary: str = ""
    supervision: Supervision = "classes"
    inputs: tuple[Inputs, ...] = ("table",)
    deviations: tuple[str, ...] = ()
    """Each way in which the defaults differ from the paper."""
    unverified: tuple[str, ...] = ()
    """Details that could not be checked against the paper or its authors' code."""
    reconstruction: bool = False
    """So much is unverified that results are marked as those of a reconstruction."""
    space: Mapping[str, Range] = field(default_factory=dict)
    """What `--tune` searches."""
    late: tuple[str, ...] = ()
    """Runs that differ only in these parameters are given to `fit_together` as one group."""
    cost: float = 1.0
    """Rough fit time, TargAD's being 1. Long runs are started first."""

    @property
    def uses_labels(self) -> bool:
        return self.supervision in ("anomalies", "classes")
