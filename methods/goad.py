"""GOAD: a network tells apart random projections of normal rows, and confuses those of others."""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional as F

from targbench.methods import Card, Choice, LogUniform, register
from targbench.methods.interface.parameters import Count, NonNegative, Positive
from targbench.methods.training import Adam, DeepDetector, Training, replayed
from targbench.methods.training.budget import capped_batches
from targbench.methods.training.scaling import Standardize

LARGE = 10_000

CARD = Card(
    title="GOAD",
    citation='Bergman, Hoshen, "Classification-based anomaly detection for general data", '
    "ICLR 2020",
    summary="Each z-scored row has many random linear views. A row is anomalous if its views do "
    "not land nearest to their own centres. On small tables the authors train for one epoch, "
    "which leaves the network close to random.",
    supervision="normal",
    deviations=(
        "It follows the authors' code, which has no offset in the views, and no floor under the "
        "probabilities.",
        "The features are taken after the last LeakyReLU. Before it, the one-layer network is "
        "linear, all centres lie at zero, and top-k F1 on Thyroid is at chance.",
        "Parameters left at None take the authors' values for Thyroid and Arrhythmia (256 views "
        f"of width 32, one layer of 8, one epoch) up to {LARGE:,} rows, and those for KDD (64 "
        "views of width 64, five layers of 32, 25 epochs) above.",
        "Training ends after `max_updates`. Raise it for the published budget on large tables.",
        "The last, partial batch of an epoch is left out.",
    ),
    space={"lr": LogUniform(1e-4, 1e-2), "layers": Choice(1, 5), "epochs": Choice(1, 5, 25)},
    cost=0.9,
)


def nearness(z: Tensor, centers: Tensor) -> Tensor:
    """-|z - c|^2 for each row, view and centre, less the term |z|^2 that all centres share."""
    return F.linear(z, 2 * centers, -centers.square().sum(1))


def triplet_center_loss(z: Tensor) -> Tensor:
    """Each view should be nearer to its own centre than to any other, by a margin of 1."""
    centers = z.mean(0)
    with torch.no_grad():
        others = nearness(z, centers)
        others.diagonal(dim1=1, dim2=2).fill_(-torch.inf)
        nearest = others.max(2).indices
    rivals = centers.index_select(0, nearest.flatten()).view_as(z)
    return F.relu(((z - centers).square() - (z - rivals).square()).sum(2) + 1).mean()


def own_view_losses(logits: Tensor) -> Tensor:
    """The cross-entropy of each row's views, whose labels are their positions."""
    rows, views, _ = logits.shape
    labels = torch.arange(views, device=logits.device).repeat(rows)
    return F.cross_entropy(logits.flatten(0, 1), labels, reduction="none").view(rows, views)


@register("goad", CARD)
class GOAD(DeepDetector):
    views: Annotated[int, Field(ge=2)] | None = None
    view_width: Count | None = None
    hidden: Count | None = None
    layers: Count | None = None
    epochs: Count | None = None
    triplet_weight: NonNegative = 0.1
    lr: Positive = 1e-3
    batch_size: Count = 64
    max_updates: Count = 1500

    def _train(self, run: Training) -> None:
        self.scale_ = Standardize(run.unlabeled)
        rows = self.scale_(run.unlabeled)
        given = self.views, self.view_width, self.hidden, self.layers, self.epochs
        published = (64, 64, 32, 5, 25) if len(rows) > LARGE else (256, 32, 8, 1, 1)
        views, width, hidden, layers, epochs = (
            ours or theirs for ours, theirs in zip(given, published, strict=True)
        )
        self.projections_ = torch.randn(run.width, views, width, device=run.device)
        self.net_ = run.mlp(width, *[hidden] * layers, activation=["leaky0.2"] * layers, bias=False)
        head = run.mlp(hidden, views)
        optimizer = Adam([self.net_, head], self.lr, betas=(0.5, 0.999))
        means: list[Tensor] = []

        def end_epoch(epoch: int) -> None:
            self.centers_ = torch.stack(means).mean(0)
            means.clear()
            run.report(epoch, optimizer.mean_loss())

        @replayed(optimizer)
        def step(x: Tensor) -> Tensor:
            z = self._features(x)
            logits = head(z.flatten(0, 1)).view(len(x), views, views)
            optimizer.step(
                own_view_losses(logits).mean() + self.triplet_weight * triplet_center_loss(z)
            )
            return z.detach().mean(0)

        for _, x in capped_batches(rows, self.batch_size, epochs, self.max_updates, end_epoch):
            means.append(step(x))

    def _features(self, x: Tensor) -> Tensor:
        _, views, width = self.projections_.shape
        z: Tensor = self.net_((x @ self.projections_.flatten(1)).view(-1, width))
        return z.view(len(x), views, -1)

    def _score(self, x: Tensor) -> Tensor:
        parts = torch.split(self._features(self.scale_(x)), 8)  # Their logits fit the cache.
        return torch.cat([own_view_losses(nearness(z, self.centers_)).sum(1) for z in parts])
