"""Each check returns nothing, or raises with what it found."""

import random
import sys
import traceback
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_info

from targbench.methods.contract.samples import Sample, sample
from targbench.methods.interface.errors import MethodError
from targbench.methods.interface.method import Method, checked_scores


@dataclass(frozen=True)
class Outcome:
    name: str
    passed: bool
    detail: str = ""


def check(method: Method, parameters: Mapping[str, Any] | None = None) -> list[Outcome]:
    """If the first fit fails, its outcome is the only one."""
    trial = _Trial(method, method.resolve(parameters or {}, "cpu"))
    checks = {
        "fits, and gives one finite score a row": trial.fit_and_score,
        "leaves its input unchanged": trial.input_unchanged,
        "scores are graded, not constant or hard labels": trial.graded,
        "targets score higher than normal rows": trial.direction,
        "a row's score does not depend on its batch": trial.batch_free,
        "scores one row": trial.one_row,
        "one seed gives one result": trial.repeatable,
        "leaves random states, threads and warning filters alone": trial.no_side_effects,
        "works on 60 rows with one labelled anomaly": trial.small,
        "works with a constant column": trial.constant_column,
        "works on three distinct rows": trial.few_distinct,
    }
    outcomes = []
    for name, function in checks.items():
        outcomes.append(_outcome(name, function))
        if not outcomes[0].passed:
            break
    return outcomes


def _outcome(name: str, function: Callable[[], None]) -> Outcome:
    try:
        function()
    except MethodError as error:
        return Outcome(name, False, str(error))
    except (Exception, SystemExit):
        return Outcome(name, False, traceback.format_exc())
    return Outcome(name, True)


def _require(condition: object, finding: str) -> None:
    if not condition:
        raise MethodError(finding)


class _Trial:
    def __init__(self, method: Method, resolved: Mapping[str, Any]) -> None:
        self.method, self.resolved, self.inputs = method, resolved, method.card.inputs[0]
        self.data = sample(self.inputs)

    def _fit(self, data: Sample) -> tuple[Any, NDArray[np.float64]]:
        estimator = self.method.create(self.resolved, seed=0)
        self.given = data.X.copy(), data.y.copy(), data.X_test.copy()
        estimator.fit(*self.given[:2])
        return estimator, checked_scores(estimator, self.given[2])

    def _agrees(self, rows: NDArray[np.intp]) -> bool:
        again = checked_scores(self.estimator, self.data.X_test[rows])
        return np.allclose(again, self.scores[rows], rtol=1e-4, atol=1e-3 * self.scores.std())

    def fit_and_score(self) -> None:
        self.estimator, self.scores = self._fit(self.data)

    def input_unchanged(self) -> None:
        originals = self.data.X, self.data.y, self.data.X_test
        same = [np.array_equal(self.given[i], originals[i]) for i in range(3)]
        _require(all(same), "It wrote into X or y.")

    def graded(self) -> None:
        distinct = len(np.unique(self.scores))
        _require(distinct > 1, "All rows got the same score.")
        _require(distinct > 2, "Only two values came back: return scores, not labels.")

    def direction(self) -> None:
        auroc = roc_auc_score(self.data.is_target, self.scores)
        _require(auroc >= 0.5, f"AUROC is {auroc:.2f} on an easy problem: is the sign inverted?")

    def batch_free(self) -> None:
        subsets = np.flatnonzero(self.data.is_target), np.arange(len(self.scores))[::-3]
        _require(all(map(self._agrees, subsets)), "Scores changed with the rows beside them.")

    def one_row(self) -> None:
        _require(self._agrees(np.array([0])), "A row scored alone got another score.")

    def repeatable(self) -> None:
        advice = "Two fits differ: take a random_state parameter, and draw from it alone."
        _require(np.array_equal(self._fit(self.data)[1], self.scores), advice)

    def no_side_effects(self) -> None:
        # Not around the first fit, in which libraries may set themselves up.
        before = _global_state()
        self._fit(sample(self.inputs, unlabeled=56, labeled=4))
        changed = [name for name, value in _global_state().items() if value != before.get(name)]
        _require(not changed, f"It changed {', '.join(changed)}.")

    def small(self) -> None:
        self._fit(sample(self.inputs, unlabeled=59, labeled=1))

    def constant_column(self) -> None:
        data = sample(self.inputs, unlabeled=56, labeled=4)
        data.X[..., 0] = 0
        self._fit(data)

    def few_distinct(self) -> None:
        data = sample(self.inputs, unlabeled=56, labeled=4)
        self._fit(replace(data, X=data.X[np.where(data.y > 0, -1, np.arange(60) % 2)]))


def _global_state() -> dict[str, object]:
    state: dict[str, object] = {
        "Python's random state": random.getstate(),
        "NumPy's random state": repr(np.random.get_state()),
        "the thread counts": {pool["num_threads"] for pool in threadpool_info()},
        "the warning filters": list(warnings.filters),
    }
    if torch := sys.modules.get("torch"):
        state["torch's random state"] = torch.get_rng_state().tolist()
        state["torch's thread count"] = torch.get_num_threads()
    return state
