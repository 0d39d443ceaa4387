"""DROCC: a classifier tells normal rows from adversarial points on a shell around each."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from targbench.methods import Card, LogUniform, register
from targbench.methods.interface.parameters import Count, NonNegative, Positive
from targbench.methods.training import Adam, DeepDetector, Training, descent
from targbench.methods.training.budget import ImageCap, capped_batches, reporting
from targbench.methods.training.convolutions import is_small, lenet_classifier, lenet_encoder
from targbench.methods.training.scaling import Standardize

CAP, TABLE_CAP = ImageCap(small=250, large=50), 1500

CARD = Card(
    title="DROCC",
    citation='Goyal, Raghunathan, Jain, Simhadri, Jain, "DROCC: deep robust one-class '
    'classification", ICML 2020',
    summary="Negatives are found by gradient ascent at a set distance from each normal row. The "
    "score is minus the classifier's logit for normal.",
    supervision="normal",
    inputs=("table", "images"),
    deviations=(
        "The last epoch is kept. The authors' code keeps the one that is best on the test set.",
        "The ascent covers the authors' 0.05 in 5 steps on tables and in one on images, not in "
        "50: that is far less than the radius, so negatives are nearly random either way.",
        f"Tables get at most {TABLE_CAP:,} updates, and images at most {CAP}. "
        "`ascent_steps=50 max_updates=1000000` is the published budget.",
        "The authors tune each dataset and class. Here a table's radius is the root of its number "
        "of features (2.4 and 16.6 for their 2.5 and 16), and it is trained as Thyroid is, or as "
        "Arrhythmia if it has more features than rows. Images of over 784 values get the settings "
        "of CIFAR-10's first class.",
        "A column that is constant in training is not scaled; the authors divide it by 1e-4.",
    ),
    unverified=(
        "The authors give nothing for Fashion-MNIST: it gets PLAD's classifier, and the paper's "
        "rule of thumb for the radius, 14. With these it is at chance on `multiclass_normal` "
        "(AUROC 0.49 in one run, against 0.68 in PLAD's table). The cause is not established.",
    ),
    space={"radius": LogUniform(0.5, 40), "lr": LogUniform(1e-4, 1e-2), "mu": LogUniform(0.25, 2)},
    cost=0.3,
)


def lengths(h: Tensor) -> Tensor:
    result: Tensor = torch.linalg.vector_norm(h, dim=tuple(range(1, h.ndim)), keepdim=True)
    return result


def onto_shell(h: Tensor, radius: float, gamma: float) -> Tensor:
    """Rescale each offset to a length between radius and gamma times radius."""
    length = lengths(h)
    return h * (length.clamp(radius, gamma * radius) / length)


def ascended(net: Callable[[Tensor], Tensor], x: Tensor, h: Tensor, step: float) -> Tensor:
    """One normalised step on softplus(f(x + h)), whose gradient points the same way as f's."""
    point = (x + h).requires_grad_()
    (gradient,) = torch.autograd.grad(net(point).sum(), point)
    return torch.addcdiv(h, gradient, lengths(gradient) + 1e-12, value=step)


def drocc_loss(normal: Tensor, adversarial: Tensor, mu: float) -> Tensor:
    """Cross-entropy from logits, with label 1 for normal rows."""
    return F.softplus(-normal).mean() + mu * F.softplus(adversarial).mean()


@dataclass(frozen=True)
class _Setup:
    """The authors' settings for one kind of input."""

    radius: float
    gamma: float = 2.0
    lr: float = 1e-3
    epochs: int = 100
    warm_up: float = 0.0
    """The share of training without negatives."""
    drops: tuple[float, ...] = (0.4, 0.8)
    """The shares of the rest after which the rate is divided by ten."""

    @classmethod
    def of(cls, run: Training) -> "_Setup":
        root = run.width**0.5
        if run.rows.ndim > 2:
            return cls(root / 2) if is_small(run) else cls(8.0, gamma=1.0)
        table = cls(root, warm_up=0.5, drops=(0.3, 0.6, 0.9))
        like_arrhythmia = run.width > len(run.unlabeled)
        return replace(table, lr=1e-4, epochs=200, warm_up=0.25) if like_arrhythmia else table

    def rate_factor(self, done: float) -> float:
        rest = (done - self.warm_up) / (1 - self.warm_up)
        return 0.1 ** sum(rest > drop for drop in self.drops)


def classifier(run: Training) -> nn.Module:
    if run.rows.ndim == 2:
        return run.mlp(run.width, 128, 1)
    if is_small(run):
        return lenet_classifier(run)
    return lenet_encoder(run, (32, 64, 128), (128, 64, 1))


@register("drocc", CARD)
class DROCC(DeepDetector):
    """None stands for the input's default."""

    radius: Positive | None = None
    gamma: Annotated[float, Field(ge=1)] | None = None
    mu: NonNegative = 1.0
    ascent_steps: Count | None = None
    ascent_length: NonNegative = 0.05
    batch_norm: Literal["joint", "separate"] = "separate"
    """The authors normalise images and their negatives apart, and let the ascent move the
    running statistics. "joint" does neither."""
    lr: Positive | None = None
    epochs: Count | None = None
    batch_size: Count = 256
    max_updates: Count | None = None

    def _train(self, run: Training) -> None:
        setup, table = _Setup.of(run), run.rows.ndim == 2
        lr, epochs = self.lr or setup.lr, self.epochs or setup.epochs
        cap = self.max_updates or (TABLE_CAP if table else CAP.of(run))
        shell = self.radius or setup.radius, self.gamma or setup.gamma
        steps = self.ascent_steps or (5 if table else 1)
        self.scale_, self.net_ = Standardize(run.unlabeled), classifier(run)
        optimizer = Adam(self.net_, lr)

        def loss(x: Tensor, warming_up: bool) -> Tensor:
            if warming_up:
                return F.softplus(-self.net_(x)).mean()
            negatives = self._negatives(x, steps, *shell)
            if table or self.batch_norm == "joint":
                normal, adversarial = self.net_(torch.cat([x, negatives])).chunk(2)
            else:
                normal, adversarial = self.net_(x), self.net_(negatives)
            return drocc_loss(normal, adversarial, self.mu)

        step = descent(optimizer, loss)
        for done, x in capped_batches(
            self.scale_(run.unlabeled), self.batch_size, epochs, cap, reporting(run, optimizer)
        ):
            optimizer.lr = lr * setup.rate_factor(done)
            step(x, done < setup.warm_up)

    def _negatives(self, x: Tensor, steps: int, radius: float, gamma: float) -> Tensor:
        self.net_.train(x.ndim == 2 or self.batch_norm == "separate")
        h = torch.randn_like(x)
        for step in range(1, steps + 1):
            h = ascended(self.net_, x, h, self.ascent_length / steps)
            # After each fifth of the way, which is every tenth of the authors' 50 steps.
            if 5 * step // steps > 5 * (step - 1) // steps:
                h = onto_shell(h, radius, gamma)
        self.net_.train()
        return x + h

    def _score(self, x: Tensor) -> Tensor:
        logits: Tensor = self.net_(self.scale_(x))
        return -logits.flatten()
