"""`bench score`: fit one method on all of a labelled table, and rank the rows of a new one."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from targbench import datasets
from targbench.datasets import Dataset
from targbench.errors import UsageError
from targbench.experiment import require_device
from targbench.measure import seed_globals
from targbench.methods import Method, checked_scores, get, load_plugin
from targbench.protocols import Encoder, deployment_split, encode
from targbench.worker import use_one_thread


class MethodFailed(Exception):
    """Its cause is what the method raised."""


def configured(
    name: str, plugins: Sequence[Path], overrides: Mapping[str, Sequence[Any]], device: str
) -> tuple[Method, dict[str, Any]]:
    """The method, and its checked parameters."""
    require_device(device, here=True)
    for path in plugins:
        load_plugin(path)
    method = get(name)
    for axis, values in overrides.items():
        if axis.rpartition(".")[0] != name or len(values) != 1:
            raise UsageError(f"--set {axis}: here, give {name}.PARAMETER and one value.")
    given = {axis.rpartition(".")[2]: value for axis, [value] in overrides.items()}
    return method, method.resolve(given, device)


def ranked(
    new: Path, dataset: Dataset, method: Method, parameters: Mapping[str, Any], seed: int
) -> pd.DataFrame:
    """The new table's own cells, most like a target first, behind a rank and a score."""
    if not isinstance(dataset.features, pd.DataFrame):
        raise UsageError("bench score takes tables, not images.")
    if reason := method.unsuitable("table", labels=True):
        raise UsageError(f"{reason}. Choose another --method.")
    original, features = datasets.read_new(new, dataset)
    arrays = encode(dataset, deployment_split(dataset, seed))
    rows = Encoder.fit(dataset.features).transform(features)
    use_one_thread()
    try:
        seed_globals(seed)
        estimator = method.create(parameters, seed)
        estimator.fit(arrays.X_train, arrays.y_train)
        scores = checked_scores(estimator, rows)
    except (Exception, SystemExit) as error:
        raise MethodFailed(method.name) from error
    order = np.argsort(-scores, kind="stable")
    alerts = original.iloc[order].reset_index(drop=True)
    for name, values in (("score", scores[order]), ("rank", np.arange(len(order)) + 1)):
        while name in alerts.columns:  # The user's column keeps its name.
            name = f"bench_{name}"
        alerts.insert(0, name, values)
    return alerts
