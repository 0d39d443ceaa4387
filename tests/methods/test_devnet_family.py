"""Worked examples of DevNet, PReNet and Deep SAD."""

import numpy as np
import pytest
import torch
from torch import nn

from targbench.methods import deepsad, devnet, prenet
from targbench.methods.contract.samples import sample
from targbench.methods.training import MLP

LAST_TWO = torch.arange(4) >= 2


def test_devnet_loss_and_penalty():
    scores = torch.tensor([0.5, -1, 2, 6])
    assert float(devnet.deviation_loss(scores, LAST_TWO, 5)) == 1.125
    assert float(devnet.deviation_loss(scores, ~LAST_TWO, 5)) != 1.125
    net = MLP(2, 2, 1)
    net.layers(net.flat.data)[0].weight.copy_(torch.tensor([[1.0, 2], [0, -1]]))
    assert 0.01 * net.first_layer_penalty().item() == pytest.approx(0.06)


def test_prenet_loss_and_score():
    predicted = torch.tensor([[0.5], [-1], [3], [10]])
    assert float(prenet.pair_loss(predicted, torch.tensor([0.0, 0, 4, 8]))) == 1.125
    head = nn.Linear(4, 1).requires_grad_(False)
    head.weight[:], head.bias[:] = torch.tensor([1.0, 0, 0, 2]), 0.5
    x, u, a = torch.tensor([[2.0, 1]]), torch.tensor([0, 0.5]), torch.tensor([3.0, 2])
    assert float(prenet.pair_score(head, x, u, a)) == 4.5


def test_deepsad_loss_and_centre():
    distance = torch.tensor([1, 4, 25, 0.25])
    assert float(deepsad.sad_loss(distance, LAST_TWO, 1.0)) == pytest.approx(2.259996)
    centre = deepsad.center_of(torch.tensor([[0.05, -0.02, 0.7, 0.0]]))
    assert centre.tolist() == pytest.approx([0.1, -0.1, 0.7, 0.1])


def test_deepsad_pretraining_reaches_the_network():
    data = sample("table")
    plain, pretrained = (
        deepsad.DeepSAD(epochs=1, pretrain_epochs=n, random_state=0).fit(data.X, data.y)
        for n in (0, 5)
    )
    assert not np.allclose(plain.center_, pretrained.center_)
