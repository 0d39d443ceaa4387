import numpy as np
import pytest
import torch

from targbench.methods.training import DeepDetector, Training
from targbench.methods.training import convolutions as nets
from targbench.methods.training.budget import ImageCap, capped_batches
from targbench.methods.training.scaling import Standardize


def fit_on(*shape, count=3):
    rows = np.random.default_rng(0).random((count, *shape), np.float32)
    return Training(DeepDetector(), rows, np.zeros(count, np.int64), None)


def size(*networks):
    return sum(p.numel() for net in networks for p in net.parameters())


@pytest.mark.parametrize("shape", [(1, 28, 28), (3, 32, 32), (2, 13, 22), (1, 1, 3)])
def test_decoders_give_back_the_shape_of_any_image(shape):
    run = fit_on(*shape)
    for encoder, decoder in [
        (nets.lenet_encoder(run, (4, 2), (32,)), nets.lenet_decoder(run, (4, 2), 32)),
        (nets.strided_encoder(run, (2, 4, 8), 5), nets.strided_decoder(run, (2, 4, 8), 5)),
        (nets.residual_encoder(run, 3, 6), nets.residual_decoder(run, 3, 6)),
    ]:
        output = decoder(encoder(run.rows))
        assert (output.shape, output.dtype) == (run.rows.shape, torch.float32)


@pytest.mark.parametrize(("shape", "weights"), [((1, 28, 28), 222_160), ((3, 32, 32), 343_792)])
def test_plads_classifier_has_its_published_size(shape, weights):
    run = fit_on(*shape)
    classifier = nets.lenet_classifier(run)
    assert size(classifier) == weights
    assert classifier(run.rows).shape == (3, 1)
    assert classifier.last_hidden(run.rows).shape == (3, 64)


def test_z_scores_are_by_column_or_channel_and_only_shift_a_constant():
    table = torch.tensor([[1.0, 0.3], [3.0, 0.3], [1.0, 0.3], [3.0, 0.3]])
    assert Standardize(table)(torch.tensor([[4.0, 2.3]]))[0].tolist() == pytest.approx([2, 2])
    images = fit_on(2, 4, 4).rows * torch.tensor([1.0, 9.0]).view(2, 1, 1)
    channels = Standardize(images)(images).transpose(0, 1).flatten(1)
    assert channels.std(1, correction=0).tolist() == pytest.approx([1, 1])


@pytest.mark.parametrize(("cap", "updates", "epochs"), [(99, 6, [1, 2, 3]), (3, 3, [1, 2])])
def test_training_ends_with_the_epochs_or_at_the_cap(cap, updates, epochs):
    ended = []
    steps = list(capped_batches(torch.arange(10), 5, 3, cap, ended.append))
    assert [done for done, _ in steps] == [i / updates for i in range(updates)]
    assert sorted(torch.cat([steps[0][1], steps[1][1]]).tolist()) == list(range(10))
    assert ended == epochs


def test_the_image_cap_follows_the_size_and_number_of_images():
    runs = fit_on(1, 28, 28), fit_on(3, 32, 32), fit_on(1, 2, 2, count=20_001)
    assert [ImageCap(10, 4).of(run) for run in runs] == [10, 4, 30]
