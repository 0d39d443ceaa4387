"""REPEN: an embedding trained for the random-distance detector LeSiNN, without labels."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from targbench.methods import Card, Choice, Integers, LogUniform, register
from targbench.methods.interface.parameters import Count, Positive
from targbench.methods.training import DeepDetector, Training, drawn, in_chunks, shuffled
from targbench.methods.training.epochs import keep_best_epoch
from targbench.methods.training.optimizers import Optimizer
from targbench.methods.training.triplets import triplet_loss

CARD = Card(
    title="REPEN",
    citation='Pang, Cao, Chen, Liu, "Learning representations of ultrahigh-dimensional data for '
    'random distance-based outlier detection", KDD 2018',
    summary="Rows far from small random subsets are taken for outliers; a triplet network moves "
    "them farther, and the same distance scores its embedding.",
    supervision="none",
    deviations=(
        "The unsupervised form, as in the TargAD paper; the few-shot form is not offered.",
        "The authors score the rows that they train on. New rows are scored here against subsets "
        "of the training rows, drawn once a fit from its seed.",
        "Where no row passes the threshold, the ten highest are the outlier candidates, as the "
        "authors' code intends but fails to do.",
    ),
    unverified=(
        "The Keras defaults for initialisation and Adadelta are from memory.",
        "AUPRC is about 0.3 on NSL-KDD and 0.46 on KDDCUP99, against 0.524 and 0.545 in TargAD's "
        "Table II. Half of our test targets are R2L rows, which look normal without labels (AUROC "
        "0.81 on NSL-KDD; DoS 0.99), and that paper does not give its mix. Weighting R2L to a "
        "quarter gives 0.40 and 0.64, and to 2% 0.53 and 0.78. On NSL-KDD other margins, widths "
        "and subset sizes did not help, and category codes for one-hot columns give 0.34.",
    ),
    space={
        "hidden": Integers(10, 100),
        "margin": LogUniform(1, 1000),
        "subset_size": Choice(2, 4, 8, 16, 32, 64),
    },
    cost=0.3,
)
SUBSETS = 50


def lesinn(x: Tensor, subsets: Tensor) -> Tensor:
    """The mean, over (subsets, rows, features), of the distance to each subset's nearest row."""
    # In float64, since distances by matrix product cancel badly for close rows.
    distances = torch.cdist(x.double(), subsets.flatten(0, 1).double())
    return distances.view(len(x), len(subsets), -1).amin(2).mean(1)


def outlier_candidates(r: Tensor) -> Tensor:
    """Cantelli's inequality bounds the share of rows above this threshold by a quarter."""
    found = r > r.mean() + 1.7321 * r.std(correction=0)
    if not found.any():
        found[r.topk(min(10, (len(r) + 1) // 2)).indices] = True
    return found


def anchor_weights(r: Tensor) -> Tensor:
    return r.sum() - r


class Adadelta(Optimizer):
    """With the defaults of the authors' Keras: rate 1, smoothing 0.95, eps 1e-7."""

    def __init__(self, net: nn.Module) -> None:
        super().__init__(net, 1.0, None)
        self._state = list(zip(self._values, self._zeros(), self._zeros(), strict=True))

    def _update(self, gradients: tuple[Tensor, ...]) -> None:
        for (value, square, moved), g in zip(self._state, gradients, strict=True):
            change = ((moved + 1e-7) / (square.lerp_(g * g, 0.05) + 1e-7)).sqrt_().mul_(g)
            moved.lerp_(change * change, 0.05)
            value.sub_(change, alpha=self.lr)


@register("repen", CARD)
class REPEN(DeepDetector):
    hidden: Count = 20
    margin: Positive = 1000.0
    subset_size: Count = 8
    epochs: Count = 30
    batch_size: Count = 256

    def _train(self, run: Training) -> None:
        U, size = run.unlabeled, self.batch_size
        net = self.net_ = run.mlp(run.width, self.hidden, activation=["relu"], init="glorot")
        subsets = self.subsets_ = U[shuffled(U, self.subset_size, SUBSETS)]
        r = in_chunks(lambda x: lesinn(x, subsets), U)
        is_outlier = outlier_candidates(r)
        outliers = is_outlier.nonzero()[:, 0]
        inliers = (~is_outlier).nonzero()[:, 0] if len(U) > 1 else outliers
        steps = -(-len(U) // size)

        def in_proportion(weights: Tensor) -> Tensor:
            # The floor makes the draw uniform where all rows are equal.
            return torch.multinomial(weights + 1e-12, steps * size, True).view(steps, size)

        def batches() -> Iterator[tuple[Tensor]]:
            anchors = in_proportion(anchor_weights(r[inliers]))
            others = drawn(inliers[1:] if len(inliers) > 1 else inliers, size, steps)
            positives = (anchors + 1 + others) % len(inliers)
            negatives = outliers[in_proportion(r[outliers])]
            return zip(torch.cat([inliers[anchors], inliers[positives], negatives], 1))

        def loss(batch: Tensor) -> Tensor:
            return triplet_loss(net(U.index_select(0, batch)), self.margin)

        keep_best_epoch(net, Adadelta(net), loss, batches, self.epochs, run.report)

    def _score(self, x: Tensor) -> Tensor:
        subsets = self.net_(self.subsets_.flatten(0, 1)).view(SUBSETS, -1, self.hidden)
        return lesinn(self.net_(x), subsets)
