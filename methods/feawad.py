"""FEAWAD: a deviation network on an autoencoder's code, residual direction and error."""

from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor, nn

from targbench.methods import Card, Choice, Integers, LogUniform, register
from targbench.methods.devnet import balanced_batches, deviation_loss
from targbench.methods.interface.parameters import Count, Natural, NonNegative, Positive
from targbench.methods.training import MLP, Adam, DeepDetector, Training, drawn
from targbench.methods.training.epochs import keep_best_epoch
from targbench.methods.training.normal_weights import with_normal_weights

CARD = Card(
    title="FEAWAD",
    citation='Zhou, Song, Zhang, Liu, Zhu, Liu, "Feature encoding with autoencoders for weakly '
    'supervised anomaly detection", IEEE TNNLS 33(6), 2022',
    summary="An autoencoder's code, error and direction of error feed a scorer that pushes "
    "labelled anomalies above a margin.",
    supervision="anomalies",
    deviations=(
        "The loss has no reconstruction term by default: the authors' code applies it to a unit "
        "vector, so that it has no gradient. `reconstruction_weight=1` is the paper's form.",
    ),
    unverified=(
        "The paper's reconstruction term and the Keras defaults for Adam are from memory.",
    ),
    space={
        "lr": LogUniform(3e-5, 3e-3),
        "reconstruction_weight": Choice(0.0, 1.0),
        "epochs": Integers(10, 60),
    },
    cost=0.6,
)


def residual(x: Tensor, reconstruction: Tensor) -> tuple[Tensor, Tensor]:
    """The error's direction r, and its length e as a column."""
    difference = x - reconstruction
    error = ((difference * difference).sum(1, keepdim=True) + 1e-12).sqrt()
    return difference / error, error


def feawad_loss(
    scores: Tensor, errors: Tensor, is_anomaly: Tensor, margin: float, weight: float
) -> Tensor:
    on_scores, on_errors = (deviation_loss(v, is_anomaly, margin) for v in (scores, errors))
    return on_scores + weight * on_errors


class Network(nn.Module):
    def __init__(self, run: Training) -> None:
        super().__init__()

        def layers(*widths: int, relu: bool = True) -> MLP:
            net = run.mlp(*widths, activation=["relu" if relu else None] * (len(widths) - 1))
            return with_normal_weights(net, "average")

        d = run.width
        self.encoder, self.decoder = layers(d, d, 128, 64), layers(64, 128, d)
        self.scorer = nn.ModuleList(
            [layers(d + 65, 256), layers(257, 32), layers(33, 1, relu=False)]
        )

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Scores and reconstruction errors. The error enters each layer of the scorer."""
        code = self.encoder(x)
        direction, error = residual(x, self.decoder(code))
        z = torch.cat([direction, code], 1)
        for layer in self.scorer:
            z = layer(torch.cat([z, error], 1))
        return z.flatten(), error.flatten()


@register("feawad", CARD)
class FEAWAD(DeepDetector):
    margin: Positive = 5.0
    reconstruction_weight: NonNegative = 0.0
    lr: Positive = 1e-4
    pretrain_epochs: Natural = 100
    epochs: Count = 30
    steps: Count = 20
    batch_size: Count = 512

    def _train(self, run: Training) -> None:
        U, _ = run.unlabeled, run.labeled  # Refuses before pre-training if there is no label.
        net = self.net_ = Network(run)
        autoencoder = nn.Sequential(net.encoder, net.decoder)

        def unlabeled() -> Iterator[tuple[Tensor]]:
            return zip(U.index_select(0, batch) for batch in drawn(U, self.batch_size, self.steps))

        def error(x: Tensor) -> Tensor:
            return nn.functional.mse_loss(autoencoder(x), x)

        def loss(x: Tensor, is_anomaly: Tensor) -> Tensor:
            scores, errors = net(x)
            return feawad_loss(scores, errors, is_anomaly, self.margin, self.reconstruction_weight)

        optimizer = Adam(autoencoder, self.lr, eps=1e-7)
        keep_best_epoch(autoencoder, optimizer, error, unlabeled, self.pretrain_epochs)
        balanced = partial(balanced_batches, run, self.batch_size, self.steps)
        keep_best_epoch(net, Adam(net, self.lr, eps=1e-7), loss, balanced, self.epochs, run.report)

    def _score(self, x: Tensor) -> Tensor:
        scores: Tensor = self.net_(x)[0]
        return scores
