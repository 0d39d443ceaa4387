"""Gradient-boosted trees on the labelled targets against the unlabelled rows."""

from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from targbench.methods import Card, Choice, Integers, LogUniform, Uniform, register
from targbench.methods.interface.detector import Detector, Scores, require_labels
from targbench.methods.interface.parameters import Count, NonNegative, Positive, Share
from targbench.methods.trees.boosting import Booster

CARD = Card(
    title="LightGBM, labelled against unlabelled",
    citation='Ke et al., "LightGBM: a highly efficient gradient boosting decision tree", '
    "NeurIPS 2017",
    summary="The classifier that a practitioner tries first: labelled targets are one class and "
    "all unlabelled rows the other.",
    supervision="anomalies",
    deviations=(
        "The trees are smaller, more random and more regularised than LightGBM's defaults, which "
        "memorise the targets hidden among the unlabelled rows and overshoot on so rare a class.",
    ),
    space={
        "trees": Integers(50, 500),
        "leaves": Integers(4, 64),
        "lr": LogUniform(0.01, 0.3),
        "l2": LogUniform(0.1, 100),
        "feature_share": Uniform(0.1, 0.9),
        "random_splits": Choice(True, False),
    },
    cost=0.05,
)


@register("lightgbm", CARD)
class LightGBM(Detector):
    trees: Count = 200
    leaves: Annotated[int, Field(ge=2)] = 8
    lr: Positive = 0.05
    l2: NonNegative = 1.0
    feature_share: Share = 0.5
    random_splits: bool = True
    random_state: int | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = self._training_input(X, y)
        require_labels(labels)
        settings = {
            "num_iterations": self.trees,
            "num_leaves": self.leaves,
            "learning_rate": self.lr,
            "lambda_l2": self.l2,
            "feature_fraction": self.feature_share,
            "extra_trees": self.random_splits,
            "min_data_in_leaf": 5,
        }
        rng = np.random.default_rng(self.random_state)
        self.booster_ = Booster.fit(rows, labels > 0, None, rng, settings)
        return self

    def decision_function(self, X: ArrayLike) -> Scores:
        """The log-odds of being labelled."""
        rows = self._scoring_input(X)
        return self.booster_.log_odds(rows)
