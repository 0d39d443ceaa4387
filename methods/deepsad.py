"""Deep SAD: unlabelled rows are drawn to a centre, labelled anomalies driven from it."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from targbench.methods import Card, LogUniform, register
from targbench.methods.interface.parameters import Count, Natural, NonNegative, Positive
from targbench.methods.training import Adam, DeepDetector, Training, descent, in_chunks, shuffled
from targbench.methods.training.autoencoders import squared_error

CARD = Card(
    title="Deep SAD",
    citation="Ruff, Vandermeulen, Görnitz, Binder, Müller, Müller, Kloft, "
    '"Deep semi-supervised anomaly detection", ICLR 2020',
    summary="Scores by distance from a fixed centre in a learned, bias-free embedding.",
    supervision="anomalies",
    deviations=(
        "No pre-training by default: in the authors' tabular code the pre-trained weights never "
        "reach the network. `pretrain_epochs=100` is the paper's form.",
        "The authors set widths for each dataset; here they are 128-64-32 above 100 features and "
        "32-16-8 otherwise.",
    ),
    space={"lr": LogUniform(1e-4, 1e-2), "eta": LogUniform(0.1, 100)},
    cost=0.5,
)


def sad_loss(distance: Tensor, is_anomaly: Tensor, eta: float) -> Tensor:
    """The mean of D on unlabelled rows and eta / D on anomalies, D being the squared distance."""
    return torch.where(is_anomaly, eta / (distance + 1e-6), distance).mean()


def center_of(embeddings: Tensor) -> Tensor:
    """The mean, kept 0.1 from zero in each coordinate, where zero weights would reach it."""
    mean = embeddings.mean(0)
    return mean.abs().clamp(min=0.1).copysign(mean)


def network(run: Training, *widths: int) -> nn.Sequential:
    """No bias and no affine normalisation: either would let all rows collapse on the centre."""
    layers: list[nn.Module] = []
    for fan_in, fan_out in pairwise(widths):
        layers += [
            run.mlp(fan_in, fan_out, bias=False),
            nn.BatchNorm1d(fan_out, eps=1e-4, affine=False),
            nn.LeakyReLU(),
        ]
    return nn.Sequential(*layers[:-2]).to(run.device)


@register("deepsad", CARD)
class DeepSAD(DeepDetector):
    eta: NonNegative = 1.0
    lr: Positive = 1e-3
    weight_decay: NonNegative = 1e-6
    epochs: Count = 50
    pretrain_epochs: Natural = 0
    batch_size: Count = 128

    def _train(self, run: Training) -> None:
        rows = torch.cat([run.unlabeled, run.labeled])
        widths = (run.width, 128, 64, 32) if run.width > 100 else (run.width, 32, 16, 8)
        self.net_ = network(run, *widths)
        if self.pretrain_epochs:
            self._pretrain(rows, nn.Sequential(self.net_, network(run, *widths[::-1])))
        self.center_ = center_of(in_chunks(self.net_, rows, self.net_))
        optimizer = Adam(self.net_, self.lr, weight_decay=self.weight_decay)
        step = descent(optimizer, lambda x, anomaly: sad_loss(self._score(x), anomaly, self.eta))
        for epoch in range(1, self.epochs + 1):
            batches = shuffled(rows, self.batch_size)
            for batch, is_anomaly in zip(batches, batches >= len(run.unlabeled), strict=True):
                step(rows.index_select(0, batch), is_anomaly)
            run.report(epoch, optimizer.mean_loss())

    def _pretrain(self, rows: Tensor, autoencoder: nn.Module) -> None:
        optimizer = Adam(autoencoder, self.lr, weight_decay=self.weight_decay)
        step = descent(optimizer, lambda x: nn.functional.mse_loss(autoencoder(x).sigmoid(), x))
        for _ in range(self.pretrain_epochs):
            for batch in shuffled(rows, self.batch_size):
                step(rows.index_select(0, batch))

    def _score(self, x: Tensor) -> Tensor:
        return squared_error(self.net_(x), self.center_)
