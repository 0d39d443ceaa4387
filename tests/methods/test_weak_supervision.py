"""Worked examples of REPEN, ADOA, FEAWAD, PUMAD and RoSAS, and what their filters find."""

import numpy as np
import pytest
import torch
from torch import nn, tensor

from targbench import methods
from targbench.methods import adoa, feawad, pumad, repen, rosas
from targbench.methods.contract.samples import sample
from targbench.methods.training import MLP, SGD
from targbench.methods.training.epochs import keep_best_epoch
from targbench.methods.training.normal_weights import with_normal_weights
from targbench.methods.training.triplets import triplet_loss


@pytest.fixture(autouse=True)
def seeded():
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        yield


def test_repen_candidates_and_anchors():
    r = tensor([1.0] * 8 + [2, 10])
    assert repen.outlier_candidates(r).tolist() == [False] * 9 + [True]
    weights = repen.anchor_weights(r[:9])
    assert (weights / weights.sum()).tolist() == pytest.approx([0.1125] * 8 + [0.1])


def test_repen_falls_back_to_the_ten_highest():
    r = torch.arange(40.0)  # Evenly spread, so that none passes the threshold.
    assert r[repen.outlier_candidates(r)].tolist() == list(range(30, 40))


def test_repen_loss_and_score():
    embeddings = tensor([[0.0, 0], [0, 0], [3, 4], [3, 4], [10, 20], [30, 20]])
    assert triplet_loss(embeddings, 1000).item() == 262.5
    assert repen.lesinn(tensor([[3.0]]), tensor([[[0.0], [10]], [[4], [7]]])).item() == 2


def test_repen_moves_outliers_away_without_labels():
    data = sample("table")

    def contrast(epochs):
        scores = (
            repen.REPEN(epochs=epochs, random_state=0).fit(data.X).decision_function(data.X_test)
        )
        return scores[data.is_target].mean() / scores[~data.is_target].mean()

    assert contrast(30) > 1.2 * contrast(1)


def test_adadelta_is_torchs():
    ours, theirs = nn.Linear(3, 1), nn.Linear(3, 1)
    theirs.load_state_dict(ours.state_dict())
    optimizer = repen.Adadelta(ours)
    reference = torch.optim.Adadelta(theirs.parameters(), lr=1, rho=0.95, eps=1e-7)
    for x in torch.randn(20, 4, 3):
        optimizer.step(ours(x).square().mean())
        reference.zero_grad()
        theirs(x).square().mean().backward()
        reference.step()
    torch.testing.assert_close(ours.weight, theirs.weight)


def test_adoa_scores_and_weights():
    isolation, distance = np.array([[0.7, 0.6, 0.8, 0.4, 0.5, 0.6], [0.1, 0.3, 0.2, 2, 1, 0.5]])
    total = adoa.total_score(isolation, distance, 0.5)
    assert total[:5] == pytest.approx([0.802419, 0.670409, 0.809365, 0.267668, 0.43394], abs=1e-6)
    is_normal, weights = adoa.sift(total, np.arange(6) < 2, total[:2].mean(), 0.45)
    assert is_normal.tolist() == [False, False, False, True, True, False]
    assert weights == pytest.approx([1, 1, 1, 1, 0.693054, 0], abs=1e-6)


@pytest.mark.parametrize(("alpha", "beta"), [(80, 50), (33, 30), (0, 5)])
def test_adoa_keeps_beta_under_alpha_and_some_normals(alpha, beta):
    assert adoa.normal_threshold(np.arange(101.0), alpha) == pytest.approx(beta)


def test_adoa_finds_the_clusters_of_anomalies():
    data = sample("table")
    centers = adoa.anomaly_centers(data.X[data.y > 0], np.random.RandomState(0))
    expected = [data.X[data.y == c].mean(0) for c in (1, 2)]
    assert np.allclose(sorted(centers.tolist()), sorted(np.array(expected).tolist()), atol=1e-5)


