"""What the user asks for, and how it is to be run."""

import csv
import json
import math
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from targbench.errors import UsageError

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | Path | pd.DataFrame | NamedTable"
Names: TypeAlias = str | float | Iterable[str | float] | None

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
            f"--{name}": value if isinstance(value, str) else _joined(value)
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
            ("--methods", _joined(self.methods)),
            ("--seeds", self.seeds),
            *(("--set", f"{name}={_spelt(values)}") for name, values in self.overrides.items()),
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


def listed(names: Names) -> tuple[str, ...]:
    """A list as it is, or one text as names with commas between; quotes protect a comma."""
    if isinstance(names, str):
        names = [name.strip() for row in csv.reader([names], skipinitialspace=True) for name in row]
    elif not isinstance(names, Iterable):
        names = [] if names is None else [names]
    return tuple(dict.fromkeys(str(name) for name in names if name != ""))


def parse_overrides(assignments: Iterable[str]) -> dict[str, list[Any]]:
    """`--set a=1,2 --set a=3` gives {"a": [1, 2, 3]}. Values are JSON, or else plain words."""
    overrides: dict[str, list[Any]] = {}
    for assignment in assignments:
        name, _, text = (part.strip() for part in assignment.partition("="))
        if not name or not text:
            raise UsageError(
                f"--set {assignment} is not NAME=VALUE, as in labeled=20 or targad.alpha=0.05,0.1."
            )
        try:
            values = json.loads(f"[{text}]")
        except ValueError:
            values = [_value(word) for word in listed(text)]
        overrides.setdefault(name, []).extend(values)
    return overrides


def _value(word: str) -> Any:
    for parse in (int, float):
        try:
            return parse(word)
        except ValueError:
            continue
    return {"true": True, "false": False, "none": None, "null": None}.get(word.lower(), word)


def _spelt(values: Sequence[Any]) -> str:
    return json.dumps(list(values), separators=(",", ":"), default=str)[1:-1]


def _joined(names: Iterable[str]) -> str:
    return ",".join('"{}"'.format(n.replace('"', '""')) if "," in n else n for n in names)
