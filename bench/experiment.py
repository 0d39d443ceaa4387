"""What the user asks for, and how it is to be run."""

import math
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from targbench.errors import UsageError
from targbench.spelling import joined, spelt

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | Path | pd.DataFrame | NamedTable"

MAX_RUNS = 200_000


@dataclass(frozen=True, eq=False)
class NamedTable:
    name: str
    table: "str | Path | pd.DataFrame"


@dataclass(frozen=True)
class Columns:
    """The options that describe a user's own table, under their names on the command line."""

    label: str | None = None
    normal: tuple[str, ...] = ()
    target: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    time: str | None = None
    group: str | None = None

    def given(self) -> dict[str, str]:
        return {
            f"--{name}": value if isinstance(value, str) else joined(value)
            for name, value in vars(self).items()
            if value
        }


@dataclass(frozen=True, eq=False)
class Experiment:
    """All that decides the results. What is left empty comes from the protocol."""

    protocol: str | Path
    datasets: tuple[Source, ...] = ()
    columns: Columns = field(default_factory=Columns)
    methods: tuple[str, ...] = ()
    seeds: int | None = None
    overrides: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    split: str = "leakfree"
    plugins: tuple[str | Path, ...] = ()
    device: str = "auto"
    tune: int = 0
    observe: frozenset[str] = frozenset()
    """What to observe beyond the protocol's own. It changes no score."""

    def __post_init__(self) -> None:
        split_rule(self.split)
        require_at_least("--seeds", self.seeds, 1)
        require_at_least("--tune", self.tune, 0)
        require_within_limit(math.prod(map(len, self.overrides.values())))

    def command(self) -> str:
        """The command that repeats it."""
        tables = (s.table if isinstance(s, NamedTable) else s for s in self.datasets)
        sources = (table if isinstance(table, str | Path) else "DATAFRAME" for table in tables)
        options = [
            ("--protocol", self.protocol),
            *(("--dataset", source) for source in sources),
            *self.columns.given().items(),
            *(("--plugin", plugin) for plugin in self.plugins),
            ("--methods", joined(self.methods)),
            ("--seeds", self.seeds),
            *(("--set", f"{name}={spelt(values)}") for name, values in self.overrides.items()),
            ("--split", self.split != "leakfree" and self.split),
            ("--device", self.device != "auto" and self.device),
            ("--tune", self.tune),
        ]
        return shlex.join(["bench", "run", *(str(x) for pair in options if pair[1] for x in pair)])


@dataclass(frozen=True)
class Execution:
    """Where the runs happen. None of it changes a score."""

    jobs: int | None = None
    address: str | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        require_at_least("--jobs", self.jobs, 1)
        if self.timeout is not None and not self.timeout > 0:
            raise UsageError(f"--timeout is {self.timeout:g}; give a number of seconds above 0.")


def split_rule(name: str) -> Literal["leakfree", "paper"]:
    if name not in ("leakfree", "paper"):
        raise UsageError(f"--split is {name!r}; choose leakfree or paper.")
    return "paper" if name == "paper" else "leakfree"


def require_device(device: str, *, here: bool) -> None:
    """`here` is false for a cluster, whose GPUs the driver's machine need not have."""
    if device not in ("auto", "cpu", "cuda"):
        raise UsageError(f"--device is {device!r}; choose auto, cpu or cuda.")
    if device == "cuda" and here:
        import torch

        if not torch.cuda.is_available():
            raise UsageError("--device cuda: torch finds no GPU here. Use --device cpu or auto.")


def require_at_least(option: str, value: int | None, least: int) -> None:
    if value is not None and value < least:
        raise UsageError(f"{option} is {value}; give {least} or more.")


def require_within_limit(fits: int) -> None:
    if fits > MAX_RUNS:
        raise UsageError(
            f"This asks for {fits:,} runs or more, and the limit of one command is {MAX_RUNS:,}. "
            "Use fewer seeds, settings or trials, or divide it among several commands."
        )
