"""DevNet: scores that deviate from a Gaussian prior for anomalies, and match it otherwise."""

from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor

from targbench.methods import Card, Integers, LogUniform, register
from targbench.methods.interface.parameters import Count, NonNegative, Positive
from targbench.methods.training import DeepDetector, RMSprop, Training, drawn
from targbench.methods.training.epochs import keep_best_epoch

CARD = Card(
    title="DevNet",
    citation='Pang, Shen, van den Hengel, "Deep anomaly detection with deviation networks", '
    "KDD 2019",
    summary="A one-layer network pushes labelled anomalies five deviations above a normal prior.",
    supervision="anomalies",
    deviations=(
        "The prior's 5,000 values are drawn once a fit, as in the authors' code; the paper "
        "redraws them for each batch.",
    ),
    unverified=("The Keras defaults for initialisation and RMSprop are from memory.",),
    space={"lr": LogUniform(1e-4, 3e-2), "hidden": Integers(10, 100), "l2": LogUniform(1e-5, 0.1)},
    cost=0.03,
)


def deviation_terms(deviation: Tensor, is_anomaly: Tensor, margin: float) -> Tensor:
    """|dev| on unlabelled rows and max(0, margin - dev) on anomalies."""
    return torch.where(is_anomaly, (margin - deviation).relu(), deviation.abs())


def deviation_loss(deviation: Tensor, is_anomaly: Tensor, margin: float) -> Tensor:
    return deviation_terms(deviation, is_anomaly, margin).mean()


def balanced_batches(run: Training, size: int, steps: int) -> Iterator[tuple[Tensor, Tensor]]:
    """Rows, half unlabelled and half labelled, drawn with replacement; and which are labelled."""
    U, A, half = run.unlabeled, run.labeled, max(size // 2, 1)
    is_anomaly = torch.arange(2 * half, device=run.device) >= half
    for u, a in zip(drawn(U, half, steps), drawn(A, half, steps), strict=True):
        yield torch.cat([U.index_select(0, u), A.index_select(0, a)]), is_anomaly


@register("devnet", CARD)
class DevNet(DeepDetector):
    hidden: Count = 20
    margin: Positive = 5.0
    l2: NonNegative = 0.01
    lr: Positive = 1e-3
    epochs: Count = 50
    steps: Count = 20
    batch_size: Count = 512

    def _train(self, run: Training) -> None:
        net = self.net_ = run.mlp(run.width, self.hidden, 1, init="glorot")
        prior = torch.randn(5000)
        mu, sigma = float(prior.mean()), float(prior.std(correction=0))

        def loss(x: Tensor, is_anomaly: Tensor) -> Tensor:
            fit = deviation_loss((net(x).flatten() - mu) / sigma, is_anomaly, self.margin)
            return fit + self.l2 * net.first_layer_penalty()

        optimizer = RMSprop(net, self.lr, clip=1.0)
        batches = partial(balanced_batches, run, self.batch_size, self.steps)
        keep_best_epoch(net, optimizer, loss, batches, self.epochs, run.report)

    def _score(self, x: Tensor) -> Tensor:
        return self.net_.exact(x).flatten()
