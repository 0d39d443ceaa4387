"""DAGMM: a Gaussian mixture over an autoencoder's code and error, trained with it."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from targbench.methods import Card, Choice, Integers, LogUniform, register
from targbench.methods.interface.parameters import Count, NonNegative, Positive
from targbench.methods.training import Adam, DeepDetector, Training, in_chunks
from targbench.methods.training.autoencoders import (
    DAGMM_PAPER,
    RECIPE_RULE,
    Recipe,
    Widths,
    squared_error,
)
from targbench.methods.training.budget import ImageCap, capped_batches
from targbench.methods.training.convolutions import centered, strided_decoder, strided_encoder
from targbench.methods.training.scaling import Standardize

CAP, TABLE_CAP = ImageCap(small=450, large=400), 2000

CARD = Card(
    title="DAGMM",
    citation=DAGMM_PAPER,
    summary="The score is the energy, under a Gaussian mixture, of a row's code, relative error "
    "and cosine with its reconstruction.",
    supervision="normal",
    inputs=("table", "images"),
    deviations=(
        f"Tables get at most {TABLE_CAP:,} updates, at ten times the rate. "
        "`lr=1e-4 max_updates=1000000` is the published budget. The cap costs accuracy on "
        "Thyroid: under the paper's evaluation F1 is 35 ± 14 against the published 49, and "
        "50 ± 14 with `max_updates=8000`.",
        RECIPE_RULE,
        "The paper has no images: they follow Golan and El-Yaniv's version (2018), unpadded, with "
        f"a quarter of its channels and at most {CAP}. `width=64 max_updates=1000000` is its "
        "budget.",
        "The mixture that scores is estimated once, from all training rows.",
    ),
    unverified=(
        "No authors' code is known. The paper does not state its jitter on covariances: 1e-6 is "
        "our choice.",
        "Nor does it state the input scaling. Z-scores (`standardize=true`) did badly on "
        "Arrhythmia's test rows, so both were compared on validation rows of four other tables, "
        "where min-max led (mean AUROC 0.78 against 0.74). It is the default.",
    ),
    space={
        "lr": LogUniform(1e-4, 1e-2),
        "components": Integers(1, 8),
        "energy_weight": LogUniform(0.01, 1),
        "standardize": Choice(True, False),
    },
    cost=1.0,
)


class Mixture(NamedTuple):
    weight: Tensor
    mean: Tensor
    covariance: Tensor


def error_features(x: Tensor, output: Tensor) -> Tensor:
    """|x - output| / |x| and the cosine, in float64 like all that the mixture computes."""
    x, output = x.flatten(1), output.flatten(1)
    length = x.norm(dim=1).double().clamp(min=1e-12)
    cosine = (x * output).sum(1) / (length * output.norm(dim=1)).clamp(min=1e-12)
    return torch.stack([(x - output).norm(dim=1) / length, cosine], 1)


def estimate(z: Tensor, memberships: Tensor, jitter: float) -> Mixture:
    """The paper's phi, mu and Sigma, through which gradients flow."""
    mass = memberships.sum(0).clamp(min=1e-12)
    shares = (memberships / mass).T
    mean = shares @ z
    offsets = z.T - mean[..., None]
    covariance = (offsets * shares[:, None]) @ offsets.mT
    return Mixture(mass / len(z), mean, covariance + jitter * torch.eye(z.shape[1]).to(z))


def energy(z: Tensor, mixture: Mixture) -> Tensor:
    """Minus the log density, which stays exact for far outliers."""
    factor = torch.linalg.cholesky(mixture.covariance)
    whitened = torch.linalg.inv(factor) @ (z.T - mixture.mean[..., None])
    log_scale = mixture.weight.log() - factor.diagonal(0, 1, 2).log().sum(1)
    terms = log_scale[:, None] - (whitened * whitened).sum(1) / 2
    result: Tensor = z.shape[1] / 2 * math.log(2 * math.pi) - terms.logsumexp(0)
    return result


