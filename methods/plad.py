"""PLAD: a classifier learns to tell normal rows from their learned, small perturbations."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from targbench.methods import Card, Choice, LogUniform, register
from targbench.methods.interface.parameters import Count, NonNegative, Positive
from targbench.methods.training import Adam, DeepDetector, Training, replayed, shuffled
from targbench.methods.training.budget import ImageCap, capped_batches, reporting
from targbench.methods.training.convolutions import ConvNet, lenet_classifier
from targbench.methods.training.scaling import Standardize

Reduction = Literal["mean", "sum"]
Normalization = Literal["none", "feature", "sample"]


class Defaults(NamedTuple):
    lam: float
    lr: float
    normalization: Normalization
    reduction: Reduction


TABLES = Defaults(lam=3.0, lr=1e-3, normalization="none", reduction="sum")
IMAGES = Defaults(lam=0.1, lr=2e-5, normalization="sample", reduction="mean")
TABLE_UPDATES = 5000
IMAGE_UPDATES = ImageCap(300, 100)

CARD = Card(
    title="PLAD",
    citation='Cai, Fan, "Perturbation learning based anomaly detection", NeurIPS 2022',
    summary="A variational perturbator and a classifier minimise one loss on normal rows. "
    "Nothing makes the perturbations surround the data: on inputs in [0, 1] they start by "
    "shrinking rows towards zero, so it finds unusually low values, and can rank unusually high "
    "ones below normal rows.",
    supervision="normal",
    inputs=("table", "images"),
    deviations=(
        f"Unless `max_updates` is given, tables get {TABLE_UPDATES:,} updates at most, spread over "
        "the epochs (fewer than 100 full passes above about 6,400 rows), and images get "
        f"{IMAGE_UPDATES}. Raise it for the published 100 epochs.",
        "On tables the perturbation's size and the KL term are summed over features, as in the "
        "authors' slides, on min-max scaled input. On validation rows of four tables, with all "
        "anomalies as positives, that gave a mean AUROC of 0.64; averaging over features gave "
        "0.43, and z-scores 0.59 or 0.60. `one_class` uses z-scores (`normalization=feature`).",
        "The last epoch is reported, and ranked by top-k F1. The published tabular figures are far "
        "above that. They are close to DROCC's lenient F1 at the best test epoch, which suggests, "
        "but does not show, that they were measured so.",
        f"Tables take `lam={TABLES.lam:g}` and `lr={TABLES.lr:g}`. Images of any class take "
        f"`lam={IMAGES.lam:g}` and `lr={IMAGES.lr:g}` with the averaged loss, and each is "
        "z-scored by itself. This was chosen among about 20 settings, each tried on two or four "
        "classes of Fashion-MNIST. Only training images were used, with those of the other classes "
        "as anomalies.",
        "At those settings the perturbations of images stay large, so the classifier learns the "
        "class's shape against noise. With the small ones that the paper describes (`lam=5`, "
        "rates from 0.0001), AUROC on the two classes tried fell as training went on.",
        "Z-scoring each image removes its contrast, and PLAD is then below chance on means of two "
        "images. `multiclass_normal` therefore sets `normalization=feature`, a choice also made on "
        "training images.",
        "The log-variance is capped at 4 on images and at 30 on tables. It overflows otherwise: on "
        "images at a rate of 0.001, and on the z-scores of rare categories.",
    ),
    unverified=(
        "The authors' code and the paper's body were not available: this follows their slides and "
        "a third party's port.",
        "The tabular classifier, `lam`, the KL weight, the rate and the epochs are from memory; "
        "the batch size is our choice.",
        "The classifier for 28×28 images is from memory, and that for larger ones from the port. "
        "The paper's settings for each class of images were not recovered.",
    ),
    space={
        "lam": LogUniform(0.1, 100),
        "lr": LogUniform(1e-4, 1e-2),
        "reduction": Choice("mean", "sum"),
    },
    cost=0.7,
)


def discrimination_loss(clean: Tensor, perturbed: Tensor) -> Tensor:
    """Cross-entropy from logits: label 0 for a row and 1 for its perturbation."""
    return (F.softplus(clean) + F.softplus(-perturbed)).mean()


def perturbation_size(alpha: Tensor, beta: Tensor) -> Tensor:
    """|alpha - 1|^2 + |beta|^2, as a mean over rows and features."""
    return ((alpha - 1).square() + beta.square()).mean()


def kl_divergence(mu: Tensor, log_variance: Tensor) -> Tensor:
    """From N(0, I), as a mean over rows and features."""
    return ((mu.square() + log_variance.exp() - log_variance).mean() - 1) / 2


def normalizer(kind: Normalization, rows: Tensor) -> nn.Module:
    """Z-scores: of each column or channel by the training rows, or of each sample by itself."""
    if kind == "sample":
        return nn.LayerNorm(rows.shape[1:], elementwise_affine=False)
    return Standardize(rows) if kind == "feature" else nn.Identity()


class Perturbator(nn.Module):
    """A fully connected VAE as wide as its input, which decodes to alpha and beta."""

    def __init__(self, run: Training) -> None:
        super().__init__()
        d = run.width
        self.encoder = run.mlp(d, d, 2 * d, activation="leaky")
        self.decoder = run.mlp(d, d, 2 * d, activation="leaky")

    def forward(
        self, x: Tensor, noise: torch.Generator | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """x * alpha + beta, the size of that change, and the KL term."""
        mu, log_variance = self.encoder(x.flatten(1)).chunk(2, 1)
        log_variance = log_variance.clamp(max=4 if x.ndim > 2 else 30)
        draw = torch.randn(mu.shape, generator=noise, device=mu.device)
        z = torch.addcmul(mu, (log_variance / 2).exp(), draw)
        beta, alpha = self.decoder(z).chunk(2, 1)
        perturbed = torch.addcmul(beta, x.flatten(1), alpha).view_as(x)
        return perturbed, perturbation_size(alpha, beta), kl_divergence(mu, log_variance)


@register("plad", CARD)
class PLAD(DeepDetector):
    """A parameter left at None takes its value from `TABLES` or `IMAGES`."""

    lam: NonNegative | None = None
    kl_weight: NonNegative = 1.0
    reduction: Reduction | None = None
    normalization: Normalization | None = None
    hidden: Count = 20
    lr: Positive | None = None
    epochs: Count = 100
    batch_size: Count = 128
    max_updates: Count | None = None

    def _train(self, run: Training) -> None:
        images = run.rows.ndim > 2
        usual = IMAGES if images else TABLES
        self.scale_ = normalizer(self.normalization or usual.normalization, run.unlabeled)
        rows = self.scale_(run.unlabeled)
        self.perturbator_ = Perturbator(run)
        self.classifier_ = lenet_classifier(run) if images else run.mlp(run.width, self.hidden, 1)
        optimizer = Adam([self.perturbator_, self.classifier_], self.lr or usual.lr)
        lam = usual.lam if self.lam is None else self.lam
        scale = run.width if (self.reduction or usual.reduction) == "sum" else 1

        @replayed(optimizer)
        def step(x: Tensor) -> None:
            perturbed, size, divergence = self.perturbator_(x)
            logits = self.classifier_(torch.cat([x, perturbed]))
            optimizer.step(
                discrimination_loss(*logits.chunk(2))
                + lam * scale * size
                + self.kl_weight * scale * divergence
            )

        for x in self._batches(run, rows, optimizer):
            step(x)

    def _batches(self, run: Training, rows: Tensor, optimizer: Adam) -> Iterator[Tensor]:
        """The cap ends training early on images, and shortens each epoch on tables."""
        end_epoch = reporting(run, optimizer)
        if rows.ndim > 2:
            cap = self.max_updates or IMAGE_UPDATES.of(run)
            for _, x in capped_batches(rows, self.batch_size, self.epochs, cap, end_epoch):
                yield x
            return
        cap = self.max_updates or TABLE_UPDATES
        steps = max(min(len(rows) // self.batch_size, cap // self.epochs), 1)
        for epoch in range(1, self.epochs + 1):
            for batch in shuffled(rows, self.batch_size, steps):
                yield rows.index_select(0, batch)
            end_epoch(epoch)

    def _score(self, x: Tensor) -> Tensor:
        logits: Tensor = self.classifier_(self.scale_(x))
        return logits.flatten()

    def embeddings(self, X: ArrayLike) -> dict[str, NDArray[np.float32]]:
        """The classifier's last hidden layer, for each row and for one perturbation of it."""
        noise = torch.Generator(self.device_).manual_seed(0)

        def both(x: Tensor) -> Tensor:
            x = self.scale_(x)
            return torch.stack([self._hidden(x), self._hidden(self.perturbator_(x, noise)[0])], 1)

        rows, perturbed = self._for_rows(both, X).unbind(1)
        return {"rows": rows.numpy(), "perturbed": perturbed.numpy()}

    def _hidden(self, x: Tensor) -> Tensor:
        if isinstance(self.classifier_, ConvNet):
            return self.classifier_.last_hidden(x)
        return self.classifier_.first_hidden(x)
