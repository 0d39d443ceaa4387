"""The Python interface: `targbench.run` and `targbench.load`."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from targbench.experiment import Columns, Execution, Experiment, NamedTable, Source
from targbench.history import load_folders
from targbench.reports import Results
from targbench.spelling import Names, listed

Paths = str | Path | Iterable[str | Path]


def run(
    protocol: str | Path,
    dataset: "Source | Sequence[Source] | Mapping[str, str | Path | pd.DataFrame]" = (),
    *,
    methods: Names = None,
    seeds: int | None = None,
    set: Mapping[str, Any] | None = None,
    split: str = "leakfree",
    plugin: Paths = (),
    tune: int = 0,
    device: str = "auto",
    label: str | None = None,
    normal: Names = None,
    target: Names = None,
    drop: Names = None,
    keep: Names = None,
    time: str | None = None,
    group: str | None = None,
    out: str | Path = "results",
    jobs: int | None = None,
    address: str | None = None,
    timeout: float | None = None,
) -> pd.DataFrame:
    """Do what `bench run` does, and return this call's runs with the columns of runs.csv.

    The arguments are the command's options. `dataset` may also be a DataFrame, or a mapping of
    names to tables. `set` maps a name to a value or a list of values. Bad input raises a
    ValueError; a run that fails raises nothing and has its `status` and `reason`.
    """
    from targbench.runner import run_experiments

    if isinstance(dataset, Mapping):
        dataset = [NamedTable(name, table) for name, table in dataset.items()]
    experiment = Experiment(
        protocol=protocol,
        datasets=_several(dataset),
        columns=Columns(
            label, listed(normal), listed(target), listed(drop), listed(keep), time, group
        ),
        methods=listed(methods),
        seeds=seeds,
        overrides={name: _plain(_several(values)) for name, values in (set or {}).items()},
        split=split,
        plugins=_several(plugin),
        device=device,
        tune=tune,
    )
    return run_experiments([experiment], Path(out), Execution(jobs, address, timeout)).runs


def load(folders: Paths = "results") -> Results:
    """The runs of results folders, for `render`, `tables` and `figures` of `targbench.reports`."""
    return load_folders([Path(folder) for folder in _several(folders)])


def _several(value: Any) -> tuple[Any, ...]:
    single = isinstance(value, str | pd.DataFrame) or not isinstance(value, Iterable)
    return (value,) if single else tuple(value)


def _plain(values: Iterable[Any]) -> list[Any]:
    return [value.item() if isinstance(value, np.generic) else value for value in values]
