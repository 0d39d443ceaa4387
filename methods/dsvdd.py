"""Deep SVDD: a bias-free network draws normal rows towards a fixed centre."""

import torch
from torch import Tensor, nn

from targbench.methods import Card, Choice, LogUniform, register
from targbench.methods.deepsad import center_of
from targbench.methods.interface.parameters import Count, Natural, NonNegative, Positive, Share
from targbench.methods.training import Adam, DeepDetector, Training, descent, in_chunks, replayed
from targbench.methods.training.autoencoders import squared_error
from targbench.methods.training.budget import ImageCap, capped_batches, reporting
from targbench.methods.training.convolutions import is_small, lenet_decoder, lenet_encoder
from targbench.methods.training.scaling import Standardize

CAP, TABLE_CAP = ImageCap(small=450, large=50), 3000

CARD = Card(
    title="Deep SVDD",
    citation='Ruff et al., "Deep one-class classification", ICML 2018',
    summary="An autoencoder's encoder is trained on to shrink the distance from a fixed centre, "
    "which is the score. `nu` selects the soft-boundary objective.",
    supervision="normal",
    inputs=("table", "images"),
    deviations=(
        f"Each of the two stages gets at most {TABLE_CAP:,} updates on tables, and at most {CAP}, "
        "where the rate is ten times the authors'. `lr=1e-4 max_updates=1000000` is the published "
        "budget.",
        "The decoder for 28×28 images passes through 7×7 maps, not 8×8. That for larger ones does "
        "not normalise the code, and starts from PyTorch's default weights.",
    ),
    unverified=(
        "The authors give no network for tables or Fashion-MNIST. Tables get widths of 128 and 32 "
        "on z-scores, and both are trained as the authors train on MNIST.",
    ),
    space={"lr": LogUniform(1e-5, 1e-2), "pretrain_epochs": Choice(0, 150)},
    cost=0.3,
)

WARM_UP = 10 / 150
"""The share of training for which the soft boundary's radius stays 0."""


def soft_boundary_loss(distance: Tensor, radius: Tensor, nu: float) -> Tensor:
    """From squared distances."""
    return radius**2 + (distance - radius**2).relu().mean() / nu


def soft_radius(distance: Tensor, nu: float) -> Tensor:
    return distance.detach().sqrt().quantile(1 - nu)


def contrast_normalized(images: Tensor) -> Tensor:
    """Each image less its mean, over its mean absolute deviation."""
    offsets = images - images.mean((1, 2, 3), keepdim=True)
    # The floor keeps a blank image blank, in spite of rounding in its mean.
    return offsets.div_(offsets.abs().mean((1, 2, 3), keepdim=True).clamp(min=1e-4))


class ContrastScale(nn.Module):
    """Contrast normalisation, then the range of the training images mapped to [0, 1]."""

    def __init__(self, images: Tensor) -> None:
        super().__init__()
        low, high = map(float, contrast_normalized(images).aminmax())
        self.low, self.span = low, high - low or 1.0

    def forward(self, x: Tensor) -> Tensor:
        return contrast_normalized(x).sub_(self.low).div_(self.span)


def autoencoder(run: Training) -> tuple[nn.Module, nn.Module]:
    """No bias and no affine normalisation: either would let all rows collapse on the centre."""
    if run.rows.ndim == 2:
        return run.mlp(run.width, 128, 32, bias=False), run.mlp(32, 128, run.width, bias=False)
    channels, code = ((8, 4), 32) if is_small(run) else ((32, 64, 128), 128)
    return lenet_encoder(run, channels, (code,)), lenet_decoder(run, channels, code)


@register("dsvdd", CARD)
class DeepSVDD(DeepDetector):
    """None stands for the one-class objective in `nu`, and else for the input's default."""

    nu: Share | None = None
    lr: Positive | None = None
    weight_decay: NonNegative = 5e-7
    pretrain_epochs: Natural | None = None
    epochs: Count = 150
    batch_size: Count = 200
    max_updates: Count | None = None

    def _train(self, run: Training) -> None:
        table = run.rows.ndim == 2
        lr = self.lr or (1e-4 if table else 1e-3)
        cap = self.max_updates or (TABLE_CAP if table else CAP.of(run))
        self.scale_ = (Standardize if table else ContrastScale)(run.unlabeled)
        rows = self.scale_(run.unlabeled)
        self.net_, decoder = autoencoder(run)
        self._pretrain(nn.Sequential(self.net_, decoder), rows, lr, cap, table or is_small(run))
        self.center_ = center_of(in_chunks(self.net_, rows, self.net_))

        optimizer = Adam(self.net_, lr, weight_decay=self.weight_decay)
        radius = torch.zeros((), device=run.device)

        @replayed(optimizer)
        def step(x: Tensor, radius: Tensor) -> Tensor:
            distance = squared_error(self.net_(x), self.center_)
            nu = self.nu
            optimizer.step(soft_boundary_loss(distance, radius, nu) if nu else distance.mean())
            return distance.detach()

        for done, x in capped_batches(
            rows, self.batch_size, self.epochs, cap, reporting(run, optimizer)
        ):
            optimizer.lr = lr if done < 50 / 150 else lr / 10
            distance = step(x, radius)
            if self.nu and done >= WARM_UP:
                radius = soft_radius(distance, self.nu)

    def _pretrain(self, net: nn.Module, rows: Tensor, lr: float, cap: int, as_mnist: bool) -> None:
        epochs, drop, decay = (150, 50 / 150, 5e-4) if as_mnist else (350, 250 / 350, 5e-7)
        epochs = epochs if self.pretrain_epochs is None else self.pretrain_epochs
        optimizer = Adam(net, lr, weight_decay=decay)
        step = descent(optimizer, lambda x: squared_error(x, net(x)).mean())
        for done, x in capped_batches(rows, self.batch_size, epochs, cap):
            optimizer.lr = lr if done < drop else lr / 10
            step(x)

    def _score(self, x: Tensor) -> Tensor:
        return squared_error(self.net_(self.scale_(x)), self.center_)
