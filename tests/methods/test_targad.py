import math

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from targbench.methods import targad
from targbench.methods.contract.samples import sample
from targbench.methods.training.clusters import elbow, kmeans

LOG_P = torch.tensor([[0.4, 0.2, 0.3, 0.1]]).log()
QUICK = {"epochs": 3, "min_updates": 60, "lr": 1e-3, "k": 2, "random_state": 0}


@pytest.mark.parametrize(("printed", "expected"), [(True, 2.375), (False, 1.1875)])
def test_autoencoder_loss(printed, expected):
    errors, is_labeled = torch.tensor([1.0, 3, 2, 4]), torch.arange(4) >= 2
    loss = targad.autoencoder_loss(errors, is_labeled, targad.group_weights(2, 2, printed) / 4)
    assert float(loss) == pytest.approx(expected)


def test_printed_weights_add_the_means_of_unequal_groups():
    values = torch.tensor([1.0, 2, 3, 10])
    assert float((targad.group_weights(3, 1, True) * values).mean()) == pytest.approx(12)


def test_candidate_weights():
    assert targad.candidate_weights(torch.tensor([1.0, 3, 5])).tolist() == [1, 0.5, 0]
    assert targad.candidate_weights(torch.tensor([2.0, 2])).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("label", "sureness", "expected"),
    [([0, 0, 1, 0], 0, -math.log(0.3)), ([0.5, 0.5, 0, 0], 0, 1.262864), ([0] * 4, 1, 1.279854)],
    ids=["cross-entropy", "exposure", "entropy"],
)
def test_classifier_terms(label, sureness, expected):
    loss = targad.classifier_loss(torch.tensor([label]).T, torch.tensor(sureness), LOG_P)
    assert float(loss) == pytest.approx(expected)


def test_slopes_are_the_gradients_of_the_losses():
    torch.manual_seed(0)
    output, x = torch.randn(6, 4, requires_grad=True), torch.randn(6, 4)
    terms = torch.arange(6) > 3, torch.rand(6)
    loss = targad.autoencoder_loss(targad.reconstruction_error(output, x), *terms)
    slope = targad.autoencoder_slope(x, *terms, output.detach().clone())
    torch.testing.assert_close(slope, torch.autograd.grad(loss, output)[0])

    logits, terms = torch.randn(2, 6, 4, requires_grad=True), (torch.rand(2, 4, 6), torch.rand(6))
    loss = targad.classifier_loss(*terms, logits)
    slope = targad.classifier_slope(*terms, logits.detach())
    torch.testing.assert_close(slope, torch.autograd.grad(loss, logits)[0])


def test_pseudo_labels():
    y, clusters = torch.tensor([0, 3, 0, 1, 0]), torch.tensor([1, -1, 0, -1, 0])
    A, N, L, labels, m = targad.pseudo_labels(y, clusters, torch.tensor([1.0, 9, 5, 9, 2]), 0.34)
    assert (A.tolist(), N.tolist(), L.tolist(), m) == ([2], [4, 0], [1, 3], 2)
    assert labels.argmax(1).tolist() == [3, 1, 0, 0, 2]
    assert labels[2].tolist() == [0.5, 0.5, 0, 0]


def test_score_and_three_way_decision():
    assert float(targad.target_score(LOG_P, 2).sigmoid()) == pytest.approx(0.4)
    outputs = targad.three_way_outputs(LOG_P, 2)
    assert outputs["anomalous"].item()
    assert float(outputs["confidence:ED"]) == pytest.approx(1.098612)
    assert "confidence:ED" not in targad.three_way_outputs(LOG_P, 1)


def test_saturated_probabilities_do_not_tie():
    low, high = targad.target_score(torch.tensor([[200.0, 0, 0], [300.0, 0, 0]]), 2)
    assert low < high


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_cell_of_a_sweep_agrees_with_the_cell_alone(precision):
    data = sample("table")
    cells = [(0.05, 0.1, 1), (0.2, 0.1, 1), (0.05, 5, 0), (0.05, 0, 2)]
    group = [
        targad.TargAD(alpha=a, lambda1=l1, lambda2=l2, precision=precision, **QUICK)
        for a, l1, l2 in cells
    ]
    assert len(targad.TargAD.fit_together(group, data.X, data.y)) == len(cells)
    together = [estimator.decision_function(data.X_test) for estimator in group]
    for estimator, scores in zip(group, together, strict=True):
        alone = clone(estimator).fit(data.X, data.y).decision_function(data.X_test)
        np.testing.assert_allclose(scores, alone, atol=0.02)
    assert all(np.abs(together[0] - other).max() > 0.1 for other in together[1:])


def test_defaults_learn_on_a_small_table():
    data = sample("table", unlabeled=200)
    scores = targad.TargAD(random_state=0).fit(data.X, data.y).decision_function(data.X_test)
    assert roc_auc_score(data.is_target, scores) > 0.95


def test_elbow_finds_three_blobs_and_the_options_fit():
    rows = torch.eye(3).repeat(50, 1) + 0.05 * torch.randn(150, 3, generator=torch.Generator())
    assert elbow([kmeans(rows, k, 0, starts=3)[1] for k in range(1, 11)]) == 3
    data = sample("table")
    estimator = targad.TargAD(**QUICK | {"k": "elbow", "equations": "printed"}).fit(data.X, data.y)
    assert roc_auc_score(data.is_target, estimator.decision_function(data.X_test)) > 0.9


def test_candidate_weights_are_reported_for_alpha_of_the_unlabelled_rows():
    data, seen = sample("table"), []
    targad.TargAD(**QUICK).fit(data.X, data.y, on_epoch=lambda _, v: seen.append(v))
    for values in seen:
        weights = values["candidate_weight"]
        assert np.isfinite(weights[data.y == 0]).sum() == int(0.05 * 384)
        assert (np.nanmin(weights), np.nanmax(weights)) == (0, 1)
    assert len(seen) == 3
