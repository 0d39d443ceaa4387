"""The figures that the papers print, from a CSV file for each, under this suite's names."""

import csv
from dataclasses import dataclass
from importlib.resources import files


@dataclass(frozen=True)
class Place:
    """Where one figure belongs. A metric with slashes is a path into a run's details."""

    protocol: str
    dataset: str
    setting: str
    method: str
    metric: str


@dataclass(frozen=True)
class Published:
    mean: float
    std: float | None
    printed: bool  # Otherwise it was read from a plot.


def published_figures(paper: str) -> dict[Place, Published]:
    lines = (files(__package__) / f"{paper}.csv").read_text(encoding="utf-8").splitlines()
    return {
        Place(*(row[name] for name in Place.__dataclass_fields__)): Published(
            float(row["mean"]), float(row["std"]) if row["std"] else None, row["basis"] == "printed"
        )
        for row in csv.DictReader(lines)
    }
