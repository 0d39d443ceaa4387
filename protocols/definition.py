"""A protocol is a TOML file. The built-in ones have the same format as a user's."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from targbench.datasets.dataset import Dataset
from targbench.protocols.errors import ProtocolError, unknown
from targbench.protocols.grid import Grid, Setting, checked_axis, expand
from targbench.protocols.metrics import METRICS
from targbench.protocols.observer import Observation
from targbench.protocols.spec import Rule, SplitSpec, Task
from targbench.protocols.split import check_fit, make_split

COMPARED = ("targad", "plad", "iforest", "deepsad", "devnet", "prenet", "lightgbm", "triage")
"""The methods of every protocol that names none."""

_LEADING = tuple(name for name in METRICS if name not in ("prevalence", "lowest_class_recall"))
_BUILT_IN = Path(__file__).with_name("definitions")
_Text = Annotated[str, Field(min_length=1)]
_Names = Annotated[tuple[_Text, ...], Field(min_length=1)]


class Protocol(BaseModel):
    """An experiment: what to vary, its default methods and data, and how to present it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: _Text
    title: _Text
    description: str = ""
    task: Task = "targets"
    methods: _Names = COMPARED
    datasets: _Names = ("payments",)
    seeds: int = Field(default=5, ge=1, strict=True)
    observe: frozenset[Observation] = frozenset()
    grid: dict[str, tuple[Any, ...]] = {}
    parameters: dict[str, dict[str, Any]] = {}
    """For each method, values that hold in every setting unless an axis replaces them."""
    figure: Literal["lines", "heatmap", "bars", "curves", "weights", "none"] = "none"
    metric: str = "auprc"

    def settings(
        self, dataset: Dataset, rule: Rule = "leakfree", overrides: Grid | None = None
    ) -> list[Setting]:
        """The grid's cells on this dataset. Raises `ProtocolError` if the two do not fit."""
        base = SplitSpec(self.task, rule)
        check_fit(dataset, self.task)
        settings = expand(self.grid, overrides or {}, base, dataset, self.parameters)
        if self.task != "one_class_images":  # There, one small class must not stop the others.
            make_split(dataset, base, seed=0)  # Too few rows for any split: refuse, do not skip.
        elif len(dataset.normal) < 2:
            raise ProtocolError(f"{dataset.name} has one class: add another, to serve as anomalies")
        return settings

    @field_validator("grid", mode="before")
    @classmethod
    def _check_grid(cls, grid: Any) -> Any:
        if not isinstance(grid, Mapping):
            return grid
        return {name: checked_axis(name, values) for name, values in _axes(grid)}

    @field_validator("metric")
    @classmethod
    def _check_metric(cls, metric: str) -> str:
        if metric not in _LEADING:
            raise ProtocolError(unknown("metric", metric, _LEADING))
        return metric


def names() -> list[str]:
    """The built-in protocols."""
    return sorted(path.stem for path in _BUILT_IN.glob("*.toml"))


def load_protocol(name_or_path: str | Path) -> Protocol:
    """A built-in protocol by its name, or a user's from a `.toml` file."""
    path = Path(name_or_path)
    if name_or_path in names():
        path = _BUILT_IN / f"{name_or_path}.toml"
    elif path.suffix.lower() != ".toml":
        raise ProtocolError(f"{unknown('protocol', str(name_or_path), names())}, or a .toml file")
    try:
        keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ProtocolError(f"cannot read the protocol {path}: {error.strerror}") from error
    except ValueError as error:
        raise ProtocolError(f"{path} is not valid TOML in UTF-8: {error}") from error
    try:
        return Protocol.model_validate(
            {"name": path.stem, "title": keys.get("name", path.stem)} | keys
        )
    except ValidationError as error:
        raise ProtocolError(f"{path}: {_explain(error.errors()[0])}") from error


def _axes(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    """TOML reads `targad.alpha = ...` as a table within a table. A lone value is a list of one."""
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _axes(value, f"{prefix}{key}.")
        else:
            yield prefix + key, list(value) if isinstance(value, list | tuple) else [value]


def _explain(problem: Mapping[str, Any]) -> str:
    key = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        return unknown("key", key, Protocol.model_fields)
    if problem["type"] == "value_error":
        return f"{key}: {problem['ctx']['error']}"
    # pydantic names Python's types, and the user wrote TOML.
    wording = {
        "tuple_type": "should be a list",
        "frozen_set_type": "should be a list",
        "dict_type": "should be a table",
        "too_short": "should have at least one entry",
    }
    text = wording.get(problem["type"], problem["msg"].removeprefix("Input "))
    return f"{key}: {text}, not {problem['input']!r}"
