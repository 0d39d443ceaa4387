import math

import numpy as np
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


def test_on_images_it_finds_another_shape_whatever_the_brightness():
    rng = np.random.default_rng(0)
    images = 0.3 * rng.random((84, 1, 12, 12), dtype=np.float32)
    images[:74, :, :, 4:8] += 0.6
    images[74:, :, 4:8] += 0.6
    model = plad.PLAD(epochs=30, batch_size=32, random_state=0).fit(images[:64])
    scores = model.decision_function(images[64:])
    assert scores[10:].min() > scores[:10].max()
    assert model.decision_function(images[64:] / 2) == pytest.approx(scores, abs=1e-2)


@pytest.mark.parametrize(("shape", "width"), [((5,), 20), ((3, 6, 6), 64)])
def test_embeddings_are_the_last_hidden_layer_and_repeat(shape, width):
    rows = np.random.default_rng(0).random((9, *shape))
    model = plad.PLAD(epochs=1, random_state=0).fit(rows)
    first, second = model.embeddings(rows), model.embeddings(rows)
    assert first["rows"].shape == first["perturbed"].shape == (9, width)
    assert not np.allclose(first["rows"], first["perturbed"])
    assert np.array_equal(first["perturbed"], second["perturbed"])
