"""Worked examples of DPLAN, PIA-WAL and Dual-MGAN, and their closed-form gradients."""

import math

import pytest
import torch
from sklearn.metrics import roc_auc_score
from torch import tensor

from targbench.methods import dplan, dualmgan, piawal
from targbench.methods.contract.samples import sample
from targbench.methods.training import MLP, Training


@pytest.fixture
def run():
    data = sample("table")
    owner = dplan.DPLAN(precision="float32", device="cpu", random_state=0)
    training = Training(owner, data.X, data.y, None)
    with training.own_random_state():
        yield training


def column(*values):
    return tensor(values, dtype=torch.float32)[:, None]


def test_dplan_rewards():
    rewards = dplan.reward(tensor([True, True, False, False]), tensor([1, 0, 0, 1]), tensor(0.3))
    assert rewards.tolist() == pytest.approx([1.3, -0.7, 0.3, -0.7])


def test_dplan_loss_and_its_gradient():
    q, taken = tensor([[9.0, 3]] * 2, requires_grad=True), tensor([[0.0, 1]] * 2)
    target = 1.3 + dplan.future_value(tensor([[0.5, 2]]), 0.99)
    loss = dplan.q_loss(taken, target, q)
    assert [target.item(), loss.item()] == pytest.approx([3.28, 0.0392], abs=1e-6)
    expected = torch.autograd.grad(loss, q)[0]
    torch.testing.assert_close(dplan.q_slope(taken, target, q.detach()), expected)


def test_dplan_moves_and_exploration():
    candidates = tensor([[1.0, 0], [3, 4], [0, 2]])
    assert dplan.choose_candidates(torch.zeros(2, 2), candidates, tensor([1, 0])).tolist() == [0, 1]
    rates = [dplan.exploration(step, 10_000) for step in (0, 5000, 20_000)]
    assert rates == pytest.approx([1, 0.55, 0.1])


def test_dplan_intrinsic_rewards_span_0_to_1_unless_the_embedding_collapsed(run):
    rewards = dplan.intrinsic_rewards(run.rows, trees=5)
    assert (rewards.min(), rewards.max()) == (0, 1)
    assert not dplan.intrinsic_rewards(torch.zeros(9, 2), trees=5).any()


def test_dplan_rewards_the_row_acted_on_and_values_the_next(run):
    walk, numbers = dplan.Walk(run, MLP(12, 4, 2), 1, 10), torch.arange(len(run.rows))
    following = walk.step(tensor([400]), 1.0, intrinsic=numbers / 1000)
    x, taken, target = (part[0, 0] for part in walk.replay(10.0 * numbers, 1, 1))
    assert torch.equal(x, run.rows[400])
    external = 1 if taken[1] else -1
    assert target.item() == pytest.approx(external + 0.4 + 10 * following.item())


def test_piawal_sampler_and_losses():
    chances = piawal.acceptance(tensor([0.1, -1, 2, 6]))
    assert chances.tolist() == pytest.approx([0.099668, 0.761594, 0.964028, 0], abs=1e-6)
    critic = piawal.critic_loss(*tensor([[1, 2], [1, 0.5], [0, 0.25], [1, 1.2]]))
    assert critic.item() == pytest.approx(-0.45, abs=1e-6)
    weights = tensor([1, 1, math.exp(-0.5)])
    scorer = piawal.scorer_loss(tensor([0.5, 2, -1]), tensor([False, True, False]), weights)
    assert scorer.item() == pytest.approx(1.368844)


def test_piawal_penalty_equals_differentiating_twice(run):
    critic, x = MLP(12, 16, 8, 1), run.rows.clone().requires_grad_()
    (slopes,) = torch.autograd.grad(critic.exact(x).sum(), x, create_graph=True)
    both = piawal.slope_norms(critic, run.rows), slopes.norm(dim=1)
    torch.testing.assert_close(*both)
    torch.testing.assert_close(*(torch.autograd.grad(n.mean(), critic.flat) for n in both))


def test_piawal_generator_climbs_the_critic_unless_no_row_may_be_imitated(run):
    gan, scores = piawal.GAN(run, 8), torch.ones(len(run.unlabeled))
    before = next(gan.batches(64, 1))
    assert gan.imitate(6 * scores, steps=20) == 0
    assert 0 < gan.imitate(scores, steps=20) <= 1
    assert gan.critic(next(gan.batches(64, 1))).mean() > gan.critic(before).mean() + 0.1


def test_dualmgan_accepts_rows_within_a_clusters_radius():
    members, rows = column(0, 1, 3), column(0, 1, 3, 7, 8, 20)
    assert dualmgan.radius(members, rows) == 2
    assert dualmgan.within(column(2, 4), members, 2).tolist() == [[2]]
    assert dualmgan.radius(members[:1], rows) == 8


def test_dualmgan_stop_test():
    assert dualmgan.neighbor_ratio(column(0, 1), column(0.1, 5), 0.4) == 1
    assert dualmgan.neighbor_ratio(column(0, 1), column(5, 6), 0.4) == 0


def test_dualmgan_loss_and_its_gradient():
    normality, is_anomaly = tensor([0.9, 0.8, 0.3, 0.1]), torch.arange(4) >= 2
    assert dualmgan.detector_loss(-normality.logit(), is_anomaly).item() == pytest.approx(
        0.197635, abs=1e-6
    )
    logits = normality.logit().requires_grad_()
    expected = torch.autograd.grad(dualmgan.detector_loss(logits, ~is_anomaly), logits)[0]
    torch.testing.assert_close(dualmgan.discriminator_slope(logits.detach()), expected)


def test_dualmgan_auroc_is_scikit_learns_with_ties(run):
    scores = torch.randint(5, (50,)).float()
    expected = roc_auc_score(torch.arange(50) < 10, scores)
    assert dualmgan.auroc(scores[:10], scores[10:]) == pytest.approx(expected)


@pytest.mark.parametrize("size", [1, 6, 12])
def test_dualmgan_oversamples_with_new_rows_or_else_with_copies(run, size):
    run.rows, run.width = torch.rand(30, 2), 2
    members = run.rows[:size]
    for steps, has_new_rows in ((0, False), (200, True)):
        rows = dualmgan.SubGAN(run, members, 16).oversampled(27, steps)
        assert len(rows) == 28 * size
        assert (len(rows.unique(dim=0)) > size) == has_new_rows


@pytest.mark.parametrize("size", [1, 12])
def test_dualmgan_freezes_a_generator_that_has_reached_its_cluster(run, size):
    run.rows, run.width = torch.rand(12, 2), 2
    gan = dualmgan.SubGAN(run, run.rows[:size], 16)
    for _ in range(100):
        gan.approach(gan.members, most_steps=100)
    assert gan.frozen
    assert gan.steps < 100
