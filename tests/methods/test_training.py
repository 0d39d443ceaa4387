"""The fast path computes what torch's own layers and optimisers do."""

import copy

import pytest
import torch
from torch import nn

from targbench.methods.training import MLP, SGD, Adam, BestWeights, RMSprop, drawn, shuffled
from targbench.methods.training.hardware import product
from targbench.methods.training.lockstep import lockstep


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def gradients(forward, net, x):
    output = forward(x)
    return output, *torch.autograd.grad(output.sin().sum(), [x, net.flat])


@pytest.mark.parametrize("activation", ["relu", "leaky", "leaky0.2", "tanh", "sigmoid", None])
@pytest.mark.parametrize("models", [None, 3])
@pytest.mark.parametrize("bias", [True, False])
def test_hand_written_backward_equals_autograd(activation, models, bias):
    net = MLP(100, 120, 7, 3, activation=[activation] * 3, models=models, bias=bias)
    x = torch.randn(90, 100, requires_grad=True)
    for fast, plain in zip(gradients(net, net, x), gradients(net.exact, net, x), strict=True):
        torch.testing.assert_close(fast, plain, rtol=1e-4, atol=1e-4)


def test_bfloat16_gradients_are_close_and_scoring_stays_float32():
    net = MLP(100, 120, 3, activation="tanh", dtype=torch.bfloat16)
    x = torch.randn(90, 100, requires_grad=True)
    for fast, plain in zip(gradients(net, net, x), gradients(net.exact, net, x), strict=True):
        assert 0 < (fast - plain).norm() < 0.02 * plain.norm()
    assert torch.equal(net.eval()(x), net.exact(x))


def test_a_network_used_twice_in_a_loss_and_then_copied():
    net, a, b = MLP(4, 5, 1), torch.randn(6, 4), torch.randn(6, 4)
    fast, plain = (torch.autograd.grad((f(a) * f(b)).sum(), net.flat) for f in (net, net.exact))
    torch.testing.assert_close(fast, plain)
    twin = copy.deepcopy(net)
    twin.flat.data += 1
    torch.testing.assert_close(twin(a), twin.exact(a))


def test_onednn_product_equals_torchs():
    a, b, bias = torch.randn(2, 200, 150), torch.randn(2, 90, 150).mT, torch.randn(2, 1, 90)
    torch.testing.assert_close(product(a, b, bias), a @ b + bias, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("ours", "theirs", "clip"),
    [
        (
            lambda net: Adam(net, 0.01, weight_decay=0.1, betas=(0.5, 0.9)),
            lambda p: torch.optim.Adam(p, 0.01, weight_decay=0.1, betas=(0.5, 0.9)),
            torch.inf,
        ),
        (
            lambda net: RMSprop(net, 0.01, clip=1.0),
            lambda p: torch.optim.RMSprop(p, 0.01, alpha=0.9, eps=1e-7),
            1.0,
        ),
        (
            lambda net: RMSprop(net, 0.01, momentum=0.95, eps=0.1),
            lambda p: torch.optim.RMSprop(p, 0.01, alpha=0.9, eps=0.1, momentum=0.95),
            torch.inf,
        ),
        (
            lambda net: SGD(net, 0.01, momentum=0.9),
            lambda p: torch.optim.SGD(p, 0.01, momentum=0.9),
            torch.inf,
        ),
    ],
)
def test_optimisers_equal_torchs(ours, theirs, clip):
    net, x = nn.Sequential(nn.Linear(4, 5), nn.Linear(5, 2)), torch.randn(8, 4)
    reference = copy.deepcopy(net)
    fast, plain = ours(net), theirs(reference.parameters())
    for _ in range(10):
        fast.step(net(x).square().sum())
        plain.zero_grad()
        reference(x).square().sum().backward()
        nn.utils.clip_grad_norm_(reference.parameters(), clip)
        plain.step()
    torch.testing.assert_close(net.state_dict(), reference.state_dict(), rtol=1e-4, atol=1e-5)


def test_best_weights_are_a_copy():
    net = MLP(2, 1)
    best, kept = BestWeights(net), net.flat.detach() + 1
    for loss in (1.0, 2.0):
        net.flat.data += 1
        best.offer(loss)
    best.restore()
    assert torch.equal(net.flat, kept)


def test_batches():
    rows = torch.zeros(10)
    assert shuffled(rows, 3).unique().numel() == 9
    assert shuffled(rows, 3, steps=7).shape == (7, 3)
    assert shuffled(rows, 256).sort()[0].tolist() == [list(range(10))]
    assert set(drawn(rows, 50, 4).flatten().tolist()) == set(range(10))


def test_lockstep_resumes_each_course_at_the_end_of_its_own_epoch():
    seen, resumed = [], []

    def course(first, steps):
        for epoch in range(2):
            yield (first + epoch * steps + torch.arange(steps),)
            resumed.append((first, len(seen)))

    for (step,) in lockstep([course(10, 2), course(20, 3)]):
        seen.append(step.tolist())
    assert seen == [[10, 20], [11, 21], [12, 22], [13, 23], [24, 24], [25, 25]]
    assert resumed == [(10, 2), (20, 3), (10, 4), (20, 6)]
