"""The worked examples of the autoencoder, flow and GAN baselines, and their other settings."""

import math

import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal
from torch import nn, tensor

from targbench import methods
from targbench.methods import adgan, dae, dagmm, dcn, drocc, dsvdd, ocgan, tqm
from targbench.methods.contract.samples import sample
from targbench.methods.deepsad import center_of
from targbench.methods.training import Training
from targbench.methods.training.autoencoders import Recipe, squared_error


def near(expected):
    return pytest.approx(np.array(expected), abs=2e-5)


def linear(*weights):
    layer = nn.Linear(len(weights), 1, bias=False)
    layer.weight.data = tensor([weights])
    return layer


def test_reconstruction_error_is_summed_and_denoising_aims_at_the_clean_image():
    assert squared_error(tensor([[1.0, 2, 3]]), torch.ones(1, 3)).item() == 5
    loss = dae.denoising_loss(nn.Identity(), torch.zeros(1, 2), tensor([[0.1, -0.2]]))
    assert loss.item() == near(0.05)


@pytest.mark.parametrize(("shape", "weights"), [((1839, 6), 287), ((193, 274), 5816)])
def test_tabular_autoencoders_have_their_published_sizes(shape, weights):
    run = Training(dcn.DCN(), np.zeros(shape, np.float32), np.zeros(shape[0], np.int64), None)
    assert sum(net.flat.numel() for net in Recipe.of(run, None).autoencoder(run)) == weights


def test_dcn_loss_score_and_centres():
    code, centers = tensor([[1.0, 0]]), tensor([[0.0, 0], [3, 0]])
    assert dcn.dcn_loss(tensor([[1.0, 2]]), torch.ones(1, 2), code, centers, 1).item() == 2
    assert dcn.nearest(tensor([[2.5, 0]]), centers)[0].item() == 0.25
    counts = torch.full((2, 1), dcn.FIRST_COUNT)
    moved, counted = dcn.moved_centers(centers, counts, code)
    assert moved.numpy() == near([[0.009901, 0], [3, 0]])
    assert counted.flatten().tolist() == [101, 100]
    at_once, _ = dcn.moved_centers(centers, counts, torch.cat([code, -code / 2]))
    assert at_once.numpy() == near(dcn.moved_centers(moved, counted, -code / 2)[0].numpy())


def test_dagmm_mixture_energy_and_features():
    z, first = tensor([[0.0], [2], [4], [6]]), tensor([0.9, 0.8, 0.2, 0.1])
    mixture = dagmm.estimate(z, torch.stack([first, 1 - first], 1), jitter=0)
    assert torch.stack([m.flatten() for m in mixture]).numpy() == near(
        [[0.5, 0.5], [1.5, 4.5], [2.75, 2.75]]
    )
    energies = dagmm.energy(tensor([[0.0], [2], [20]]), mixture)
    assert energies.numpy() == near([2.489775, 1.873727, 45.799704])
    assert dagmm.singularity_penalty(mixture).item() == near(0.727273)
    features = dagmm.error_features(tensor([[3.0, 4]]), tensor([[3.0, 3]]))
    assert features.numpy() == near([[0.2, 0.989949]])


def test_dagmm_energy_is_minus_the_log_density_in_several_dimensions():
    draws = torch.from_numpy(np.random.default_rng(0).normal(size=(30, 5)))
    z = draws[:, :3].cumsum(1)
    mixture = dagmm.estimate(z, draws[:, 3:].softmax(1), jitter=1e-6)
    density = sum(
        weight * multivariate_normal(mean, covariance).pdf(z.numpy())
        for weight, mean, covariance in zip(*(m.numpy() for m in mixture), strict=True)
    )
    assert dagmm.energy(z, mixture).numpy() == near(-np.log(density))


def test_dsvdd_centre_scores_and_soft_boundary():
    outputs = tensor([[1, 0.02, -0.06], [3, 0.04, -0.02]])
    assert squared_error(outputs, center_of(outputs)).numpy() == near([1.008, 1.010])
    distance = tensor([1.0, 2, 3, 4]) ** 2
    radius = dsvdd.soft_radius(distance, 0.25)
    assert (radius.item(), dsvdd.soft_boundary_loss(distance, radius, 0.25).item()) == (3.25, 16)


def test_contrast_normalisation_leaves_a_blank_image_blank():
    images = tensor([[0.0, 0.2, 0.4], [0.7, 0.7, 0.7]]).view(2, 1, 1, 3)
    result = dsvdd.contrast_normalized(images).view(2, 3).numpy()
    assert result == pytest.approx(np.array([[-1.5, 0, 1.5], [0, 0, 0]]), abs=1e-3)


