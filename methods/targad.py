"""TargAD: autoencoders find non-target candidates; a classifier learns to be unsure of them.

U is the unlabelled set and L the labelled targets, of m classes. Stage 1 parts U into non-target
candidates A and normal candidates N, in k clusters. Equation numbers are the paper's.

Each loss is followed by its gradient, which training uses in place of autograd to save a fifth of
the time. The tests hold one to the other.
"""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Literal, Self

import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor
from torch.nn.functional import pad

from targbench.methods import Card, Integers, LogUniform, register
from targbench.methods.interface.parameters import Count, Natural, NonNegative, Positive, Share
from targbench.methods.training import (
    MLP,
    Adam,
    DeepDetector,
    Training,
    drawn,
    in_chunks,
    replayed,
    shuffled,
)
from targbench.methods.training.clusters import elbow, kmeans
from targbench.methods.training.lockstep import Epoch, lockstep

CARD = Card(
    title="TargAD",
    citation='Lu, Zhou, Pavlovski, Zhou, Jin, "A robust prioritized anomaly detection when not '
    'all anomalies are of primary interest", ICDE 2024',
    summary="One autoencoder a cluster picks non-target candidates from the unlabelled rows; a "
    "classifier over target classes and normal clusters is then kept unsure about them.",
    supervision="classes",
    deviations=(
        "Eqs. 1 and 3 take one mean over labelled and unlabelled rows, as the authors' code does. "
        "`equations=printed` adds the two groups' means, as the paper does.",
        "Eq. 7 is printed without its minus sign. Entropy is minimised, as in the text and code.",
        "k is 5, as in the authors' code. `k=elbow` is the paper's rule, over 1 to 10.",
        "Rows are reshuffled for each epoch, and a cluster smaller than a batch is trained; the "
        "authors' code does neither.",
        "At the published rates a small table learns nothing in 30 epochs. Under about 21,000 "
        "unlabelled rows, epochs lengthen until the classifier gets `min_updates` (the "
        "autoencoders together at least a fifth of that), and the classifier's rate rises by the "
        "same factor, up to threefold, which equals the paper's 14,000 updates. The longer epochs "
        "alone left AUPRC near 0.1 on `ann-thyroid`'s validation rows, against 0.6 with both. "
        "`min_updates=0` turns both off.",
        "With one target class the ED strategy is undefined, and is left out.",
    ),
    unverified=("The paper does not define MSP; here it is the largest target probability.",),
    space={
        "alpha": LogUniform(0.01, 0.2),
        "lambda1": LogUniform(0.01, 10),
        "lambda2": LogUniform(0.01, 10),
        "lr": LogUniform(1e-5, 1e-3),
        "k": Integers(2, 8),
    },
    late=("alpha", "lambda1", "lambda2"),
)
NORMALS, LABELED, CANDIDATES = 128, 32, 32  # Rows of N, L and A in a classifier's batch.
STACK = 6  # Classifiers trained as one batched model; more outgrow the processor's cache.


def reconstruction_error(output: Tensor, x: Tensor) -> Tensor:
    """Eq. 2."""
    return (output - x).square().sum(1)


def autoencoder_loss(errors: Tensor, is_labeled: Tensor, weights: Tensor) -> Tensor:
    """Eq. 1: small errors on a cluster of U, large ones on L. `weights` make the sum a mean."""
    return (weights * torch.where(is_labeled, 1 / (errors + 1e-6), errors)).sum()


def autoencoder_slope(x: Tensor, is_labeled: Tensor, weights: Tensor, output: Tensor) -> Tensor:
    """The gradient of Eq. 1 for the network's output, which it overwrites."""
    difference = output.sub_(x)
    on_labeled = torch.linalg.vecdot(difference, difference).add_(1e-6).pow_(-2).mul_(-2)
    return difference.mul_(torch.where(is_labeled, on_labeled, 2.0).mul_(weights)[:, None])


def group_weights(first: int, second: int, printed: bool) -> Tensor:
    """Row weights that make a mean the sum of two groups' means (printed) or leave it pooled."""
    sizes = torch.tensor([first, second])
    return ((first + second) / sizes if printed else torch.ones(2)).repeat_interleave(sizes)


def candidate_weights(values: Tensor) -> Tensor:
    """Eqs. 4 and 5 along the last axis: 1 at the smallest value, 0 at the largest."""
    low, high = values.aminmax(dim=-1, keepdim=True)
    return torch.where(high > low, (high - values) / (high - low), 1.0)


def pseudo_labels(
    y: Tensor, clusters: Tensor, errors: Tensor, alpha: float
) -> tuple[Tensor, Tensor, Tensor, Tensor, int]:
    """The row numbers of A, N and L; each row's label over the m + k classes; and m."""
    U, L = (y == 0).nonzero()[:, 0], y.nonzero()[:, 0]
    ranked, cut = U[errors[U].argsort(descending=True, stable=True)], max(int(alpha * len(U)), 1)
    A, N = ranked[:cut], ranked[cut:]
    present, classes = torch.unique(y[L], return_inverse=True)
    m, k = len(present), int(clusters.max()) + 1
    labels = torch.zeros(len(y), m + k, device=y.device)
    labels[N, m + clusters[N]] = labels[L, classes] = 1
    labels[A, :m] = 1 / m
    return A, N, L, labels, m


