"""Triage: find the targets hidden among the unlabelled rows, set them aside, and learn again.

U is the unlabelled set and L the labelled targets. docs/triage.md has the reasons and an ablation.
"""

from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field
from scipy.special import log_expit
from sklearn.ensemble import IsolationForest

from targbench.methods import Card, Integers, LogUniform, Uniform, register
from targbench.methods.interface.detector import Detector, Labels, Rows, Scores, require_labels
from targbench.methods.interface.parameters import Count, NonNegative, Positive, Share
from targbench.methods.trees.boosting import Booster
from targbench.methods.trees.forest import Forest

CARD = Card(
    title="Triage",
    citation="This project's own method: see docs/triage.md",
    summary="A forest finds the targets hidden among the unlabelled rows, and boosted trees learn "
    "without them. It also calls each row normal, target or non-target, with no validation set.",
    supervision="classes",
    space={
        "clear": LogUniform(0.2, 1.5),
        "forest_weight": LogUniform(0.05, 3),
        "screen_weight": Uniform(0, 1),
        "leaf_rows": Integers(2, 30),
        "leaves": Integers(4, 48),
        "l2": LogUniform(0.1, 30),
    },
    cost=0.2,
)
SCREEN = {
    "num_iterations": 150,
    "learning_rate": 0.15,
    "num_leaves": 12,
    "lambda_l2": 30,
    "min_data_in_leaf": 5,
    "feature_fraction": 0.5,
    "extra_trees": True,
}
FINAL = {"learning_rate": 0.1, "min_data_in_leaf": 2, "feature_fraction": 0.3, "extra_trees": True}

NORMAL, TARGET, NONTARGET = range(3)
SURE, POSSIBLE = np.log([0.25, 0.01])  # The boosters' probabilities of a target and a look-alike.
ALIKE = 0.5  # A look-alike is also at least half as common in L as in U.
GLARING = 0.57  # The isolation score above which a row is an outlier, however many there are.
REFERENCE = 4000  # Rows of U that set the limit for outliers.

Flags = NDArray[np.bool_]


def label_weights(y: Labels, mass: int) -> Scores:
    """Row weights under which each target class weighs at least as much as `mass` rows."""
    return np.where(y > 0, np.maximum(mass / np.bincount(y)[y], 1), 1)


def suspicion(votes: Scores, y: Labels, chance: Scores, purity: float) -> Scores:
    """Each row's out-of-bag vote for a class, as a share of that class's median labelled row's.

    That share says "hidden target" only if the class has its region to itself. One that is confused
    with other targets is taken to be confused with non-targets too, and raises no suspicion. Nor
    does a vote within `chance`, the class's share of the training weight.
    """
    shares = np.zeros(len(y))
    for label in range(1, votes.shape[1]):
        vote, own = votes[:, label], y == label
        typical = np.median(vote[own])
        exclusive = np.median(vote[own] / votes[own, 1:].sum(1).clip(1e-12))
        if typical > chance[label] and exclusive >= purity:
            shares = np.maximum(shares, np.where(vote > chance[label], vote / typical, 0))
    return shares


