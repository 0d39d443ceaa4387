"""RoSAS: continuous labels from mixed rows, on an embedding shaped by triplets."""

import torch
from torch import Tensor
from torch.nn import functional as F

from targbench.methods import Card, Choice, Integers, LogUniform, register
from targbench.methods.interface.parameters import Count, NonNegative, Positive
from targbench.methods.training import Adam, DeepDetector, Training, drawn, replayed, shuffled

CARD = Card(
    title="RoSAS",
    citation='Xu, Wang, Pang, Jian, Liu, Wang, "RoSAS: deep semi-supervised anomaly detection with '
    'contamination-resilient continuous supervision", Information Processing & Management 60(5), '
    "2023",
    summary="Mixtures of labelled and unlabelled rows give graded targets; a triplet loss keeps "
    "anomalies apart in the embedding.",
    supervision="anomalies",
    deviations=(
        "All 200 epochs are trained. The authors stop early on a fully labelled validation set, "
        "which no method gets here.",
        "The score is taken before the final tanh: the same order, without ties at 1.",
        "The weight between the two losses is computed as a sigmoid, which cannot overflow.",
    ),
    unverified=("It follows the authors' code; the paper's body was not available.",),
    space={
        "lr": LogUniform(1e-4, 1e-2),
        "epochs": Integers(20, 200),
        "batch_size": Choice(32, 128),
    },
    cost=0.4,
)


def embedding_loss(anchor: Tensor, positive: Tensor, negative: Tensor, margin: float) -> Tensor:
    """L_e: the triplet loss on plain, not squared, distances."""
    return F.triplet_margin_loss(anchor, positive, negative, margin)


def mix(values: Tensor, partners: Tensor, shares: Tensor) -> Tensor:
    return torch.lerp(values.index_select(0, partners), values, shares)


def score_loss(of_mixed: Tensor, mixed_targets: Tensor, mixed_scores: Tensor) -> Tensor:
    """L_s: a mixed row's score should equal the mix of its parts' targets, and of their scores."""
    return F.smooth_l1_loss(of_mixed, mixed_targets) + F.smooth_l1_loss(of_mixed, mixed_scores)


def total_loss(losses: Tensor, previous: Tensor, embedding_sum: Tensor) -> Tensor:
    """L_e and L_s, weighted towards the one that has fallen less since the previous epoch.

    One that was 0 throughout that epoch gets no weight, unless both were.
    """
    exponents = torch.where(previous > 0, losses / (2 * previous).clamp(min=1e-12), -1e30)
    total: Tensor = exponents.softmax(0).dot(losses) + 0.01 * torch.linalg.vector_norm(
        embedding_sum
    )
    return total


@register("rosas", CARD)
class RoSAS(DeepDetector):
    margin: Positive = 1.0
    lr: Positive = 5e-3
    weight_decay: NonNegative = 1e-4
    epochs: Count = 200
    steps: Count = 16
    batch_size: Count = 32

    def _train(self, run: Training) -> None:
        U, A, d = run.unlabeled, run.labeled, run.width
        self.embed_ = run.mlp(d, d + int((128 - d) / 2), 128, activation="leaky", bias=False)
        self.hidden_ = run.mlp(128, 64, activation=["leaky"], bias=False)
        self.output_ = run.mlp(64, 1)
        networks = [self.embed_, self.hidden_, self.output_]
        optimizer = Adam(networks, self.lr, weight_decay=self.weight_decay)
        size, previous = min(self.batch_size, len(U)), torch.ones(2, device=run.device)
        targets = torch.tensor([-1.0, -1, 1], device=run.device).repeat_interleave(size)[:, None]

        @replayed(optimizer)
        def step(x: Tensor, previous: Tensor) -> Tensor:
            losses, embedding_sum = self._losses(x, targets)
            optimizer.step(total_loss(losses, previous, embedding_sum))
            return losses.detach()

        for epoch in range(1, self.epochs + 1):
            anchors, positives = (U[shuffled(U, size, self.steps)] for _ in range(2))
            batches = torch.cat([anchors, positives, A[drawn(A, size, self.steps)]], 1)
            previous = torch.stack([step(x, previous) for x in batches]).mean(0)
            run.report(epoch, optimizer.mean_loss())

    def _losses(self, x: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """L_e and L_s of anchors, positives and negatives; and the sum of the three embeddings."""
        partners = torch.randperm(len(x), device=x.device)
        shares = (torch.rand_like(targets) * torch.pi / 2).sin().square()  # Beta(0.5, 0.5).
        z = self.embed_(torch.cat([x, mix(x, partners, shares)]))
        scores, of_mixed = self.output_(self.hidden_(z)).tanh().chunk(2)
        anchor, positive, negative = z[: len(x)].chunk(3)
        on_scores = score_loss(of_mixed, *(mix(v, partners, shares) for v in (targets, scores)))
        on_embeddings = embedding_loss(anchor, positive, negative, self.margin)
        return torch.stack([on_embeddings, on_scores]), anchor + positive + negative

    def _score(self, x: Tensor) -> Tensor:
        scores: Tensor = self.output_(self.hidden_(self.embed_(x)))
        return scores.flatten()
