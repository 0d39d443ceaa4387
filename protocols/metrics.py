"""How well scores rank the targets. No figure depends on the order of the rows."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from targbench.protocols.errors import ProtocolError

ROLES = ("normal", "target", "nontarget")
METRICS = (
    "auprc",
    "auroc",
    "prevalence",
    "precision_at_k",
    "nontarget_at_k",
    "normal_at_k",
    "lowest_class_recall",
    "precision_at_1pct",
    "recall_at_1pct",
    "nontarget_at_1pct",
    "normal_at_1pct",
)
CURVE_STEPS = 50

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


def evaluate(scores: ArrayLike, roles: ArrayLike, classes: ArrayLike) -> dict[str, float]:
    """Every metric of `METRICS`. Targets are the only positives, and k is their number."""
    values, roles = np.asarray(scores, dtype=np.float64), np.asarray(roles)
    target = roles == "target"
    if values.shape != target.shape or not np.isfinite(values).all():
        raise ProtocolError(f"metrics need one finite score for each of {len(target)} rows")
    if target.all() or not target.any():
        raise ProtocolError("metrics need at least one target and one other row")
    k, one_percent = int(target.sum()), math.ceil(len(values) / 100)
    figures = {
        "auprc": average_precision(values, target),
        "auroc": _auroc(values, target),
        "prevalence": target.mean(),
        "lowest_class_recall": min(class_recall(values, target, np.asarray(classes)).values()),
    }
    for suffix, alerts in (("k", k), ("1pct", one_percent)):
        chance = _alert_chance(values, alerts)
        figures[f"precision_at_{suffix}"] = chance[target].sum() / alerts
        figures[f"recall_at_{suffix}"] = chance[target].sum() / k
        for role in ("nontarget", "normal"):
            figures[f"{role}_at_{suffix}"] = chance[roles == role].sum() / alerts
    return {name: float(figures[name]) for name in METRICS}


def average_precision(scores: Floats, target: Flags) -> float:
    """As scikit-learn defines it: rows with equal scores pass the threshold together."""
    _, hits, misses = threshold_counts(scores, target)
    return float((np.diff(hits, prepend=0) * (hits / (hits + misses))).sum() / hits[-1])


def pr_curve(scores: Floats, target: Flags) -> list[float]:
    """The precision at the first threshold that reaches a recall of 0, 0.02, ... 1."""
    _, hits, misses = threshold_counts(scores, target)
    needed = np.maximum(np.arange(CURVE_STEPS + 1) * hits[-1], 1)
    precision = hits / (hits + misses)
    return [float(value) for value in precision[np.searchsorted(hits * CURVE_STEPS, needed)]]


def class_recall(scores: Floats, target: Flags, classes: NDArray[np.str_]) -> dict[str, float]:
    """The share of each target class that is among the top k."""
    chance, names = _alert_chance(scores, int(target.sum()))[target], classes[target]
    return {str(name): float(chance[names == name].mean()) for name in np.unique(names)}


def lenient_f1(scores: Floats, target: Flags) -> float:
    """As in DROCC's released code. Chance is about 0.615 and the ceiling 0.77: never rank by it.

    The first rows of each kind form a balanced set, the top fifth is flagged, and normal rows are
    the positive class.
    """
    size = int(min(target.sum(), (~target).sum()))
    balanced = np.concatenate([scores[~target][:size], scores[target][:size]])
    passed = 1 - _alert_chance(balanced, math.ceil((2 * size - 1) / 5))
    return float(2 * passed[:size].sum() / (size + passed.sum()))


def threshold_counts(
    scores: Floats, target: Flags
) -> tuple[Floats, NDArray[np.int64], NDArray[np.int64]]:
    """Each distinct score, highest first, with the targets and the others at or above it."""
    levels, level_of = np.unique(-scores, return_inverse=True)
    hits, misses = (
        np.bincount(level_of[rows], minlength=len(levels)).cumsum() for rows in (target, ~target)
    )
    return -levels, hits, misses


def _auroc(scores: Floats, target: Flags) -> float:
    _, hits, misses = threshold_counts(scores, target)
    return float(np.trapezoid(np.r_[0, hits] / hits[-1], np.r_[0, misses] / misses[-1]))


def _alert_chance(scores: Floats, alerts: int) -> Floats:
    """Each row's chance of being among the top `alerts` if ties were broken at random."""
    cut = np.partition(scores, -alerts)[-alerts]
    above, tied = scores > cut, scores == cut
    return np.asarray(above + tied * ((alerts - above.sum()) / tied.sum()))
