"""HRN: one logit is raised on normal images, while a penalty on its gradient holds it back."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from targbench.methods import Card, LogUniform, register
from targbench.methods.interface.parameters import Count, NonNegative, Positive
from targbench.methods.training import SGD, DeepDetector, Training, descent
from targbench.methods.training.budget import ImageCap, capped_batches, reporting

UPDATES = ImageCap(3000, 1000)

CARD = Card(
    title="HRN",
    citation='Hu, Wang, Qin, Ma, Liu, "HRN: a holistic approach to one class learning", '
    "NeurIPS 2020",
    summary="A bias-free network on images of unit length, trained without negatives.",
    supervision="normal",
    inputs=("images",),
    deviations=(
        "The last epoch is reported. The authors' script prints the best test AUROC of all epochs, "
        "which can be 25 points higher. On the four classes of Fashion-MNIST that we checked, that "
        "oracle is within one point of the PLAD study's re-run.",
        "All training images are used, where the authors' MNIST loader takes the first 90%.",
        f"Unless `max_updates` is given, training ends after {UPDATES}. That covers the published "
        "50 epochs on one class of Fashion-MNIST.",
    ),
    unverified=(
        "The authors' code has no Fashion-MNIST: grey images take its MNIST setup, and colour "
        "images its CIFAR-10 setup.",
    ),
    space={"lr": LogUniform(1e-3, 0.3), "penalty": LogUniform(1e-2, 1)},
    cost=0.6,
)


def normalized(images: Tensor) -> Tensor:
    """Unit length, then zero mean, as (rows, channels, pixels). Colour is shifted by 0.006."""
    x = F.normalize(images.flatten(1), dim=1)
    x = x - x.mean(1, keepdim=True) + (0.006 if images.shape[1] > 1 else 0.0)
    return x.view(*images.shape[:2], -1)


def normality_loss(logits: Tensor) -> Tensor:
    return -(logits.sigmoid() + 0.01).log().mean()


def holistic_penalty(gradient: Tensor) -> Tensor:
    """The mean 12th power of the gradient's norm: over a grey image, or over a pixel's colours."""
    return gradient.square().sum(1 if gradient.shape[1] > 1 else 2).pow(6).mean()


class Network(nn.Module):
    """Each channel has its own first layer."""

    def __init__(self, run: Training) -> None:
        super().__init__()
        channels = run.rows.shape[1]
        hidden, joint, bound = (100, (), 2000**-0.5) if channels == 1 else (300, (300,), 0.001)
        self.first = run.mlp(
            run.width // channels, hidden, activation=["leaky"], bias=False, models=channels
        )
        self.rest = run.mlp(channels * hidden, *joint, 1, activation="leaky", bias=False)
        for weights in self.parameters():
            nn.init.uniform_(weights, -bound, bound)

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.first.exact(x.transpose(0, 1))
        return self.rest.exact(hidden.transpose(0, 1).flatten(1)).flatten()


@register("hrn", CARD)
class HRN(DeepDetector):
    penalty: NonNegative = 0.1
    lr: Positive = 0.1
    epochs: Count = 50
    batch_size: Count = 100
    max_updates: Count | None = None

    def _train(self, run: Training) -> None:
        self.net_ = Network(run)
        optimizer = SGD(self.net_, self.lr, momentum=0.9)
        rows, updates = normalized(run.unlabeled), self.max_updates or UPDATES.of(run)
        step, end_epoch = descent(optimizer, self._loss), reporting(run, optimizer)
        for _, x in capped_batches(rows, self.batch_size, self.epochs, updates, end_epoch):
            step(x)

    def _loss(self, x: Tensor) -> Tensor:
        logits = self.net_(x.requires_grad_())
        [gradient] = torch.autograd.grad(logits.sum(), x, create_graph=True)
        return normality_loss(logits) + self.penalty * holistic_penalty(gradient)

    def _score(self, x: Tensor) -> Tensor:
        logits: Tensor = self.net_(normalized(x))
        return -logits
