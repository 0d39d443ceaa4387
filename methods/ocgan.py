"""OCGAN: an autoencoder whose every code is made to decode to a normal image."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from targbench.methods import Card, LogUniform, register
from targbench.methods.interface.parameters import Count, NonNegative, Positive
from targbench.methods.training import (
    Adam,
    BestWeights,
    DeepDetector,
    Training,
    in_chunks,
    replayed,
)
from targbench.methods.training.autoencoders import squared_error
from targbench.methods.training.batches import hold_out_tenth
from targbench.methods.training.budget import ImageCap, capped_batches
from targbench.methods.training.convolutions import (
    ConvNet,
    centered,
    is_small,
    strided_decoder,
    strided_encoder,
)

CAP = ImageCap(small=500, large=400)

CARD = Card(
    title="OCGAN",
    citation='Perera, Nallapati, Xiang, "OCGAN: one-class novelty detection using GANs with '
    'constrained latent representations", CVPR 2019',
    summary="Two discriminators and a search for bad codes confine a denoising autoencoder to the "
    "normal class. The score is its mean squared error.",
    supervision="normal",
    inputs=("images",),
    deviations=(
        f"To suit a CPU, an eighth of the channels, small batches, a higher rate, and at most {CAP}"
        ". `width=64 batch_size=512 lr=2e-4 max_updates=1000000` is the published budget.",
        "Images keep their size, where the authors enlarge them to 61×61. Convolutions are padded, "
        "the innermost is a dense layer, and images of up to 784 values get one stage fewer.",
        "The code is bounded by tanh and the latent discriminator gives one logit. The authors' "
        "code has a leaky ReLU and 16 sigmoids.",
        "Noise is drawn anew at each step, and none is added in scoring. Mining starts after three "
        "quarters of the updates.",
    ),
    unverified=(
        "The authors give no settings for Fashion-MNIST: `lam` and `noise` are those of their "
        "MNIST example. That the paper has tanh, and keeps the epoch with the lowest error on "
        "held-out normal images, as is done here, is from memory.",
    ),
    space={"lr": LogUniform(1e-4, 3e-3), "lam": LogUniform(10, 1000)},
    cost=2.0,
)

CODE, VISUAL_WIDTH = 16, 8
MINING_FROM, MINING_STEP = 150 / 200, 2.0


def discrimination_loss(real: Tensor, fake: Tensor) -> Tensor:
    """Cross-entropy from logits."""
    return (F.softplus(-real).mean() + F.softplus(fake).mean()) / 2


def autoencoder_loss(latent: Tensor, visual: Tensor, error: Tensor, lam: float) -> Tensor:
    """Fool both discriminators, whose logits are given, and reconstruct."""
    return 10 * F.softplus(-latent).mean() + F.softplus(-visual).mean() + lam / 2 * error.mean()


def pixel_error(x: Tensor, output: Tensor) -> Tensor:
    return squared_error(x, output) / x[0].numel()


def mined(judge: Callable[[Tensor], Tensor], v: Tensor) -> Tensor:
    """One step for each code towards those whose images `judge` takes for fakes."""
    v = v.detach().requires_grad_()
    (gradient,) = torch.autograd.grad(F.softplus(judge(v.tanh())).sum(), v)
    return v.detach() - MINING_STEP * gradient


_NORMAL = partial(nn.init.normal_, std=0.02)


def _channels(run: Training, width: int) -> Sequence[int]:
    return (width, 4 * width) if is_small(run) else (width, 2 * width, 4 * width)


def _encoder(run: Training, width: int, outputs: int) -> ConvNet:
    leaky = partial(nn.LeakyReLU, 0.2)
    net = strided_encoder(run, _channels(run, width), outputs, 5, leaky, normalize_first=False)
    return net.initialized(_NORMAL)


@register("ocgan", CARD)
class OCGAN(DeepDetector):
    lam: NonNegative = 10.0
    noise: NonNegative = 0.2
    width: Count = 8
    lr: Positive = 1e-3
    epochs: Count = 200
    batch_size: Count = 64
    max_updates: Count | None = None

    def _train(self, run: Training) -> None:
        rows, held = hold_out_tenth(run.unlabeled)
        encoder = nn.Sequential(_encoder(run, self.width, CODE), nn.Tanh())
        decoder = strided_decoder(run, _channels(run, self.width), CODE, 5, dropout=0.5)
        self.net_ = nn.Sequential(encoder, decoder.initialized(_NORMAL))
        latent, visual = run.mlp(CODE, 128, 64, 32, 1), _encoder(run, VISUAL_WIDTH, 1)
        classifier = _encoder(run, self.width, 1)
        # The three judges have separate weights, so one step on their summed losses trains each.
        judging = Adam([latent, visual, classifier], self.lr, betas=(0.5, 0.999))
        optimizer, best = Adam(self.net_, self.lr, betas=(0.5, 0.999)), BestWeights(self.net_)

        def end_epoch(epoch: int) -> None:
            best.offer(float(in_chunks(self._score, held, self.net_).mean()))
            run.report(epoch, optimizer.mean_loss())

        @replayed(judging, optimizer)
        def step(images: Tensor, mining: bool) -> None:
            x = centered(images)
            u, prior, v = centered(torch.rand(3, len(x), CODE, device=run.device))
            if mining:
                v = mined(nn.Sequential(decoder, classifier), v)
            with torch.no_grad():
                fake = decoder(u)
            code = encoder(x + self.noise * torch.randn_like(x))
            output = decoder(code)
            judging.step(
                discrimination_loss(visual(x), visual(fake))
                + discrimination_loss(latent(prior), latent(code.detach()))
                + discrimination_loss(classifier(output.detach()), classifier(fake))
            )
            logits = latent(code), visual(decoder(v.tanh()))
            optimizer.step(autoencoder_loss(*logits, pixel_error(x, output), self.lam))

        cap = self.max_updates or CAP.of(run)
        for done, images in capped_batches(rows, self.batch_size, self.epochs, cap, end_epoch):
            step(images, done >= MINING_FROM)
        best.restore()

    def _score(self, x: Tensor) -> Tensor:
        x = centered(x)
        return pixel_error(x, self.net_(x))
