"""PUMAD, reconstructed from its abstract: a hashing filter, then a triplet network."""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor

from targbench.methods import Card, LogUniform, Uniform, register
from targbench.methods.interface.parameters import Count, NonNegative, Positive
from targbench.methods.training import Adam, DeepDetector, Training, descent, drawn, in_chunks
from targbench.methods.training.autoencoders import squared_error
from targbench.methods.training.triplets import triplet_loss

CARD = Card(
    title="PUMAD",
    citation='Ju, Lee, Hwang, Namkung, Yu, "PUMAD: PU metric learning for anomaly detection", '
    "Information Sciences 523, 2020",
    summary="Unlabelled rows that share hash buckets with labelled anomalies are dropped; a "
    "triplet network draws the rest together, and distance from their mean is the score.",
    supervision="anomalies",
    reconstruction=True,
    unverified=(
        "Only the abstract was available, and no code. It names a distance-hashing filter and "
        "deep metric learning. The hash family, the filter's rule, the network, the loss, the "
        "score and every setting are ours, so a result says little about the original.",
    ),
    space={"dropped": Uniform(0, 0.3), "lr": LogUniform(1e-4, 1e-2), "margin": LogUniform(0.1, 10)},
    cost=0.1,
)
PIVOT_TRIES = 16


def line_positions(x: Tensor, p: Tensor, q: Tensor) -> Tensor:
    """(rows, lines): how far along each line from p to q a row lies. 0 where p equals q."""
    direction = torch.nn.functional.normalize(q - p)
    return x @ direction.T - (p * direction).sum(1)


def hash_buckets(rows: Tensor, bits: int) -> Tensor:
    """Each bit halves the rows along the line between two of them, distinct if the tries allow."""
    p, tries = rows[drawn(rows, bits, 1)[0]], rows[drawn(rows, PIVOT_TRIES, bits)]
    first_distinct = (tries != p[:, None]).any(2).byte().argmax(1)
    numbers = torch.arange(bits, device=rows.device)
    positions = line_positions(rows, p, tries[numbers, first_distinct])
    return ((positions > positions.median(0).values) * 2**numbers).sum(1)


def labeled_share(buckets: Tensor, is_labeled: Tensor) -> Tensor:
    """The share of labelled anomalies in each row's bucket."""
    sizes = buckets.bincount()
    return (buckets[is_labeled].bincount(minlength=len(sizes)) / sizes)[buckets]


def reliable_normals(rows: Tensor, is_labeled: Tensor, tables: int, dropped: float) -> Tensor:
    """The unlabelled rows' numbers, less the most suspect. Ties fall in random order."""
    bits = min(max(len(rows).bit_length() - 5, 2), 16)  # About 16 rows a bucket.
    shares = [labeled_share(hash_buckets(rows, bits), is_labeled) for _ in range(tables)]
    order = torch.randperm(len(rows), device=rows.device)
    unlabeled = order[~is_labeled[order]]
    suspicion, ranks = torch.stack(shares).mean(0)[unlabeled].sort(descending=True, stable=True)
    return unlabeled[ranks[min(int(dropped * len(unlabeled)), int(suspicion.count_nonzero())) :]]


@register("pumad", CARD)
class PUMAD(DeepDetector):
    dropped: Annotated[float, Field(ge=0, lt=1)] = 0.1
    tables: Count = 20
    margin: Positive = 1.0
    lr: Positive = 1e-3
    weight_decay: NonNegative = 1e-5
    epochs: Count = 50
    steps: Count = 20
    batch_size: Count = 256

    def _train(self, run: Training) -> None:
        A, size = run.labeled, self.batch_size
        N = run.rows[reliable_normals(run.rows, run.y > 0, self.tables, self.dropped)]
        net = self.net_ = run.mlp(run.width, 100, 20)
        optimizer = Adam(net, self.lr, weight_decay=self.weight_decay)
        step = descent(optimizer, lambda x: triplet_loss(net(x), self.margin))
        for epoch in range(1, self.epochs + 1):
            batches = drawn(N, 2 * size, self.steps), drawn(A, size, self.steps)
            for pairs, negatives in zip(*batches, strict=True):
                step(torch.cat([N.index_select(0, pairs), A.index_select(0, negatives)]))
            if run.observed or epoch == self.epochs:
                self.center_ = in_chunks(net, N, net).mean(0)
            run.report(epoch, optimizer.mean_loss())

    def _score(self, x: Tensor) -> Tensor:
        return squared_error(self.net_(x), self.center_)
