"""PIA-WAL: DevNet's scorer, with extra normal rows from a GAN that imitates the hard ones."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import count, cycle, islice

import torch
from torch import Tensor

from targbench.methods import Card, Integers, LogUniform, register
from targbench.methods.devnet import deviation_terms
from targbench.methods.interface.parameters import Count, Natural, NonNegative, Positive
from targbench.methods.training import (
    MLP,
    Adam,
    DeepDetector,
    RMSprop,
    Training,
    drawn,
    in_chunks,
    replayed,
    shuffled,
)
from targbench.methods.training.epochs import keep_best_epoch

CARD = Card(
    title="PIA-WAL",
    citation='Zong, Zhou, Pavlovski, Qian, "Peripheral instance augmentation for end-to-end '
    'anomaly detection using weighted adversarial learning", DASFAA 2022',
    summary="A weighted Wasserstein GAN imitates the unlabelled rows that a deviation network "
    "finds hard, and the network learns the imitations as normal.",
    supervision="anomalies",
    deviations=(
        "A smaller GAN budget: 500 iterations in its first epoch, since it oscillates for about "
        "400, and 10 in each later one, on batches of 64; and the scorer cycles through 32 "
        "batches of generated rows an epoch. The authors' budget, about 35 times the cost, is "
        "`first_gan_steps=1000`, `gan_steps=1000`, `gan_batch_size=256`, and `fresh_batches` no "
        "less than the batches of an epoch.",
        "All 30 epochs are trained, and the one of lowest loss is kept. The authors' `patience=2` "
        "stops on the noise that the generator's quality adds to the loss: on NSL-KDD it ended "
        "one fit of two at an AUPRC of 0.69, where 30 epochs give 0.83 to 0.92.",
        "An epoch has at least `min_steps` batches, without which the scorer hardly trains on a "
        "small table.",
    ),
    unverified=(
        "It follows the authors' notebook, which does not run as published; of the paper only the "
        "abstract was available.",
        "The Keras defaults for initialisation, LeakyReLU, RMSprop and clipping are from memory.",
    ),
    space={"lr": LogUniform(3e-5, 1e-2), "hidden": Integers(10, 100), "l2": LogUniform(1e-5, 0.1)},
    cost=1.3,
)
MARGIN, NOISE, CRITIC_STEPS = 5.0, 32, 5


def acceptance(scores: Tensor) -> Tensor:
    """How likely an unlabelled row is to be imitated. Beyond the margin it may be an anomaly."""
    return scores.abs().tanh() * (scores.abs() <= MARGIN)


def critic_loss(weights: Tensor, on_real: Tensor, on_fake: Tensor, norms: Tensor) -> Tensor:
    """The weighted Wasserstein loss, and the penalty on the norms of the critic's slopes."""
    return (weights * (on_fake - on_real)).mean() + 10 * weights.mean() * (
        norms - 1
    ).square().mean()


def scorer_loss(scores: Tensor, is_anomaly: Tensor, weights: Tensor) -> Tensor:
    return (weights * deviation_terms(scores, is_anomaly, MARGIN)).mean()


def slope_norms(critic: MLP, x: Tensor) -> Tensor:
    """The norm of a ReLU network's gradient at each row, without differentiating twice."""
    *hidden, last = (layer.single() for layer in critic.layers())
    outputs = [x]
    with torch.no_grad():
        for weight, bias in hidden:
            outputs.append(torch.nn.functional.linear(outputs[-1], weight.T, bias).relu_())
    slope = last.weight.T.to(outputs[-1].dtype)
    for layer, output in zip(hidden[::-1], outputs[:0:-1], strict=True):
        slope = (slope * output.sign()) @ layer.weight.T
    norms: Tensor = torch.linalg.vector_norm(slope.float(), dim=1)
    return norms


class ClippedRMSprop(RMSprop):
    """Clips each layer's weights and biases to norm 1 on their own, as tf.keras does."""

    def __init__(self, net: MLP, lr: float) -> None:
        super().__init__(net, lr)
        self._sizes = [size for i, o in net.shapes for size in (i * o, o)]

    def _update(self, gradients: tuple[Tensor, ...]) -> None:
        for part in gradients[0].split_with_sizes(self._sizes):
            part.div_(torch.linalg.vector_norm(part).clamp_(min=1))
        super()._update(gradients)


