"""Logistic regression on the labelled targets against the unlabelled rows."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from targbench.methods import Card, Choice, LogUniform, register
from targbench.methods.interface.detector import Detector, Scores, require_labels
from targbench.methods.interface.parameters import Positive

CARD = Card(
    title="Logistic regression, labelled against unlabelled",
    citation='Pedregosa et al., "Scikit-learn: machine learning in Python", JMLR 12, 2011',
    summary="A linear classifier on standardised features, with an L2 penalty: labelled targets "
    "are one class and all unlabelled rows the other.",
    supervision="anomalies",
    space={"C": LogUniform(1e-4, 100), "balanced": Choice(True, False)},
    cost=0.03,
)


@register("logistic", CARD)
class Logistic(Detector):
    C: Positive = 1.0
    balanced: bool = False

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = self._training_input(X, y)
        require_labels(labels)
        classifier = LogisticRegression(
            C=self.C, class_weight="balanced" if self.balanced else None, max_iter=2000
        )
        self.model_ = make_pipeline(StandardScaler(), classifier).fit(rows, labels > 0)
        return self

    def decision_function(self, X: ArrayLike) -> Scores:
        """The log-odds of being labelled."""
        rows = self._scoring_input(X).astype(np.float64)
        scores: Scores = self.model_.decision_function(rows)
        return scores
