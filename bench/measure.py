"""Fit, score and evaluate. The method sees copies of the rows, and of the training labels alone."""

import json
import random
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from targbench.failures import explain
from targbench.methods import Method, checked_scores
from targbench.protocols import Arrays, Observer, evaluate
from targbench.protocols.metrics import ROLES
from targbench.record import Record
from targbench.task import Fit, Task
from targbench.versions import hardware, libraries

_ROLES = np.array(sorted(ROLES))
_FROM_SUMMARY = ("overlap", "n_train", "n_labeled", "n_test", "contamination")


@dataclass(frozen=True)
class Prepared:
    arrays: Arrays
    summary: Mapping[str, Any]


def measure(task: Task, method: Method, prepared: Prepared) -> list[Record]:
    arrays = prepared.arrays
    seed_globals(task.seed)
    estimators = [method.create(fit.parameters, task.seed) for fit in task.fits]
    observer = Observer(task.observe, arrays)
    X, y = arrays.X_train.copy(), arrays.y_train.copy()
    if len(estimators) > 1:
        seconds = method.estimator.fit_together(estimators, X, y)
    else:
        started = time.perf_counter()
        estimators[0].fit(X, y, **observer.fit_arguments(estimators[0]))
        seconds = [time.perf_counter() - started - observer.seconds]
    records = []
    for fit, estimator, fit_seconds in zip(task.fits, estimators, seconds, strict=True):
        if not fit.wanted:
            continue
        try:
            records.append(_scored(task, fit, estimator, float(fit_seconds), observer, prepared))
        except Exception as error:  # One cell that diverged does not fail the rest of its group.
            reason, traceback = explain(error)
            records.append(task.record(fit, "failed", reason=reason, traceback=traceback))
    return records


def seed_globals(seed: int) -> None:
    """Makes a method that takes no `random_state` repeatable, on whichever worker it runs."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _scored(
    task: Task, fit: Fit, estimator: Any, fit_seconds: float, observer: Observer, prepared: Prepared
) -> Record:
    arrays = prepared.arrays
    seed_globals(task.seed)
    columns = {"fit_seconds": fit_seconds} | _provenance(task, fit, prepared)
    val = checked_scores(estimator, arrays.X_val.copy()) if len(arrays.X_val) else np.empty(0)
    if "target" in arrays.role_val:
        columns["val_auprc"] = evaluate(val, arrays.role_val, arrays.class_val)["auprc"]
    if task.trial:
        return task.record(fit, "ok", columns=columns)
    X_test, started = arrays.X_test.copy(), time.perf_counter()
    test = checked_scores(estimator, X_test)
    columns["score_seconds"] = time.perf_counter() - started
    columns |= evaluate(test, arrays.role_test, arrays.class_test)
    details = observer.details(estimator, test)
    return task.record(fit, "ok", columns=columns, details=details, arrays=_kept(arrays, val, test))


def _provenance(task: Task, fit: Fit, prepared: Prepared) -> dict[str, Any]:
    device = str(fit.parameters.get("device", "cpu"))
    columns = {name: prepared.summary[name] for name in _FROM_SUMMARY}
    if task.tuned_trials:
        columns["tuned_trials"] = task.tuned_trials
        columns["tuning_labels"] = len(prepared.arrays.role_val)
    return columns | {
        "paired": prepared.summary.get("paired", True),
        "precision": str(fit.parameters.get("precision", "")),
        "device": device,
        "parameters": json.dumps(fit.parameters, sort_keys=True),
        "hardware": hardware(device),
        "libraries": libraries(),
    }


def _kept(
    arrays: Arrays, val: NDArray[np.float64], test: NDArray[np.float64]
) -> dict[str, NDArray[Any]]:
    """All that a new metric would need, with roles and classes as positions in lists of names."""
    classes = np.unique(np.concatenate([arrays.class_val, arrays.class_test]))
    kept: dict[str, NDArray[Any]] = {"roles": _ROLES, "classes": classes}
    for part, scores in (("val", val), ("test", test)):
        roles, names, rows = (getattr(arrays, f"{x}_{part}") for x in ("role", "class", "rows"))
        kept[f"scores_{part}"] = scores
        kept[f"rows_{part}"] = rows
        kept[f"role_{part}"] = np.searchsorted(_ROLES, roles).astype(np.int8)
        kept[f"class_{part}"] = np.searchsorted(classes, names).astype(np.int32)
    return kept