class GAN:
    def __init__(self, run: Training, size: int) -> None:
        self.run, self.size = run, size
        self.generator = run.mlp(NOISE, 512, 512, 512, run.width, init="glorot")
        self.critic = run.mlp(run.width, 128, 64, 1, init="glorot")
        self.for_generator, self.for_critic = (
            Adam(net, 1e-4, betas=(0.5, 0.9), eps=1e-7) for net in (self.generator, self.critic)
        )

    def noise(self, rows: int) -> Tensor:
        return torch.randn(rows, NOISE, device=self.run.device)

    def generate(self, noise: Tensor) -> Tensor:
        return torch.nn.functional.leaky_relu(self.generator(noise), 0.3)

    @torch.no_grad()
    def batches(self, size: int, steps: int) -> Iterator[Tensor]:
        """Generated rows, several batches to a product."""
        for done in range(0, steps, 8):
            number = min(8, steps - done)
            yield from self.generate(self.noise(number * size)).chunk(number)

    def imitate(self, scores: Tensor, steps: int) -> float:
        """Train on the unlabelled rows that score far from 0; give the imitations' quality q."""
        chances, size = acceptance(scores), self.size
        if not steps or not chances.any():
            return 0.0
        picks = torch.multinomial(chances, steps * CRITIC_STEPS * size, replacement=True)
        iteration = replayed(self.for_critic, self.for_generator)(partial(self._iteration, scores))
        for batches in picks.view(steps, CRITIC_STEPS, size):
            loss = iteration(batches)
        return math.exp(-abs(loss.item()))

    def _iteration(self, scores: Tensor, batches: Tensor) -> Tensor:
        """The critic's step on each batch, then the generator's. Gives the critic's last loss."""
        noise = self.noise(CRITIC_STEPS * self.size)
        with torch.no_grad():
            earlier = self.generate(noise[: -self.size])
        last = self.generate(noise[-self.size :])
        fakes = *earlier.chunk(CRITIC_STEPS - 1), last.detach()
        for batch, fake in zip(batches, fakes, strict=True):
            real = self.run.unlabeled.index_select(0, batch)
            loss = self._critic_loss(real, fake, scores[batch].abs())
            self.for_critic.step(loss)
        self.for_generator.step(-self.critic(last).mean())
        return loss.detach()

    def _critic_loss(self, real: Tensor, fake: Tensor, weights: Tensor) -> Tensor:
        on_real, on_fake = self.critic(torch.cat([real, fake])).view(2, -1)
        with self.run.autocast():
            norms = slope_norms(self.critic, fake.lerp(real, torch.rand_like(real[:, :1])))
        return critic_loss(weights, on_real, on_fake, norms)


@register("piawal", CARD)
class PIAWAL(DeepDetector):
    hidden: Count = 20
    l2: NonNegative = 0.01
    lr: Positive = 1e-4
    epochs: Count = 30
    patience: Count = 30
    min_steps: Count = 150
    first_gan_steps: Natural = 500
    gan_steps: Natural = 10
    gan_batch_size: Count = 64
    fresh_batches: Count = 32
    batch_size: Count = 128

    def _train(self, run: Training) -> None:
        U, A, size = run.unlabeled, run.labeled, min(self.batch_size, len(run.unlabeled))
        net = self.net_ = run.mlp(run.width, self.hidden, 1, init="glorot")
        gan, epochs = GAN(run, self.gan_batch_size), count(1)
        steps = max(len(U) // size, self.min_steps)

        def batches() -> Iterator[tuple[Tensor, ...]]:
            sources: list[Iterator[Tensor]] = [
                (U.index_select(0, batch) for batch in shuffled(U, size, steps)),
                (A.index_select(0, batch) for batch in drawn(A, size, steps)),
            ]
            shares = [1.0, 1.0]
            if (epoch := next(epochs)) > 1:
                budget = self.first_gan_steps if epoch == 2 else self.gan_steps
                shares.append(gan.imitate(in_chunks(self._score, U), budget))
                generated = gan.batches(size, min(steps, self.fresh_batches))
                sources.append(islice(cycle(generated), steps))
            weights = torch.tensor(shares, device=run.device).repeat_interleave(size)
            is_anomaly = torch.arange(len(weights), device=run.device) // size == 1
            for parts in zip(*sources, strict=True):
                yield torch.cat(parts), is_anomaly, weights

        def loss(x: Tensor, is_anomaly: Tensor, weights: Tensor) -> Tensor:
            fit = scorer_loss(net(x).flatten(), is_anomaly, weights)
            return fit + self.l2 * net.first_layer_penalty()

        optimizer = ClippedRMSprop(net, self.lr)
        keep_best_epoch(net, optimizer, loss, batches, self.epochs, run.report, self.patience)

    def _score(self, x: Tensor) -> Tensor:
        return self.net_.exact(x).flatten()
