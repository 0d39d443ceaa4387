"""What a report is made from: a tidy table of runs, and how each protocol is presented."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

import pandas as pd


class ReportError(ValueError):
    """A report cannot be made as asked."""

    @classmethod
    def unknown(cls, kind: str, name: str, valid: Iterable[str]) -> "ReportError":
        names = list(dict.fromkeys(valid))
        nearest = "".join(f" Did you mean {n!r}?" for n in get_close_matches(name, names, n=1))
        return cls(f"Unknown {kind} {name!r}.{nearest} Choose from: {', '.join(names)}.")


@dataclass(frozen=True)
class Presentation:
    """A protocol's title, its kind of figure and its leading metric."""

    title: str
    description: str = ""
    figure: str = "none"
    metric: str = "auprc"


@dataclass(frozen=True, eq=False)
class Results:
    """Runs (one a row), their details by run key, and the commands that made them."""

    runs: pd.DataFrame
    details: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    presentations: Mapping[str, Presentation] = field(default_factory=dict)
    commands: tuple[str, ...] = ()

    @property
    def failures(self) -> pd.DataFrame:
        """The runs that failed or timed out. A skipped run is no failure."""
        return self.runs[self.runs["status"].isin(["failed", "timeout"])]

    @classmethod
    def merge(cls, several: Iterable["Results"]) -> "Results":
        """Pool results. Which runs may be compared is decided when a report is made."""
        parts = list(several)
        return cls(
            pd.concat([part.runs for part in parts], ignore_index=True),
            {key: detail for part in parts for key, detail in part.details.items()},
            {name: shown for part in parts for name, shown in part.presentations.items()},
            tuple(dict.fromkeys(command for part in parts for command in part.commands)),
        )
