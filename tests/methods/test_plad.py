import math

import pytest
import torch

from targbench.methods import plad


def test_loss_and_its_gradient_through_the_perturbed_row():
    x = torch.tensor([[1.0, 2.0]])
    alpha = torch.tensor([[1.1, 0.8]], requires_grad=True)
    beta = torch.tensor([[0.1, -0.2]], requires_grad=True)
    f = torch.tensor([1.0, -1.0])
    discrimination = plad.discrimination_loss(x @ f, (x * alpha + beta) @ f)
    size = plad.perturbation_size(alpha, beta)
    kl = plad.kl_divergence(torch.tensor([[0.5, 0.0]]), torch.tensor([[0.0, math.log(4)]]))
    summed = discrimination + 2 * (3 * size + kl)
    assert discrimination.item() == pytest.approx(0.313262 + 0.798139)
    assert summed.item() == pytest.approx(2.343253)
    assert (discrimination + 3 * size + kl).item() == pytest.approx(1.727327)
    summed.backward()
    assert beta.grad[0].tolist() == pytest.approx([0.050166, -0.650166], abs=1e-5)
    assert alpha.grad[0].tolist() == pytest.approx([0.050166, -0.100332], abs=1e-5)
