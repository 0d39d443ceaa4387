"""Dual-MGAN: small GANs, one a cluster, supply a detector with anomalies and reference outliers.

Every network's output is a logit. It is high for real rows in a discriminator, and for anomalies
in the detector (whose authors train the complement).
"""

from collections.abc import Callable, Iterator
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from targbench.methods import Card, Choice, Integers, LogUniform, register
from targbench.methods.interface.parameters import Count, Natural, Positive
from targbench.methods.training import (
    MLP,
    SGD,
    BestWeights,
    DeepDetector,
    Training,
    descent,
    drawn,
    in_chunks,
    replayed,
    shuffled,
)
from targbench.methods.training.clusters import kmeans
from targbench.methods.training.normal_weights import with_normal_weights

CARD = Card(
    title="Dual-MGAN",
    citation='Li, Sun, Liu, Chen, Wang, Liu, "Dual-MGAN: an efficient approach for semi-supervised '
    'outlier detection with few identified anomalies", ACM TKDD 16(6), 2022',
    summary="One group of GANs oversamples the labelled anomalies, another makes outliers around "
    "the unlabelled rows, and a classifier learns from both.",
    supervision="anomalies",
    deviations=(
        "A smaller budget: each GAN takes at most 250 steps, by which most of those that ever "
        "stop have done so. The authors' is `oversample_steps=2000`, `outlier_steps=1000`: over "
        "three times the cost, for an AUPRC within 0.04 on one split of each KDD set.",
        "The best detector is chosen every 10 of the 1,000 updates, on 2,000 unlabelled rows. The "
        "authors use every update (`epochs=1000`, `steps=1`) and all rows (`selection_rows`).",
        "A cluster gives a batch at least two rows if it has them; the authors' code fails on "
        "one. Clusters come from mini-batch k-means. The rates do not decay (by 0.2% there).",
        "The authors' rate is kept, but leaves the detector under-trained on NSL-KDD: it ranks "
        "probes, which resemble the reference outliers, among the targets. AUPRC there is about "
        "0.66 (TargAD's Table II, tuned: 0.725), 0.80 with untrained generators, and 0.89 with "
        "`lr=0.01`.",
    ),
    unverified=("It follows the authors' code; of the paper only the abstract was available.",),
    space={
        "lr": LogUniform(3e-4, 3e-2),
        "clusters": Integers(2, 15),
        "hidden": Choice(128, 256, 1000),
    },
    cost=1.7,
)


def detector_loss(logits: Tensor, is_anomaly: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, is_anomaly.float())


