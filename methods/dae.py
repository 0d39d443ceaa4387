"""DAE: a denoising autoencoder for images, scored by its reconstruction error."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from targbench.methods import Card, Choice, LogUniform, register
from targbench.methods.interface.parameters import Count, NonNegative, Positive
from targbench.methods.training import Adam, DeepDetector, Training, descent
from targbench.methods.training.autoencoders import squared_error
from targbench.methods.training.budget import ImageCap, capped_batches, reporting
from targbench.methods.training.convolutions import residual_decoder, residual_encoder

CAP = ImageCap(small=1000, large=800)

CARD = Card(
    title="Denoising autoencoder",
    citation="Vincent et al., ICML 2008, as a baseline of Wang, Sun, Yu, "
    '"Multivariate triangular quantile maps for novelty detection", NeurIPS 2019',
    summary="TQM's autoencoder learns to remove Gaussian noise. The score is its squared error on "
    "the clean image.",
    supervision="normal",
    inputs=("images",),
    deviations=(
        f"To suit a CPU, a quarter of TQM's channels, small batches, and at most {CAP}. "
        "`width=32 batch_size=128 max_updates=1000000` is the full budget.",
    ),
    unverified=(
        "The network, noise and training behind the published figures are not known: all are our "
        "choices. That DAE stands for a denoising autoencoder there is from memory.",
    ),
    reconstruction=True,
    space={"lr": LogUniform(1e-4, 1e-2), "noise": LogUniform(0.02, 0.5), "code": Choice(16, 64)},
    cost=2.0,
)


def denoising_loss(net: Callable[[Tensor], Tensor], x: Tensor, noise: Tensor) -> Tensor:
    """The target is the clean image."""
    return squared_error(x, net(x + noise)).mean()


@register("dae", CARD)
class DenoisingAutoencoder(DeepDetector):
    noise: NonNegative = 0.1
    code: Count = 64
    width: Count = 8
    lr: Positive = 1e-3
    epochs: Count = 100
    batch_size: Count = 64
    max_updates: Count | None = None

    def _train(self, run: Training) -> None:
        shape = run, self.width, self.code
        self.net_ = nn.Sequential(residual_encoder(*shape), residual_decoder(*shape))
        optimizer, cap = Adam(self.net_, self.lr), self.max_updates or CAP.of(run)
        step = descent(optimizer, partial(denoising_loss, self.net_))
        for _, x in capped_batches(
            run.unlabeled, self.batch_size, self.epochs, cap, reporting(run, optimizer)
        ):
            step(x, self.noise * torch.randn_like(x))

    def _score(self, x: Tensor) -> Tensor:
        return squared_error(x, self.net_(x))
