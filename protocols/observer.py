"""Joins what a method shows through its hooks to the true labels, which it never gets."""

import inspect
import math
import time
from collections.abc import Mapping
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from targbench.protocols import three_way
from targbench.protocols.arrays import Arrays
from targbench.protocols.embedding import projected
from targbench.protocols.metrics import (
    ROLES,
    Floats,
    average_precision,
    class_recall,
    evaluate,
    lenient_f1,
    pr_curve,
)

Observation = Literal["convergence", "candidate_weights", "three_way", "oracle", "embedding"]

DENSITY_BINS = 20
_EACH_EPOCH = frozenset({"convergence", "candidate_weights"})


def missing_hook(wanted: frozenset[str], estimator_class: Any) -> str | None:
    """Why a method cannot be observed as wanted, if it cannot.

    `oracle` and `embedding` take what a method offers, and exclude none.
    """
    if wanted & _EACH_EPOCH and not _reports_epochs(estimator_class):
        return "it does not report its epochs: its fit takes no on_epoch"
    if "three_way" in wanted and not hasattr(estimator_class, "row_outputs"):
        return "it makes no three-way decision: it has no row_outputs"
    return None


def _reports_epochs(estimator: Any) -> bool:
    return "on_epoch" in inspect.signature(estimator.fit).parameters


class Observer:
    """Watches one fit. The method gets copies of the rows, and nothing back from the callback."""

    def __init__(self, wanted: frozenset[str], arrays: Arrays) -> None:
        self.seconds = 0.0
        """Time spent inside the callback, which is no part of the fit."""
        self._wanted = wanted
        self._arrays = arrays
        self._target = arrays.role_test == "target"
        self._convergence: dict[str, list[float | None]] = {"epoch": [], "loss": [], "auprc": []}
        self._weights: dict[str, Any] = {"epoch": [], "mean": {role: [] for role in ROLES}}
        self._peeks: list[dict[str, float]] = []

    def fit_arguments(self, estimator: Any) -> dict[str, Any]:
        """The keyword arguments to add to `estimator.fit`."""
        if self._wanted & _EACH_EPOCH or ("oracle" in self._wanted and _reports_epochs(estimator)):
            return {"on_epoch": partial(self._on_epoch, estimator)}
        return {}

    def details(self, estimator: Any, test_scores: ArrayLike) -> dict[str, Any]:
        """All that was observed, as plain JSON values. What the method did not show is absent."""
        scores = np.asarray(test_scores, dtype=np.float64)
        details: dict[str, Any] = {
            "pr_curve": pr_curve(scores, self._target),
            "class_recall": class_recall(scores, self._target, self._arrays.class_test),
        }
        if self._convergence["epoch"]:
            details["convergence"] = self._convergence
        if self._weights["epoch"]:
            details["candidate_weights"] = self._weights
        if "three_way" in self._wanted:
            details["three_way"] = self._three_way(estimator)
        if "oracle" in self._wanted:
            last = self._peek(scores)
            best = {name: max(peek[name] for peek in [last, *self._peeks]) for name in last}
            details["oracle"] = {"last": last, "best": best}
        if "embedding" in self._wanted and hasattr(estimator, "embeddings"):
            details["embedding"] = projected(estimator.embeddings, self._arrays)
        return details

    def _on_epoch(self, estimator: Any, epoch: int, values: Mapping[str, Any]) -> None:
        start = time.perf_counter()
        scores = self._test_scores(estimator) if self._wanted & {"convergence", "oracle"} else None
        if "convergence" in self._wanted:
            self._note_progress(scores, int(epoch), float(values["loss"]))
        if "oracle" in self._wanted and scores is not None:
            self._peeks.append(self._peek(scores))
        if "candidate_weights" in self._wanted and "candidate_weight" in values:
            self._note_weights(int(epoch), np.asarray(values["candidate_weight"], np.float64))
        self.seconds += time.perf_counter() - start

    def _test_scores(self, estimator: Any) -> Floats | None:
        scores = np.asarray(estimator.decision_function(self._arrays.X_test.copy()), np.float64)
        return scores if scores.shape == self._target.shape and np.isfinite(scores).all() else None

    def _peek(self, scores: Floats) -> dict[str, float]:
        figures = evaluate(scores, self._arrays.role_test, self._arrays.class_test)
        usual = {name: figures[name] for name in ("precision_at_k", "auroc")}
        return usual | {"lenient_f1": lenient_f1(scores, self._target)}

    def _note_progress(self, scores: Floats | None, epoch: int, loss: float) -> None:
        self._convergence["epoch"].append(epoch)
        self._convergence["loss"].append(loss if math.isfinite(loss) else None)
        self._convergence["auprc"].append(
            None if scores is None else average_precision(scores, self._target)
        )

    def _note_weights(self, epoch: int, weights: Floats) -> None:
        candidate = np.isfinite(weights)
        weights, roles = weights[candidate], self._arrays.role_train[candidate]
        self._weights["epoch"].append(epoch)
        self._weights["density"] = {}
        for role in ROLES:
            own = weights[roles == role]
            counts = np.histogram(own, DENSITY_BINS, range=(0, 1))[0]
            self._weights["mean"][role].append(float(own.mean()) if len(own) else None)
            self._weights["density"][role] = (counts * DENSITY_BINS / max(len(own), 1)).tolist()

    def _three_way(self, estimator: Any) -> dict[str, Any]:
        arrays = self._arrays
        val, test = (estimator.row_outputs(X.copy()) for X in (arrays.X_val, arrays.X_test))
        decided = three_way.decisions(val, arrays.role_val == "target", test)
        return {name: three_way.report(roles, arrays.role_test) for name, roles in decided.items()}