def singularity_penalty(mixture: Mixture) -> Tensor:
    return mixture.covariance.diagonal(0, 1, 2).reciprocal().sum()


@dataclass(frozen=True)
class _Setup:
    """What differs between the paper's tables and Golan and El-Yaniv's images."""

    recipe: Recipe
    hidden: tuple[int, ...] = (10,)
    error_weight: float = 1.0
    energy_weight: float = 0.1
    penalty_weight: float = 0.005
    jitter: float = 1e-6


_IMAGES = _Setup(
    Recipe(widths=(5,), components=3, batch_size=256, epochs=200),
    hidden=(64, 10),
    energy_weight=0.01,
    penalty_weight=0.0005,
    jitter=1e-3,
)


def estimation_network(run: Training, *widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for fan_in, fan_out in pairwise(widths):
        layers += [nn.Linear(fan_in, fan_out), nn.Tanh(), nn.Dropout(0.5)]
    return nn.Sequential(*layers[:-2]).to(run.device)


@register("dagmm", CARD)
class DAGMM(DeepDetector):
    """None stands for the published value for the input."""

    widths: Widths | None = None
    components: Count | None = None
    energy_weight: NonNegative | None = None
    standardize: bool = False
    width: Count = 16
    lr: Positive = 1e-3
    epochs: Count | None = None
    batch_size: Count | None = None
    max_updates: Count | None = None

    def _train(self, run: Training) -> None:
        setup, cap = self._build(run)
        recipe, rows = setup.recipe, run.unlabeled
        components = self.components or recipe.components
        estimator = estimation_network(run, recipe.widths[-1] + 2, *setup.hidden, components)
        weight = setup.energy_weight if self.energy_weight is None else self.energy_weight
        optimizer = Adam([self.encoder_, self.decoder_, estimator], self.lr)

        def mixture_of(z: Tensor) -> Mixture:
            return estimate(z, estimator(z.float()).double().softmax(1), setup.jitter)

        def freeze_mixture() -> None:
            z = in_chunks(lambda x: self._compress(x)[0], rows, self.encoder_, self.decoder_)
            with torch.no_grad():
                estimator.eval()
                self.mixture_ = mixture_of(z)
                estimator.train()

        def end_epoch(epoch: int) -> None:
            if run.observed:
                freeze_mixture()
            run.report(epoch, optimizer.mean_loss())

        size, epochs = self.batch_size or recipe.batch_size, self.epochs or recipe.epochs
        for _, x in capped_batches(rows, size, epochs, self.max_updates or cap, end_epoch):
            z, error = self._compress(x)
            mixture = mixture_of(z)
            optimizer.step(
                setup.error_weight * error.mean()
                + weight * energy(z, mixture).mean()
                + setup.penalty_weight * singularity_penalty(mixture)
            )
        freeze_mixture()

    def _build(self, run: Training) -> tuple[_Setup, int]:
        self.encoder_: nn.Module
        self.decoder_: nn.Module
        if run.rows.ndim == 2:
            recipe = Recipe.of(run, self.widths)
            self.scale_ = Standardize(run.unlabeled) if self.standardize else nn.Identity()
            self.encoder_, self.decoder_ = recipe.autoencoder(run)
            return _Setup(recipe), TABLE_CAP
        shape = run, (self.width, 2 * self.width, 4 * self.width), _IMAGES.recipe.widths[-1]
        self.encoder_ = strided_encoder(*shape).initialized(nn.init.xavier_uniform_)
        self.decoder_ = strided_decoder(*shape).initialized(nn.init.xavier_uniform_)
        return replace(_IMAGES, error_weight=1 / run.width), CAP.of(run)

    def _compress(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The paper's z, and the squared reconstruction error."""
        x = self.scale_(x) if x.ndim == 2 else centered(x)
        code = self.encoder_(x)
        output = self.decoder_(code)
        return torch.cat([code, error_features(x, output)], 1), squared_error(x, output)

    def _score(self, x: Tensor) -> Tensor:
        return energy(self._compress(x)[0], self.mixture_)
