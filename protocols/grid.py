"""A grid of axes becomes the settings that it has on one dataset."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from targbench.datasets.catalog import CATALOG
from targbench.datasets.dataset import Dataset
from targbench.protocols.errors import ProtocolError, unknown
from targbench.protocols.spec import AXES, AXES_OF, SplitSpec

MAX_SETTINGS = 200_000

Grid = Mapping[str, Sequence[Any]]
"""Axes are named `labeled`, for a split's field, or `targad.alpha`, for a method's parameter."""


@dataclass(frozen=True)
class Setting:
    """One cell of a grid."""

    label: str
    split: SplitSpec
    parameters: Mapping[str, Mapping[str, Any]]


def checked_axis(name: str, values: Sequence[Any], known: Iterable[str] = ()) -> tuple[Any, ...]:
    """The distinct values of an axis. A method's parameters are for that method to check."""
    method, _, parameter = name.rpartition(".")
    if name not in AXES and not (method and parameter):
        raise ProtocolError(
            f"{unknown('setting', name, dict.fromkeys([*AXES, *known]))}, "
            "or METHOD.PARAMETER for a method's parameter"
        )
    if not values:
        raise ProtocolError(f"{name} has no values: give it at least one")
    distinct: dict[str, Any] = {}
    for value in values:
        if name in AXES:
            SplitSpec(**{name: value})
        distinct.setdefault(_text(value), value)
    return tuple(distinct.values())


def expand(
    grid: Grid,
    overrides: Grid,
    base: SplitSpec,
    dataset: Dataset,
    fixed: Mapping[str, Mapping[str, Any]],
) -> list[Setting]:
    """Every combination, the last axis varying fastest. An override replaces or adds an axis."""
    own = AXES_OF[base.task]
    if foreign := [name for name in (*grid, *overrides) if name in AXES and name not in own]:
        raise ProtocolError(
            f"{foreign[0]} is no setting of the task {base.task}: "
            f"use {', '.join(own)}{' or ' * bool(own)}METHOD.PARAMETER"
        )
    if base.task == "one_class_images":
        grid = {"normal_class": _trainable_classes(dataset), **grid}
    axes = {
        name: _fitted(
            name,
            checked_axis(name, overrides.get(name, grid.get(name, ())), grid),
            dataset,
            shorten=name not in overrides,
        )
        for name in dict.fromkeys([*grid, *sorted(overrides)])
    }
    if (size := math.prod(map(len, axes.values()))) > MAX_SETTINGS:
        raise ProtocolError(
            f"the grid has {size:,} settings, and the limit is {MAX_SETTINGS:,}: "
            "give its axes fewer values"
        )
    titles = _titles(grid)
    settings = []
    for values in itertools.product(*axes.values()):
        cell = dict(zip(axes, values, strict=True))
        label = ";".join(f"{titles.get(name, name)}={_text(v)}" for name, v in cell.items())
        split = replace(base, **{name: cell.pop(name) for name in AXES if name in cell})
        parameters = {method: dict(given) for method, given in fixed.items()}
        for name, value in cell.items():
            method, _, parameter = name.rpartition(".")
            parameters.setdefault(method, {})[parameter] = value
        settings.append(Setting(label, split.resolved(dataset), parameters))
    return settings


def _trainable_classes(dataset: Dataset) -> list[int] | list[str]:
    """The built-in sets' classes go by their published numbers, and a folder's by their names."""
    official = dataset.official_test
    present = set((dataset.classes if official is None else dataset.classes[~official]).unique())
    names = [name for name in dataset.normal if name in present]
    numbered = dataset.name in CATALOG and not any(map(str.isdigit, dataset.normal))
    return [dataset.normal.index(name) for name in names] if numbered else names


def _fitted(name: str, values: tuple[Any, ...], dataset: Dataset, shorten: bool) -> tuple[Any, ...]:
    """`novel` and `m` count classes. A protocol's sweep stops while one non-target is left."""
    if name == "novel":
        most, things = len(dataset.withholding), "non-target types"
    elif name == "m":
        most, things = len(dataset.targets + dataset.nontargets), "anomaly classes"
    else:
        return values
    if shorten and len(values) > 1:
        kept = tuple(value for value in values if value <= min(most, max(most - 1, 1)))
        if len(kept) > 1:
            return kept
        raise ProtocolError(
            f"varying {name} needs more {things} than the {most} of {dataset.name}: "
            "use a dataset with more, or another protocol"
        )
    if beyond := [value for value in values if value is not None and value > most]:
        raise ProtocolError(
            f"{name}={_text(beyond[0])} needs more {things} than the {most} of {dataset.name}: "
            f"use at most {most}"
        )
    return values


def _titles(grid: Grid) -> dict[str, str]:
    """A protocol's own axes drop the method's name in labels, where that leaves no doubt."""
    short = {name: name.rpartition(".")[2] for name in grid}
    uses = Counter([*short.values(), *AXES])
    return {name: title for name, title in short.items() if uses[title] == 1}


def _text(value: Any) -> str:
    """One spelling for each value: 1.0 reads as 1."""
    if isinstance(value, float | np.floating):
        return repr(float(value) + 0.0).removesuffix(".0")
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_text, value))}]"
    return str(value).lower() if isinstance(value, bool | None) else str(value)
