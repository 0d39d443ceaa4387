from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_auc_score

from targbench.protocols import METRICS, ProtocolError, evaluate
from targbench.protocols.metrics import pr_curve


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32), st.integers(2, 300), st.sampled_from([1, 3, 20, 10**9]))
def test_areas_and_curve_match_scikit_learn_in_any_row_order(seed, size, levels):
    rng = np.random.default_rng(seed)
    roles = np.r_[["target", "normal"], rng.choice(["normal", "target", "nontarget"], size - 2)]
    scores, target = rng.integers(levels, size=size) * 1.0, roles == "target"
    figures = evaluate(scores, roles, roles)
    assert figures["auprc"] == pytest.approx(average_precision_score(target, scores))
    assert figures["auroc"] == pytest.approx(roc_auc_score(target, scores))
    order = rng.permutation(size)
    assert evaluate(scores[order], roles[order], roles[order]) == pytest.approx(figures)
    precision, recall, _ = precision_recall_curve(target, scores)
    reached = [(recall >= step / 50) & (recall > 0) for step in range(51)]
    assert pr_curve(scores, target) == pytest.approx([precision[rows][-1] for rows in reached])


def test_tied_alerts_count_as_the_mean_over_every_order():
    scores = np.array([9, 5, 5, 5, 5, 1])
    roles = np.array(["nontarget", "target", "target", "normal", "nontarget", "target"])
    tops = [
        roles[sorted(order, key=lambda row: -scores[row])[:3]] for order in permutations(range(6))
    ]
    figures = evaluate(scores, roles, ["x", "a", "a", "n", "x", "b"])
    for role, name in (("target", "precision"), ("nontarget",) * 2, ("normal",) * 2):
        assert figures[f"{name}_at_k"] == pytest.approx(np.mean(np.array(tops) == role))
    assert figures["lowest_class_recall"] == 0


def test_the_top_percent_of_a_ranking():
    roles = np.array(["target", "nontarget", "normal", "target"] + ["normal"] * 296)
    figures = evaluate(-np.arange(300), roles, roles)
    assert tuple(figures) == METRICS
    assert figures["recall_at_1pct"] == figures["precision_at_k"] == 0.5
    assert figures["precision_at_1pct"] == figures["nontarget_at_1pct"] == pytest.approx(1 / 3)


def test_a_constant_score_earns_the_prevalence_even_with_the_targets_first():
    roles = ["target"] * 10 + ["normal"] * 190
    figures = evaluate(np.zeros(200), roles, roles)
    assert figures["auroc"] == 0.5
    for name in ("auprc", "prevalence", "precision_at_k", "precision_at_1pct"):
        assert figures[name] == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("scores", "roles"),
    [([1, 2], ["normal"] * 2), ([1, np.nan], ["normal", "target"]), ([1], ["normal", "target"])],
)
def test_undefined_metrics_are_refused(scores, roles):
    with pytest.raises(ProtocolError, match="metrics need"):
        evaluate(scores, roles, roles)