def test_drocc_projection_ascent_and_loss():
    shell = drocc.onto_shell(tensor([[0.3, 0.4], [6, 8], [1.8, 2.4]]), radius=2, gamma=2)
    assert shell.numpy() == near([[1.2, 1.6], [2.4, 3.2], [1.8, 2.4]])
    x, h = torch.ones(1, 2), torch.zeros(1, 2)
    assert 1000 * drocc.ascended(linear(3.0, 4.0), x, h, 0.001).numpy() == near([[0.6, 0.8]])
    assert drocc.ascended(linear(0.0, 0.0), x, h, 0.001).tolist() == [[0, 0]]
    assert drocc.drocc_loss(tensor([1.0]), tensor([2.0]), mu=1).item() == near(2.440190)


def test_tqm_flow_scores_and_common_descent():
    s, log_jacobian = tqm.sum_of_squares(
        tensor([[0.5]]), tensor([[-1.0]]), tensor([1.0, 2]).view(1, 1, 2, 1)
    )
    assert [s.item(), log_jacobian.item()] == near([0.166667, math.log(4)])
    assert tqm.negative_log_likelihood(s, log_jacobian).item() == near(-0.453467)
    assert tqm.quantile_norm(s, 2).item() == near(0.066184)
    assert tqm.common_descent([tensor([1.0, 0])], [tensor([0.0, 2])])[0].numpy() == near([0.8, 0.4])
    assert tqm.common_descent([torch.ones(2)], [torch.ones(2)])[0].tolist() == [1, 1]


def test_tqm_flow_is_triangular_with_the_determinant_that_it_reports():
    torch.manual_seed(0)
    flow, z, moments = tqm.Flow(4, 32), torch.rand(1, 4), (torch.rand(4), torch.rand(4))
    jacobian = torch.autograd.functional.jacobian(lambda z: flow(z, moments)[0], z).view(4, 4)
    assert not jacobian.triu(1).any()
    assert jacobian.tril(-1).count_nonzero() == 6
    assert jacobian.diagonal().log().sum().item() == near(flow(z, moments)[1].item())


def test_adgan_search_and_penalty():
    generator, x, start = linear(2.0), tensor([[3.0]]), torch.zeros(1)
    with torch.no_grad():
        errors = [adgan.searched_error(generator, x, start, n, 0.25, 0).item() for n in (1, 5)]
        adapted = adgan.searched_error(generator, x, start, 5, 0.25, generator_lr=0.05).item()
    assert errors == near([6.25, 0.644405])
    assert adapted < errors[1]
    assert generator.weight.item() == 2
    assert adgan.gradient_penalty(linear(3.0, 4.0), torch.ones(1, 2)).item() == 320


def test_ocgan_losses_and_mining():
    error = ocgan.pixel_error(tensor([[0.1, -0.2]]), torch.zeros(1, 2))
    losses = [ocgan.autoencoder_loss(tensor(0.0), tensor(-1.0), error, lam) for lam in (500, 10)]
    assert [error.item(), *map(float, losses)] == near([0.025, 14.494733, 8.369733])
    assert ocgan.discrimination_loss(tensor(2.0), tensor(-1.0)).item() == near(0.220095)
    assert ocgan.mined(linear(1.0), torch.zeros(2, 1)).tolist() == [[-1], [-1]]


@pytest.mark.parametrize("estimator", [dae.DenoisingAutoencoder, adgan.ADGAN])
def test_training_halves_the_error_on_normal_images(estimator):
    images = sample("images", unlabeled=64, labeled=0).X.round()
    fits = [
        estimator(width=4, batch_size=8, lr=1e-2, max_updates=updates, random_state=0).fit(images)
        for updates in (1, 60)
    ]
    before, after = (fit.decision_function(images).mean() for fit in fits)
    assert after < before / 2


def test_tqm_stops_when_the_held_out_loss_stalls():
    held_out = []
    estimator = tqm.TQM(code=2, width=1, flow_width=2, lr=1.0, patience=2, random_state=0)
    images = sample("images", unlabeled=20, labeled=0).X[..., :4, :4]
    estimator.fit(images, on_epoch=lambda epoch, values: held_out.append(values["loss"]))
    assert len(held_out) - 1 - np.argmin(held_out) == 2


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("adgan", {"width": 2, "generator_lr": 5e-5, "search_steps": 1}),
        ("dae", {"width": 2}),
        ("dagmm", {"width": 2}),
        ("drocc", {}),
        ("drocc", {"batch_norm": "joint"}),
        ("dsvdd", {"nu": 0.1}),
        ("ocgan", {"width": 2}),
        ("tqm", {"width": 2, "code": 4, "rule": "linf"}),
    ],
)
@pytest.mark.parametrize("shape", [(1, 8, 8), (3, 15, 18)])
def test_image_methods_take_any_shape_and_score_each_image_alone(name, parameters, shape):
    images, method = np.random.default_rng(0).random((12, *shape)), methods.get(name)
    resolved = method.resolve({"max_updates": 2, **parameters}, "cpu")
    estimator = method.create(resolved, seed=0).fit(images)
    scores = methods.checked_scores(estimator, images[:3])
    assert len(set(scores)) == 3
    assert methods.checked_scores(estimator, images[2:3]) == pytest.approx(scores[2:], 1e-4, 1e-6)