def discriminator_slope(logits: Tensor) -> Tensor:
    """The same loss's gradient for the logits of real rows, followed by as many generated ones."""
    logits.sigmoid_()[: len(logits) // 2].sub_(1)
    return logits.div_(len(logits))


def neighbor_ratio(real: Tensor, fake: Tensor, threshold: float) -> float:
    """Nnr: the share of probed real rows with over `threshold` fakes among their neighbours."""
    probes = real[torch.randperm(len(real), device=real.device)[:20]]
    distances = torch.cdist(probes, torch.cat([real, fake]))
    fakes = (distances.topk(len(probes), largest=False).indices >= len(real)).sum(1)
    return int((fakes > threshold * len(probes)).sum()) / len(probes)


def radius(members: Tensor, rows: Tensor) -> float:
    """The mean distance between members; for a lone one, that to its 4th nearest other row."""
    if len(members) > 1:
        return float(torch.pdist(members).mean())
    return float(torch.cdist(members, rows)[0].kthvalue(min(5, len(rows))).values)


def within(fake: Tensor, members: Tensor, limit: float) -> Tensor:
    return fake[torch.cdist(fake, members).mean(1) <= limit]


def auroc(anomalies: Tensor, unlabeled: Tensor) -> float:
    ordered = unlabeled.sort().values
    below = sum(
        int(torch.searchsorted(ordered, anomalies, right=tie).sum()) for tie in (False, True)
    )
    return below / (2 * len(anomalies) * len(unlabeled))


def adversarial_step(generator: MLP, discriminator: MLP) -> Callable[[Tensor], Tensor]:
    """It updates the discriminator, then the generator, and gives the rows that were generated."""
    for_generator = SGD(generator, 1e-4, momentum=0.9)
    for_discriminator = SGD(discriminator, 1e-2, momentum=0.9)

    @replayed(for_generator, for_discriminator)
    def step(real: Tensor) -> Tensor:
        fake: Tensor = generator(torch.rand_like(real))
        both = torch.cat([real, fake.detach()])
        for_discriminator.descend(discriminator.gradient(both, discriminator_slope))
        for_generator.step(F.softplus(-discriminator(fake)).mean())
        return fake.detach()

    return step


class SubGAN:
    """The GAN of one cluster."""

    def __init__(self, run: Training, members: Tensor, hidden: int) -> None:
        self.run, self.members, d = run, members, run.width
        self.generator = run.mlp(d, d, d, activation=["relu", "relu"], init="glorot")
        for layer in self.generator.layers(self.generator.flat.data):
            nn.init.eye_(layer.weight[0])
        discriminator = run.mlp(d, min(hidden, len(run.rows)), 10, 1)
        self.discriminator = with_normal_weights(discriminator, "in")
        self._update = adversarial_step(self.generator, self.discriminator)
        self.frozen, self.steps, self._hits = False, 0, 0

    @cached_property
    def limit(self) -> float:
        return radius(self.members, self.run.rows)

    def generate(self, count: int) -> Tensor:
        with torch.no_grad():
            fake: Tensor = self.generator(torch.rand(count, self.run.width, device=self.run.device))
        return fake

    def oversampled(self, copies: int, steps: int) -> Tensor:
        """MGAOS: the members and `copies` new rows for each, made up by resampling if need be."""
        rows = members = self.members
        wanted, size = copies * len(members), (copies + 1) * len(members)
        while len(rows) < size and self.steps < steps:
            fake = self._step(members)
            if len(members) > 10:
                if neighbor_ratio(members, fake, 0.4) > 0.4:
                    rows = torch.cat([rows, self.generate(wanted)])
            elif len(close := within(fake, members, self.limit)):
                rows = torch.cat([rows, close, within(self.generate(wanted), members, self.limit)])
        return rows[:size] if len(rows) >= size else rows[drawn(rows, size, 1)[0]]

    def approach(self, real: Tensor, most_steps: int) -> None:
        """MGAAL: one step, unless the generated rows have once come close to the real ones."""
        if self.frozen or self.steps >= most_steps:
            return
        fake = self._step(real)
        if len(real) > 1:
            self.frozen = neighbor_ratio(real, fake, 0.2) > 0.2
        else:
            self._hits += len(within(fake, real, self.limit))
            self.frozen = self._hits >= 6

    def _step(self, real: Tensor) -> Tensor:
        self.steps += 1
        return self._update(real)


@register("dualmgan", CARD)
class DualMGAN(DeepDetector):
    clusters: Count = 10
    hidden: Count = 1000
    lr: Positive = 1e-3
    oversample_steps: Natural = 250
    outlier_steps: Natural = 250
    epochs: Count = 100
    steps: Count = 10
    selection_rows: Count = 2000
    batch_size: Count = 1000

    def _train(self, run: Training) -> None:
        U, A = run.unlabeled, run.labeled
        copies = -(-len(U) // len(A)) - 1
        augmented = torch.cat(
            [gan.oversampled(copies, self.oversample_steps) for gan in self._gans(run, A)]
        )
        body = run.mlp(run.width, min(self.hidden, len(run.rows)), 10, activation=["relu", "relu"])
        net = self.net_ = nn.Sequential(
            with_normal_weights(body, "in"),
            nn.Dropout(0.2),
            with_normal_weights(run.mlp(10, 1), "in"),
        )
        optimizer, best = SGD(net, self.lr, momentum=0.9), BestWeights(net)
        gans, sample = list(self._gans(run, U)), U[shuffled(U, self.selection_rows, 1)[0]]
        step = descent(optimizer, lambda x, is_anomaly: detector_loss(self._score(x), is_anomaly))
        for epoch in range(1, self.epochs + 1):
            for x, is_anomaly in self._batches(run, gans, augmented):
                step(x, is_anomaly)
            best.offer(-auroc(in_chunks(self._score, A, net), in_chunks(self._score, sample, net)))
            run.report(epoch, optimizer.mean_loss())
        best.restore()

    def _gans(self, run: Training, rows: Tensor) -> Iterator[SubGAN]:
        found, _ = kmeans(rows, self.clusters, run.seed, starts=3)
        return (SubGAN(run, rows[found == c], self.hidden) for c in range(int(found.max()) + 1))

    def _batches(
        self, run: Training, gans: list[SubGAN], augmented: Tensor
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """An epoch's batches for the detector, each after a step of the GANs on its real rows."""
        half = -(-min(self.batch_size, len(run.rows)) // 2)
        sizes = [max(-(-len(gan.members) * half // len(run.unlabeled)), 2) for gan in gans]
        picks = [shuffled(g.members, n, self.steps) for g, n in zip(gans, sizes, strict=True)]
        for step, anomalies in enumerate(drawn(augmented, half, self.steps)):
            real = [g.members.index_select(0, p[step]) for g, p in zip(gans, picks, strict=True)]
            for gan, rows in zip(gans, real, strict=True):
                gan.approach(rows, self.outlier_steps)
            outliers = [gan.generate(-(-half // len(gans))) for gan in gans]
            x = torch.cat([*real, augmented.index_select(0, anomalies), *outliers])
            yield x, torch.arange(len(x), device=run.device) >= sum(map(len, real))

    def _score(self, x: Tensor) -> Tensor:
        scores: Tensor = self.net_(x)
        return scores.flatten()
