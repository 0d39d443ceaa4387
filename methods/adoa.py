"""ADOA: sift the unlabelled rows by isolation and similarity, then fit a weighted classifier."""

from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field
from scipy.special import logsumexp
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import calinski_harabasz_score, pairwise_distances_argmin_min

from targbench.methods import Card, LogUniform, Uniform, register
from targbench.methods.interface.detector import Detector, Rows, Scores, require_labels
from targbench.methods.interface.parameters import Count, Positive

CARD = Card(
    title="ADOA",
    citation='Zhang, Li, Zhou, Li, Zhou, "Anomaly detection with partially observed anomalies", '
    "WWW 2018 Companion",
    summary="Unlabelled rows that are isolated and near a cluster of labelled anomalies join it, "
    "the opposite ones count as normal, and a weighted classifier learns both.",
    supervision="anomalies",
    deviations=(
        "The classifier is logistic regression, which the paper uses on its large set; on its "
        "small ones it uses an SVM.",
        "The paper gives classes only. The score is the log odds of any anomaly class.",
    ),
    unverified=(
        "No authors' code was found, and the paper gives no settings. Ours: theta = 0.5; beta is "
        "the median total score of the unlabelled rows; 2 to 7 clusters by the Calinski-Harabasz "
        "index; C = 1.",
        "On the KDD sets its AUPRC is three times that in TargAD's Table II, whose implementation "
        "and settings are unknown.",
    ),
    space={"theta": Uniform(0.1, 0.9), "C": LogUniform(0.01, 100)},
    cost=0.05,
)


def anomaly_centers(anomalies: Rows, random: np.random.RandomState) -> Rows:
    most = min(7, len(np.unique(anomalies, axis=0)) - 1)
    fits = [KMeans(k, n_init=3, random_state=random).fit(anomalies) for k in range(2, most + 1)]
    best = max(fits, key=lambda fit: calinski_harabasz_score(anomalies, fit.labels_), default=None)
    centers: Rows = best.cluster_centers_ if best else anomalies.mean(0, keepdims=True)
    return centers


def total_score(isolation: Scores, squared_distance: Scores, theta: float) -> Scores:
    """TS: the isolation score mixed with the similarity to the nearest cluster of anomalies."""
    return theta * isolation + (1 - theta) * np.exp(-squared_distance)


def normal_threshold(unlabeled: Scores, alpha: float) -> float:
    """beta: the median, or the highest twentieth below it that is under alpha."""
    candidates = np.percentile(unlabeled, np.arange(50, 0, -5))
    return float(candidates[candidates < alpha].max(initial=candidates[-1]))


def sift(
    total: Scores, is_labeled: NDArray[np.bool_], alpha: float, beta: float
) -> tuple[NDArray[np.bool_], Scores]:
    """Which rows are reliable normals, and each row's weight: 0 between beta and alpha."""
    top, spread = total.max(), np.ptp(total)
    is_normal = ~is_labeled & (total <= beta)
    as_normal = (top - total) / spread if spread else 1.0
    cases = [is_labeled, is_normal, total >= alpha]
    return is_normal, np.select(cases, [1.0, as_normal, total / top], 0.0)


@register("adoa", CARD)
class ADOA(Detector):
    theta: Annotated[float, Field(ge=0, le=1)] = 0.5
    C: Positive = 1.0
    trees: Count = 100
    random_state: int | None = None

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        rows, labels = self._training_input(X, y)
        require_labels(labels)
        is_labeled, random = labels > 0, np.random.RandomState(self.random_state)
        centers = anomaly_centers(rows[is_labeled], random)
        nearest, distance = pairwise_distances_argmin_min(rows, centers)
        forest = IsolationForest(n_estimators=self.trees, random_state=random).fit(rows)
        total = total_score(-forest.score_samples(rows), distance**2, self.theta)
        alpha = float(total[is_labeled].mean())
        beta = normal_threshold(total[~is_labeled], alpha)
        is_normal, weights = sift(total, is_labeled, alpha, beta)
        classes, kept = np.where(is_normal, 0, 1 + nearest), is_normal | (weights > 0)
        self.classifier_ = LogisticRegression(C=self.C, max_iter=1000)
        self.classifier_.fit(rows[kept], classes[kept], weights[kept])
        return self

    def decision_function(self, X: ArrayLike) -> Scores:
        rows = self._scoring_input(X)
        logits = self.classifier_.decision_function(rows).astype(np.float64)
        odds: Scores = logits if logits.ndim == 1 else logsumexp(logits[:, 1:], 1) - logits[:, 0]
        return odds