def classifier(run: Training, outputs: int, models: int | None = None) -> MLP:
    widths = run.width, 256, 64, 32, outputs
    return run.mlp(*widths, activation=["relu", None] * 2, init="xavier", models=models)


def draw_batches(N: Tensor, L: Tensor, A: Tensor, steps: int) -> Tensor:
    """An epoch's row numbers, as (steps, rows of N, then of L, then of A)."""
    candidates = A[drawn(A, CANDIDATES, steps)]
    normals, labeled = N[shuffled(N, NORMALS, steps)], L[drawn(L, LABELED, steps)]
    return torch.cat([normals, labeled, candidates], 1).int()


def classifier_loss(labels: Tensor, sureness: Tensor, logits: Tensor) -> Tensor:
    """Eq. 8 for logits by (model, row, class), and labels by (model, class, row).

    Eqs. 3 and 6 are both cross-entropies, against `labels` scaled by each row's share in the loss.
    Eq. 7 is the entropy, of which each row has the share `sureness`.
    """
    log_p = logits.mT.log_softmax(-2)
    return -((labels + sureness * log_p.exp()) * log_p).sum()


def classifier_slope(labels: Tensor, sureness: Tensor, logits: Tensor) -> Tensor:
    """The gradient of Eq. 8 for the logits."""
    log_p = logits.mT.log_softmax(-2)  # Ten times as fast as along a short last axis.
    p = log_p.exp()
    pull = torch.addcmul(labels, p, log_p.mul_(sureness))
    return p.mul_(pull.sum(-2, keepdim=True)).sub_(pull).mT


def target_score(logits: Tensor, m: int) -> Tensor:
    """Eq. 9 as log-odds, which keep their order where the probability would round to 1."""
    best = logits[:, :m].argmax(1, keepdim=True)
    return logits.gather(1, best)[:, 0] - logits.scatter(1, best, -torch.inf).logsumexp(1)


def three_way_outputs(logits: Tensor, m: int) -> dict[str, Tensor]:
    """Whether a row is anomalous, and each strategy's confidence that it is a target."""
    k, targets = logits.shape[1] - m, logits[:, :m]
    outputs = {
        "anomalous": logits.softmax(1)[:, m:].sum(1) <= k / (m + k),
        "confidence:MSP": target_score(logits, m),
        "confidence:ES": targets.logsumexp(1),
    }
    if m > 1:
        outputs["confidence:ED"] = targets.logsumexp(1) - targets.sort(1)[0][:, :-1].logsumexp(1)
    return outputs


