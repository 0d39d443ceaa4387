"""PReNet: regress the number of labelled anomalies in a pair of rows."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from targbench.methods import Card, Integers, LogUniform, register
from targbench.methods.interface.parameters import Count, NonNegative, Positive
from targbench.methods.training import DeepDetector, RMSprop, Training, drawn, in_chunks
from targbench.methods.training.epochs import keep_best_epoch

CARD = Card(
    title="PReNet",
    citation='Pang, Shen, Jin, van den Hengel, "Deep weakly-supervised anomaly detection", '
    "KDD 2023",
    summary="Predicts 0, 4 or 8 for a pair with no, one or two labelled anomalies.",
    supervision="anomalies",
    deviations=(
        "The rows of a batch are drawn with replacement, so that small tables and a single "
        "label work; the authors' code draws distinct unlabelled rows.",
    ),
    unverified=(
        "The Keras defaults for initialisation and RMSprop, and the 30 scoring partners (which "
        "only shift all scores alike), are from memory.",
    ),
    space={"lr": LogUniform(1e-4, 3e-2), "hidden": Integers(10, 100), "l2": LogUniform(1e-5, 0.1)},
    cost=0.05,
)
PARTNERS = 30


def pair_loss(predicted: Tensor, targets: Tensor) -> Tensor:
    return (predicted.flatten() - targets).abs().mean()


def pair_score(head: nn.Module, x: Tensor, unlabeled: Tensor, anomaly: Tensor) -> Tensor:
    """The mean of g(u, x) and g(x, a), from embeddings. As g is linear, partners enter as means."""
    first: Tensor = head(torch.cat([unlabeled.expand_as(x), x], 1))
    second: Tensor = head(torch.cat([x, anomaly.expand_as(x)], 1))
    return (first + second).flatten() / 2


@register("prenet", CARD)
class PReNet(DeepDetector):
    hidden: Count = 20
    l2: NonNegative = 0.01
    lr: Positive = 1e-3
    epochs: Count = 50
    steps: Count = 20
    batch_size: Count = 512

    def _train(self, run: Training) -> None:
        embed = self.embed_ = run.mlp(run.width, self.hidden, activation=["relu"], init="glorot")
        head = self.head_ = run.mlp(2 * self.hidden, 1, init="glorot")
        U, A = run.unlabeled, run.labeled
        self.partners_ = [rows[drawn(rows, PARTNERS, 1)[0]] for rows in (U, A)]
        rows, quarter = torch.cat([U, A]), max(self.batch_size // 4, 1)
        targets = torch.tensor([0.0, 0.0, 4.0, 8.0], device=run.device).repeat_interleave(quarter)

        def batches() -> Iterator[tuple[Tensor]]:
            u1, u2, u3, u4, u5 = (drawn(U, quarter, self.steps) for _ in range(5))
            a1, a2 = (drawn(A, quarter, self.steps) for _ in range(2))
            a3 = (a2 + 1 + drawn(A[1:] if len(A) > 1 else A, quarter, self.steps)) % len(A)
            first = torch.cat([u1, u2, u3, len(U) + a2], 1)
            second = torch.cat([u4, u5, len(U) + a1, len(U) + a3], 1)
            return zip(torch.stack([first, second], 2).flatten(1))

        def loss(pairs: Tensor) -> Tensor:
            predicted = head(embed(rows.index_select(0, pairs)).view(len(targets), -1))
            return pair_loss(predicted, targets) + self.l2 * embed.first_layer_penalty()

        net = nn.ModuleList([embed, head])
        optimizer = RMSprop(net, self.lr, clip=1.0)
        keep_best_epoch(net, optimizer, loss, batches, self.epochs, run.report)

    def _score(self, x: Tensor) -> Tensor:
        unlabeled, anomaly = (in_chunks(self.embed_, rows).mean(0) for rows in self.partners_)
        return pair_score(self.head_, self.embed_(x), unlabeled, anomaly)
