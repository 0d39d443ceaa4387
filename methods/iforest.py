"""Isolation Forest, from PyOD."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pyod.models.iforest import IForest

from targbench.methods import Card, Choice, Integers, register
from targbench.methods.interface.detector import Detector, Scores
from targbench.methods.interface.parameters import Count

CARD = Card(
    title="Isolation Forest",
    citation='Liu, Ting, Zhou, "Isolation-based anomaly detection", ACM TKDD 6(1), 2012',
    summary="Rows that random splits isolate early score high. It cannot tell targets from "
    "non-targets.",
    supervision="none",
    inputs=("table", "images"),
    deviations=("Fitted on the unlabelled rows alone: labelled anomalies would mask their kind.",),
    unverified=(
        "AUPRC on NSL-KDD is about 0.25, against 0.356 in TargAD's Table II. Half of our test "
        "targets are R2L rows, which are hard to isolate (AUROC 0.81; DoS 0.98), and that paper "
        "does not give its mix. Weighting R2L to a quarter gives 0.34, at its AUROC of 0.92. "
        "Leaving out the categorical columns gives 0.30.",
    ),
    space={"trees": Integers(50, 300), "sample_size": Choice(64, 128, 256, 512, 1024, 4096)},
    cost=0.03,
)


@register("iforest", CARD)
class IsolationForest(Detector):
    trees: Count = 100
    sample_size: Count = 256
    random_state: int | None = None

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        rows, labels = self._training_input(X, y)
        unlabeled = rows.reshape(len(rows), -1)[labels == 0]
        self.forest_ = IForest(
            n_estimators=self.trees,
            max_samples=min(self.sample_size, len(unlabeled)),
            random_state=np.random.RandomState(self.random_state),
        ).fit(unlabeled)
        return self

    def decision_function(self, X: ArrayLike) -> Scores:
        """The paper's s(x) in (0, 1], without PyOD's offset."""
        rows = self._scoring_input(X)
        scores: Scores = -self.forest_.detector_.score_samples(rows.reshape(len(rows), -1))
        return scores