def test_feawad_residual_and_loss():
    direction, error = feawad.residual(tensor([[0.8, 0.9]]), tensor([[0.5, 0.5]]))
    assert [*direction[0].tolist(), error.item()] == pytest.approx([0.6, 0.8, 0.5])
    scores, errors, is_anomaly = tensor([0.5, 2]), tensor([0.5, 1.5]), tensor([False, True])
    assert feawad.feawad_loss(scores, errors, is_anomaly, 5, 0).item() == 1.75
    assert feawad.feawad_loss(scores, errors, is_anomaly, 5, 1).item() == 3.75
    assert feawad.feawad_loss(scores, errors, ~is_anomaly, 5, 0).item() != 1.75


def test_feawad_has_a_gradient_at_a_perfect_reconstruction():
    x = torch.ones(1, 2, requires_grad=True)
    torch.cat(feawad.residual(x, x.detach()), 1).sum().backward()
    assert x.grad.isfinite().all()


def test_pumad_hash_loss_and_score():
    assert pumad.line_positions(tensor([[1.0, 2]]), tensor([[0.0, 0]]), tensor([[4.0, 0]])) == 1
    is_labeled = torch.arange(11) == 10
    tables = tensor([0] + [1] * 7 + [0] * 3), tensor([0] * 10 + [1])
    assert sum(pumad.labeled_share(buckets, is_labeled)[0] for buckets in tables) / 2 == 0.125
    assert triplet_loss(tensor([[0, 0], [1, 0], [1, 0.5]]), 1).item() == 0.75
    assert pumad.squared_error(tensor([[2.0, 2]]), tensor([0.5, 0])).item() == 6.25


def test_pumad_drops_hidden_anomalies_and_no_labelled_row_stays():
    data = sample("table", labeled=48)
    is_labeled = torch.arange(len(data.y)) >= 408
    kept = pumad.reliable_normals(tensor(data.X), is_labeled, tables=20, dropped=0.1)
    assert len(kept) == 408 - 40
    assert kept.max() < 384


def test_pumad_is_marked_as_a_reconstruction():
    assert methods.get("pumad").card.reconstruction


def test_rosas_losses():
    z = tensor([[[0.0, 0]], [[3, 4]], [[0, 4]]])
    targets, scores = (
        rosas.mix(tensor(v), tensor([1, 0]), tensor(0.25))[:1] for v in ([1.0, -1], [0.8, -0.6])
    )
    losses = torch.stack(
        [rosas.embedding_loss(*z, 1), rosas.score_loss(tensor([0.2]), targets, scores)]
    )
    assert losses.tolist() == pytest.approx([2, 0.34625], abs=1e-5)
    assert rosas.total_loss(losses, torch.ones(2), z.sum(0)).item() == pytest.approx(
        1.582194, abs=1e-5
    )


@pytest.mark.parametrize(("previous", "total"), [([1e-30, 1], 2), ([0.0, 1], 1), ([0.0, 0], 1.5)])
def test_rosas_weights_survive_a_solved_loss(previous, total):
    losses = tensor([2.0, 1], requires_grad=True)
    loss = rosas.total_loss(losses, tensor(previous), torch.zeros(1))
    assert loss.item() == total
    assert torch.autograd.grad(loss, losses)[0].isfinite().all()


def test_the_best_epoch_is_kept_and_patience_ends_training():
    net, offsets, weights = nn.Linear(1, 1, bias=False), iter([50, 10, 30, 20, 0]), []
    keep_best_epoch(
        net,
        SGD(net, 0.1),
        lambda offset: net.weight.sum() + offset,
        lambda: [(next(offsets),)],
        epochs=5,
        report=lambda epoch, loss: weights.append(net.weight.item()),
        patience=2,
    )
    assert len(weights) == 4
    assert net.weight.item() == weights[1]


@pytest.mark.parametrize(("fan", "variance"), [("in", 1 / 100), ("average", 1 / 200)])
def test_normal_weights_have_the_stated_variance(fan, variance):
    (layer,) = with_normal_weights(MLP(100, 300), fan).layers()
    assert layer.weight.var().item() == pytest.approx(variance, rel=0.03)
    assert not layer.bias.any()
