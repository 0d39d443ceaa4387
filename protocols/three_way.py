"""Normal, target or non-target: a decision for each row, and how right it is."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from targbench.protocols.metrics import ROLES, Flags, Floats, threshold_counts

Outputs = Mapping[str, NDArray[Any]]

NORMAL, TARGET, NONTARGET = range(3)
_CONFIDENCE = "confidence:"


def decisions(val: Outputs, val_target: Flags, test: Outputs) -> dict[str, NDArray[np.int64]]:
    """Each strategy's roles for the test rows, as places in `ROLES`."""
    decided = {}
    for key in (key for key in test if key.startswith(_CONFIDENCE)):
        on_val, on_test = (np.asarray(part[key], dtype=np.float64) for part in (val, test))
        if np.isnan(on_val).any() or np.isnan(on_test).any():
            continue  # The strategy is undefined here, as ED is with one target class.
        flagged = np.asarray(val["anomalous"], dtype=bool)
        is_target = on_test > best_threshold(on_val[flagged], val_target[flagged])
        decided[key.removeprefix(_CONFIDENCE)] = np.where(
            test["anomalous"], np.where(is_target, TARGET, NONTARGET), NORMAL
        )
    if "role" in test:
        decided["own"] = np.asarray(test["role"])
    return decided


def best_threshold(confidence: Floats, target: Flags) -> float:
    """The threshold that maximises TPR - FPR when rows above it are called targets."""
    if not target.any():
        return np.inf
    levels, hits, misses = threshold_counts(confidence, target)
    # In whole numbers, so that rounding does not choose among equally good thresholds.
    best = int(np.argmax(hits * max(misses[-1], 1) - misses * hits[-1]))
    if best == len(levels) - 1:
        return -np.inf
    upper, lower = float(levels[best]), float(levels[best + 1])
    middle = upper / 2 + lower / 2
    return middle if middle < upper else lower


def report(decided: NDArray[np.int64], roles: NDArray[np.str_]) -> dict[str, dict[str, float]]:
    """Precision, recall and F1 of each role, and their means over the roles that occur."""
    rows, support = {}, []
    for code, role in enumerate(ROLES):
        said, true = decided == code, roles == role
        if said.any() or true.any():
            hits, n_said, n_true = (said & true).sum(), said.sum(), true.sum()
            rows[role] = [
                hits / max(n_said, 1),
                hits / max(n_true, 1),
                2 * hits / (n_said + n_true),
            ]
            support.append(n_true)
    table = np.array(list(rows.values()))
    rows["macro"] = list(table.mean(axis=0))
    rows["weighted"] = list(np.average(table, axis=0, weights=support))
    return {
        name: dict(zip(("precision", "recall", "f1"), map(float, row), strict=True))
        for name, row in rows.items()
    }