@register("triage", CARD)
class Triage(Detector):
    label_mass: Count = 100
    background: Count = 1500
    trees: Count = 200
    leaf_rows: Count = 8
    clear: Positive | None = 0.5
    purity: Annotated[float, Field(ge=0, lt=1)] = 0.9
    leaves: Annotated[int, Field(ge=2)] = 24
    l2: NonNegative = 1.0
    forest_weight: NonNegative = 0.35
    screen_weight: NonNegative = 0.15
    anomaly_share: Share = 0.05
    random_state: int | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = self._training_input(X, y)
        require_labels(labels)
        labels = np.unique(labels, return_inverse=True)[1]
        rng = np.random.default_rng(self.random_state)
        weights = label_weights(labels, self.label_mass)
        chance = np.bincount(labels, weights) / weights.sum()
        reference = rows[rng.permutation(np.flatnonzero(labels == 0))[:REFERENCE]]

        kept = self._screen(rows, labels, weights, rng)
        rows, labels, weights = rows[kept], labels[kept], weights[kept]
        # Fewer labels need larger leaves, lest each label get a leaf of its own.
        leaf = min(round(self.leaf_rows * weights[labels > 0].mean() ** 0.5), 1 + len(rows) // 20)
        self.forest_ = Forest.fit(rows, labels, weights, rng, self.trees, leaf)
        suspect = suspicion(self.forest_.held_out, labels, chance, self.purity) * (labels == 0)

        limit = np.inf if self.clear is None else self.clear
        own = {"num_iterations": self.trees, "num_leaves": self.leaves, "lambda_l2": self.l2}
        self.boosters_ = [
            Booster.fit(rows[clean], labels[clean] > 0, weights[clean], rng, FINAL | own)
            for clean in (suspect < limit, suspect < limit / 2)
        ]

        # A limit on the score, so that a target never ranks below a row that is not one.
        targets = max((self._log_probability(rows) > SURE).sum(), (labels > 0).sum())
        self.threshold_ = float(np.sort(self.decision_function(rows))[-targets])
        self._fit_outliers(reference, rng)
        return self

    def _screen(self, rows: Rows, y: Labels, weights: Scores, rng: np.random.Generator) -> Flags:
        """Which rows to keep: L, the rows of U that resemble it, and a sample of the others."""
        self.screen_ = Booster.fit(rows, y > 0, weights, rng, SCREEN)
        self.prior_odds_ = weights[y > 0].sum() / (y == 0).sum()
        keep = np.maximum(self._likeness(rows), self.background / len(rows))
        kept: Flags = (y > 0) | (rng.random(len(rows)) < keep)
        kept[np.argmin(y)] = True  # However few are drawn, U must not be empty.
        return kept

    def _fit_outliers(self, reference: Rows, rng: np.random.Generator) -> None:
        """Outliers make up what the targets and their look-alikes leave of `anomaly_share`."""
        self.isolation_ = IsolationForest(random_state=int(rng.integers(2**31))).fit(reference)
        self.outlier_limit_ = GLARING
        flagged = self.predict(reference) != NORMAL
        room = int(self.anomaly_share * len(reference)) - flagged.sum()
        if room > 0:
            rest = -np.sort(self.isolation_.score_samples(reference[~flagged]))
            self.outlier_limit_ = min(float(rest[room]), GLARING)

    def _likeness(self, rows: Rows) -> Scores:
        """The screen's estimate of a row's density in L over its density in U."""
        ratio: Scores = np.exp(self.screen_.log_odds(rows)) / self.prior_odds_
        return ratio

    def _log_probability(self, rows: Rows) -> Scores:
        """It levels off at 0, so that the other two models order the rows that it is sure of."""
        log_odds: Scores = np.stack([booster.log_odds(rows) for booster in self.boosters_]).mean(0)
        return log_expit(log_odds)

    def decision_function(self, X: ArrayLike) -> Scores:
        """The logarithm of a weighted product of the three models' probabilities."""
        rows = self._scoring_input(X)
        forest = np.log(self.forest_.votes(rows)[:, 1:].max(1) + 1e-3)
        screen = log_expit(self.screen_.log_odds(rows))
        doubt = self.forest_weight * forest + self.screen_weight * screen
        scores: Scores = self._log_probability(rows) + doubt
        return scores

    def predict(self, X: ArrayLike) -> Labels:
        """0 for a normal row, 1 for a target and 2 for a non-target anomaly."""
        rows = self._scoring_input(X)
        target = self.decision_function(rows) >= self.threshold_
        outlier = -self.isolation_.score_samples(rows) > self.outlier_limit_
        alike = (self._likeness(rows) > ALIKE) & (self._log_probability(rows) > POSSIBLE)
        return np.select([target, alike | outlier], [TARGET, NONTARGET], NORMAL)

    def row_outputs(self, X: ArrayLike) -> dict[str, NDArray[Any]]:
        return {"role": self.predict(X)}
