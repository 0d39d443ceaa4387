"""DCN: an autoencoder whose codes are drawn towards k-means centres."""

import torch
from torch import Tensor, nn

from targbench.methods import Card, Choice, Integers, LogUniform, register
from targbench.methods.interface.parameters import Count, Natural, NonNegative, Positive
from targbench.methods.training import Adam, DeepDetector, Training, descent, in_chunks, replayed
from targbench.methods.training.autoencoders import RECIPE_RULE, Recipe, Widths, squared_error
from targbench.methods.training.budget import capped_batches, reporting
from targbench.methods.training.clusters import kmeans
from targbench.methods.training.scaling import Standardize

CARD = Card(
    title="DCN",
    citation='Yang, Fu, Sidiropoulos, Hong, "Towards K-means-friendly spaces", ICML 2017, '
    "as a baseline of the DAGMM paper",
    summary="Clusters the codes of an autoencoder while it trains. The score is the distance to "
    "the nearest centre; the reconstruction error is no part of it, so it misses anomalies "
    "that differ only in what the code leaves out.",
    supervision="normal",
    deviations=(
        "Pre-training is end to end, not layer by layer; the first centres come from mini-batch "
        "k-means; and each step assigns its rows afresh.",
        "Each of the two stages is capped at `max_updates`.",
        RECIPE_RULE,
    ),
    unverified=(
        "The settings behind the published F1 are not known. The networks are E2E-AE's; the two "
        "clusters, the optimiser, the epochs and the input's scaling are our choices.",
        "The scaling decides the result. Min-max is the default because it led on validation rows "
        "of four other tables (mean AUROC 0.67 against 0.59, though on only two of the four). On "
        "Thyroid it fails: under the DAGMM paper's evaluation F1 is 4, and 72 with "
        "`standardize=true`. On Arrhythmia it is 36, and 27.",
    ),
    space={
        "lr": LogUniform(1e-4, 1e-2),
        "clusters": Integers(1, 10),
        "cluster_weight": LogUniform(0.01, 10),
        "standardize": Choice(True, False),
    },
    cost=0.6,
)

FIRST_COUNT = 100.0
"""The rows that a first centre stands for. At 0, the first row to join it would replace it."""


def nearest(codes: Tensor, centers: Tensor) -> tuple[Tensor, Tensor]:
    """Each code's squared distance to its nearest centre, and that centre's number."""
    distance, number = (codes[:, None] - centers).square().sum(2).min(1)
    return distance, number


def dcn_loss(x: Tensor, output: Tensor, codes: Tensor, centers: Tensor, weight: float) -> Tensor:
    return (squared_error(x, output) + weight * nearest(codes, centers)[0]).mean()


def moved_centers(centers: Tensor, counts: Tensor, codes: Tensor) -> tuple[Tensor, Tensor]:
    """The paper's c += 1, m += (code - m) / c for each code in turn: a running mean."""
    numbers = torch.arange(len(centers), device=centers.device)
    members = (nearest(codes, centers)[1] == numbers[:, None]).float()
    joined = members.sum(1, keepdim=True)
    counts = counts + joined
    return centers + (members @ codes - joined * centers) / counts, counts


@register("dcn", CARD)
class DCN(DeepDetector):
    widths: Widths | None = None
    clusters: Count = 2
    cluster_weight: NonNegative = 1.0
    standardize: bool = False
    lr: Positive = 1e-3
    pretrain_epochs: Natural = 200
    epochs: Count = 50
    batch_size: Count = 128
    max_updates: Count = 3000

    def _train(self, run: Training) -> None:
        self.scale_ = Standardize(run.unlabeled) if self.standardize else nn.Identity()
        rows = self.scale_(run.unlabeled)
        self.encoder_, decoder = Recipe.of(run, self.widths).autoencoder(run)
        optimizer = Adam([self.encoder_, decoder], self.lr)
        pretrain = descent(optimizer, lambda x: squared_error(x, decoder(self.encoder_(x))).mean())
        for _, x in capped_batches(rows, self.batch_size, self.pretrain_epochs, self.max_updates):
            pretrain(x)

        codes = in_chunks(self.encoder_, rows, self.encoder_)
        cluster, _ = kmeans(codes, self.clusters, run.seed, starts=10)
        self.centers_ = torch.stack([codes[cluster == k].mean(0) for k in torch.unique(cluster)])
        counts = torch.full_like(self.centers_[:, :1], FIRST_COUNT)

        optimizer = Adam([self.encoder_, decoder], self.lr)

        @replayed(optimizer)
        def step(x: Tensor, centers: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
            codes = self.encoder_(x)
            optimizer.step(dcn_loss(x, decoder(codes), codes, centers, self.cluster_weight))
            with torch.no_grad():
                return moved_centers(centers, counts, self.encoder_(x))

        for _, x in capped_batches(
            rows, self.batch_size, self.epochs, self.max_updates, reporting(run, optimizer)
        ):
            self.centers_, counts = step(x, self.centers_, counts)

    def _score(self, x: Tensor) -> Tensor:
        return nearest(self.encoder_(self.scale_(x)), self.centers_)[0]
