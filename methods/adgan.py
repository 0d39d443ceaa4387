"""ADGAN: an image is anomalous if a short search finds no code from which a GAN draws it."""

import copy
from collections.abc import Callable

import torch
from torch import Tensor, nn

from targbench.methods import Card, Choice, LogUniform, register
from targbench.methods.interface.parameters import Count, NonNegative, Positive
from targbench.methods.training import Adam, DeepDetector, Training, drawn, replayed
from targbench.methods.training.autoencoders import squared_error
from targbench.methods.training.budget import ImageCap, capped_batches, reporting
from targbench.methods.training.convolutions import centered, strided_decoder, strided_encoder

CAP = ImageCap(small=400, large=350)

CARD = Card(
    title="ADGAN",
    citation='Deecke, Vandermeulen, Ruff, Mandt, Kloft, "Image anomaly detection with generative '
    'adversarial networks", ECML PKDD 2018',
    summary="A Wasserstein GAN learns the normal images. The score is the error that is left "
    "after five steps of a search for the image's code, averaged over starting codes.",
    supervision="normal",
    inputs=("images",),
    deviations=(
        "The generator is frozen during the search, so that images are searched in batches. "
        "`generator_lr=5e-5` adapts it to each image, as published, and is many times slower.",
        f"To suit a CPU, smaller networks and batches, a higher rate, two starts, and {CAP}. "
        "`width=64 batch_size=128 lr=1e-4 starts=8 max_updates=10000` is the published budget.",
        "All images share their starting codes, and the search keeps batch normalisation in "
        "evaluation mode, so that a score does not depend on the images beside it.",
        "Images are not padded, and batch normalisation has PyTorch's constants, not Keras's.",
    ),
    unverified=(
        "The authors' code was not read. This follows Golan and El-Yaniv's version (2018), the "
        "source, from memory, of the published Fashion-MNIST figures.",
    ),
    space={"lr": LogUniform(1e-4, 3e-3), "search_steps": Choice(5, 10)},
    cost=2.0,
)

CODE, CRITIC_STEPS, PENALTY = 256, 2, 20.0


def gradient_penalty(critic: Callable[[Tensor], Tensor], points: Tensor) -> Tensor:
    points = points.detach().requires_grad_()
    (gradient,) = torch.autograd.grad(critic(points).sum(), points, create_graph=True)
    penalty: Tensor = PENALTY * (gradient.flatten(1).norm(dim=1) - 1).square().mean()
    return penalty


def critic_loss(critic: Callable[[Tensor], Tensor], real: Tensor, fake: Tensor) -> Tensor:
    between = torch.lerp(fake, real, torch.rand_like(real[:, :1, :1, :1]))
    return critic(fake).mean() - critic(real).mean() + gradient_penalty(critic, between)


def searched_error(
    generator: nn.Module, x: Tensor, start: Tensor, steps: int, lr: float, generator_lr: float
) -> Tensor:
    """Each image's mean squared error after the search. `generator_lr` adapts a copy."""
    z = start.repeat(len(x), 1).requires_grad_()
    optimizers = [Adam([z], lr, betas=(0.5, 0.999))]
    if generator_lr:
        generator = copy.deepcopy(generator)
        optimizers.append(Adam(generator, generator_lr, betas=(0.5, 0.999)))
    pixels = x[0].numel()
    with torch.enable_grad():
        for optimizer in optimizers * steps:
            # A sum over images, so that each code's gradient is its own image's.
            optimizer.step(squared_error(x, generator(z)).sum() / pixels)
    return squared_error(x, generator(z)) / pixels


@register("adgan", CARD)
class ADGAN(DeepDetector):
    starts: Count = 2
    search_steps: Count = 5
    search_lr: Positive = 0.25
    generator_lr: NonNegative = 0.0
    width: Count = 16
    lr: Positive = 1e-3
    batch_size: Count = 32
    max_updates: Count | None = None

    def _train(self, run: Training) -> None:
        rows, channels = centered(run.unlabeled), (self.width, 2 * self.width, 4 * self.width)
        critic = strided_encoder(run, channels, 1).initialized(nn.init.xavier_uniform_)
        self.generator_ = strided_decoder(run, channels, CODE).initialized(nn.init.xavier_uniform_)
        self.starts_ = torch.randn(self.starts, CODE, device=run.device)
        criticize, generate = (Adam(n, self.lr, betas=(0, 0.9)) for n in (critic, self.generator_))

        def fakes() -> Tensor:
            images: Tensor = self.generator_(torch.randn(self.batch_size, CODE, device=run.device))
            return images

        @replayed(criticize, generate)
        def step() -> None:
            for batch in drawn(rows, self.batch_size, CRITIC_STEPS):
                with torch.no_grad():
                    fake = fakes()
                criticize.step(critic_loss(critic, rows[batch], fake))
            generate.step(-critic(fakes()).mean())

        cap = self.max_updates or CAP.of(run)
        for _ in capped_batches(rows, self.batch_size, cap, cap, reporting(run, criticize)):
            step()

    def _score(self, x: Tensor) -> Tensor:
        parts = torch.split(centered(x), 1 if self.generator_lr else len(x))
        return torch.cat([self._mean_error(part) for part in parts])

    def _mean_error(self, x: Tensor) -> Tensor:
        search = self.search_steps, self.search_lr, self.generator_lr
        errors = [searched_error(self.generator_, x, z, *search) for z in self.starts_]
        return torch.stack(errors).mean(0)