@register("targad", CARD)
class TargAD(DeepDetector):
    k: Count | Literal["elbow"] = 5
    alpha: Share = 0.05
    eta: NonNegative = 1.0
    lambda1: NonNegative = 0.1
    lambda2: NonNegative = 1.0
    equations: Literal["pooled", "printed"] = "pooled"
    autoencoder_lr: Positive = 1e-4
    lr: Positive = 1e-5
    epochs: Count = 30
    min_updates: Natural = 5000

    def _train(self, run: Training) -> None:
        self._train_classifiers(run, *self._select_candidates(run), [self])

    @classmethod
    def fit_together(cls, estimators: Sequence[Self], X: ArrayLike, y: ArrayLike) -> list[float]:
        """Stage 1 once, then the classifiers in stacks. Returns each one's fit seconds."""
        ordered, start = sorted(estimators, key=lambda e: e.alpha), time.perf_counter()
        seconds: dict[Self, float] = {}
        with ordered[0]._training(X, y) as run:
            clusters, errors = ordered[0]._select_candidates(run)
            shared = time.perf_counter() - start
            equal_batches = (1 - ordered[-1].alpha) * len(run.unlabeled) > NORMALS
            size = STACK if equal_batches else 1
            for stack in (ordered[i : i + size] for i in range(0, len(ordered), size)):
                start = time.perf_counter()
                stack[0]._train_classifiers(run, clusters, errors, stack)
                seconds |= dict.fromkeys(stack, shared + (time.perf_counter() - start) / len(stack))
        for estimator in estimators:
            estimator._training_input(X, y)
        return [seconds[estimator] for estimator in estimators]

    def _select_candidates(self, run: Training) -> tuple[Tensor, Tensor]:
        """Stage 1: each unlabelled row's cluster, and its error under that cluster's network."""
        U, L, k = run.unlabeled, run.labeled, self.k
        if k == "elbow":
            k = elbow([kmeans(U, count, run.seed, starts=3)[1] for count in range(1, 11)])
        found, _ = kmeans(U, k, run.seed, starts=42)
        clusters = torch.full_like(run.y, -1).masked_scatter_(run.y == 0, found)
        steps = [max((size + len(L)) // 256, 1) for size in found.bincount().tolist()]
        stretch = max(self.min_updates / 5 / (self.epochs * sum(steps)), 1)
        errors = torch.zeros(len(run.y), device=run.device)
        for cluster, count in enumerate(steps):
            members = clusters == cluster
            errors[members] = self._cluster_errors(run, run.rows[members], round(count * stretch))
        return clusters, errors

    def _cluster_errors(self, run: Training, cluster: Tensor, steps: int) -> Tensor:
        rows, d = torch.cat([cluster, run.labeled]), run.width
        weights = group_weights(len(cluster), len(run.labeled), self.equations == "printed")
        weights[len(cluster) :] *= self.eta
        weights = weights.to(run.device)
        activations = ["relu", "relu", None] * 2
        net = run.mlp(d, 500, 256, 64, 256, 500, d, activation=activations, init="xavier")
        optimizer = Adam(net, self.autoencoder_lr, weight_decay=1e-6)

        @replayed(optimizer)
        def step(batch: Tensor, is_labeled: Tensor, share: Tensor) -> None:
            x = rows.index_select(0, batch)
            optimizer.descend(net.gradient(x, partial(autoencoder_slope, x, is_labeled, share)))

        for _ in range(self.epochs):
            batches = shuffled(rows, 256, steps)
            labeled, shares = batches >= len(cluster), weights[batches] / batches.shape[1]
            for batch, is_labeled, share in zip(batches, labeled, shares, strict=True):
                step(batch, is_labeled, share)
        return in_chunks(lambda x: reconstruction_error(net(x), x), cluster, net)

    def _train_classifiers(
        self, run: Training, clusters: Tensor, errors: Tensor, stack: Sequence[Self]
    ) -> None:
        """Stage 2 as one batched model, for estimators that differ in alpha and the lambdas."""
        outputs = len(torch.unique(run.y)) + int(clusters.max())
        net = classifier(run, outputs, models=len(stack))
        with run.own_random_state():
            net.take(classifier(run, outputs), 0)
        lr = self.lr * min(max(self._shortfall(run), 1), 3)  # 5,000 updates then match the paper's.
        optimizer, losses = Adam(net, lr, weight_decay=1e-6), list[float]()
        courses = [e._epochs(run, clusters, errors, net, i, losses) for i, e in enumerate(stack)]
        rows = run.rows.to(net.product_dtype)

        @replayed(optimizer)
        def step(batch: Tensor, labels: Tensor, sureness: Tensor) -> Tensor | None:
            x = rows.index_select(0, batch.view(-1)).view(*batch.shape, -1)
            loss = classifier_loss(labels, sureness, net(x)).detach() if run.observed else None
            optimizer.descend(net.gradient(x, partial(classifier_slope, labels, sureness)))
            return loss

        for batch, labels, sureness in lockstep(courses):
            if (loss := step(batch, labels, sureness)) is not None:
                losses.append(loss.item())

    def _epochs(
        self,
        run: Training,
        clusters: Tensor,
        errors: Tensor,
        net: MLP,
        model: int,
        losses: list[float],
    ) -> Iterator[Epoch]:
        """Batches of N, L and A, with each row's shares in Eq. 8, for one model of the stack."""
        A, N, L, labels, self.m_ = pseudo_labels(run.y, clusters, errors, self.alpha)
        short = self._shortfall(run) > 1
        steps = -(-self.min_updates // self.epochs) if short else max(len(N) // NORMALS, 1)
        with run.own_random_state():  # All draws at once, so that they are the same in any stack.
            self.net_, self.device_ = classifier(run, labels.shape[1]), run.device
            draws = [draw_batches(N, L, A, steps) for _ in range(self.epochs)]
        known = draws[0].shape[1] - CANDIDATES
        fit_shares = group_weights(known - LABELED, LABELED, self.equations == "printed") / known
        fit_shares = fit_shares.to(run.device).expand(steps, -1)
        sureness = pad(errors.new_full((steps, 1, known), self.lambda2) / known, (0, CANDIDATES))
        weights = torch.full_like(errors, torch.nan).index_put_((A,), candidate_weights(errors[A]))
        for epoch, batches in enumerate(draws, 1):
            exposure_shares = self.lambda1 / CANDIDATES * weights[batches[:, known:]]
            shares = torch.cat([fit_shares, exposure_shares], 1)
            yield batches, (labels[batches] * shares[..., None]).mT, sureness
            self.net_.take(net, model)
            run.report(epoch, sum(losses[-steps:]) / steps, candidate_weight=weights.clone())
            confidence = in_chunks(self.net_, run.rows[A], self.net_).softmax(1).amax(1)
            weights[A] = candidate_weights(confidence)

    def _shortfall(self, run: Training) -> float:
        """`min_updates` over the number that the table's size gives the classifier."""
        return self.min_updates / (self.epochs * max(len(run.unlabeled) // NORMALS, 1))

    def _score(self, x: Tensor) -> Tensor:
        return target_score(self.net_(x).double(), self.m_)

    def row_outputs(self, X: ArrayLike) -> dict[str, NDArray[Any]]:
        logits = self._for_rows(self.net_, X).double()
        outputs = {"logits": logits, **three_way_outputs(logits, self.m_)}
        return {name: values.numpy() for name, values in outputs.items()}
