"""DevNet: scores that deviate from a Gaussian prior for anomalies, and match it otherwise."""

from collections.abc import Iterator

import torch
from torch import Tensor

from targbench.methods import Card, Integers, LogUniform, register
from targbench.methods.interface.parameters import Count, NonNegative, Positive
from targbench.methods.training import DeepDetector, Training, drawn
from targbench.methods.training.best_epoch import train_keeping_best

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


def deviation_loss(deviation: Tensor, is_anomaly: Tensor, margin: float) -> Tensor:
    """The mean of |dev| on unlabelled rows and max(0, margin - dev) on anomalies."""
    return torch.where(is_anomaly, (margin - deviation).relu(), deviation.abs()).mean()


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
        half = max(self.batch_size // 2, 1)
        is_anomaly = torch.arange(2 * half, device=run.device) >= half

        def epoch_losses() -> Iterator[Tensor]:
            us, anomalies = (drawn(rows, half, self.steps) for rows in (run.unlabeled, run.labeled))
            for u, a in zip(us, anomalies, strict=True):
                x = torch.cat([run.unlabeled.index_select(0, u), run.labeled.index_select(0, a)])
                loss = deviation_loss((net(x).flatten() - mu) / sigma, is_anomaly, self.margin)
                yield loss + self.l2 * net.first_layer_penalty()

        train_keeping_best(run, net, epoch_losses, self.epochs, self.lr)

    def _score(self, x: Tensor) -> Tensor:
        return self.net_.exact(x).flatten()
