"""NeuTraL AD: learned views of a row should resemble the row and differ from each other."""

import math
from itertools import pairwise
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from targbench.methods import Card, Choice, LogUniform, register
from targbench.methods.interface.parameters import Count, NonNegative, Positive
from targbench.methods.training import Adam, BestWeights, DeepDetector, Training, descent
from targbench.methods.training.budget import capped_batches

NARROW = 32

CARD = Card(
    title="NeuTraL AD",
    citation='Qiu, Pfrommer, Kloft, Mandt, Rudolph, "Neural transformation learning for deep '
    'anomaly detection beyond images", ICML 2021',
    summary="A contrastive loss among a row's own learned transformations is both the objective "
    "and the score. The epoch with the lowest training loss is kept. Nothing has a bias, so the "
    "rows are not centred.",
    supervision="normal",
    deviations=(
        f"Tables of under {NARROW} features take the authors' settings for Thyroid, and others "
        "those for Arrhythmia, with widths that grow with the table.",
        "Training ends after `max_updates` (3,000 on the narrow tables, 1,200 on others), not by "
        "the authors' patience. That covers the published 200 epochs on those two sets.",
        "Only `one_class` gives it unscaled rows, as published; other protocols give it rows in "
        "[0, 1]. On Arrhythmia those cost it about 7 points of top-k F1.",
    ),
    space={"lr": LogUniform(1e-4, 1e-2), "transformations": Choice(4, 7, 11, 15)},
    cost=0.9,
)


def contrastive_score(z: Tensor, temperature: float) -> Tensor:
    """S(x) from embeddings of shape (rows, 1 + K, width), the row's own being the first."""
    z = F.normalize(z, dim=2)
    k = z.shape[1] - 1
    similarity = z[:, 1:] @ z.mT / temperature
    itself = torch.eye(k + 1, dtype=torch.bool, device=z.device)[1:]
    losses = similarity.masked_fill(itself, -torch.inf).logsumexp(2) - similarity[:, :, 0]
    return losses.sum(1) / (k * math.log(k))


class Views(nn.Module):
    """Embeds a row and its residual transformations."""

    def __init__(self, run: Training, transformations: int) -> None:
        super().__init__()
        d = run.width
        if d < NARROW:
            inner = max(24, 2 * d)
            self.encoder: nn.Module = run.mlp(d, *[inner] * 5, bias=False)
        else:
            inner, (hidden, code) = min(d, 200), (64, 32) if d <= 300 else (256, 64)
            layers: list[nn.Module] = []
            for fan_in, fan_out in pairwise((d, *[hidden] * 4, code)):
                norm = nn.BatchNorm1d(fan_out, affine=False)
                layers += [run.mlp(fan_in, fan_out, bias=False), norm, nn.ReLU()]
            self.encoder = nn.Sequential(*layers[:-2]).to(run.device)
        self.changes = run.mlp(d, inner, d, bias=False, models=transformations)

    def forward(self, x: Tensor) -> Tensor:
        views = torch.cat([x[None], x + self.changes(x)])
        z: Tensor = self.encoder(views.flatten(0, 1))
        return z.view(len(views), len(x), -1).transpose(0, 1)


@register("neutralad", CARD)
class NeuTraLAD(DeepDetector):
    one_class_scaling = "none"

    transformations: Annotated[int, Field(ge=2)] = 11
    temperature: Positive = 0.1
    lr: Positive | None = None
    weight_decay: NonNegative = 1e-5
    epochs: Count = 200
    batch_size: Count = 128
    max_updates: Count | None = None

    def _train(self, run: Training) -> None:
        narrow = run.width < NARROW
        lr = self.lr or (1e-3 if narrow else 5e-4)
        self.net_ = Views(run, self.transformations)
        optimizer = Adam(self.net_, lr, weight_decay=self.weight_decay)
        best = BestWeights(self.net_)

        def end_epoch(epoch: int) -> None:
            loss = optimizer.mean_loss()
            best.offer(loss if epoch > 5 else math.inf)
            run.report(epoch, loss)

        cap = self.max_updates or (3000 if narrow else 1200)
        step = descent(optimizer, lambda x: self._score(x).mean())
        for done, x in capped_batches(run.unlabeled, self.batch_size, self.epochs, cap, end_epoch):
            optimizer.lr = lr if narrow or done < 0.5 else lr / 2
            step(x)
        best.restore()

    def _score(self, x: Tensor) -> Tensor:
        return contrastive_score(self.net_(x), self.temperature)
