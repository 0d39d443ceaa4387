"""ICL: each window of a normal row's features can be matched to the rest of that row."""

import math
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from targbench.methods import Card, Choice, LogUniform, MethodError, register
from targbench.methods.interface.parameters import Count, Positive
from targbench.methods.training import Adam, DeepDetector, Training, descent, shuffled
from targbench.methods.training.mlp import Activation

CARD = Card(
    title="ICL (GOCC in the PLAD study)",
    citation='Shenkar, Wolf, "Anomaly detection for tabular data with internal contrastive '
    'learning", ICLR 2022',
    summary="A contrastive loss between a row's windows of consecutive features and their "
    "complements is both the objective and the score. It depends on the order of the columns.",
    supervision="normal",
    deviations=(
        "The published fit takes up to 2,000 steps on batches of 3,000 rows, for each of up to 8 "
        "models on Thyroid. By default a batch holds about 2,048 windows and at most 128 rows, and "
        "a model stops after 1,000 updates (300 above 40 features). `units=200`, `max_models=100`, "
        "`batch_size=3000` and a large `max_updates` give the published budget.",
        "`max_models=2` is the authors' faster option, and `units=50` is from one copy of their "
        "code. On validation rows of four other tables this budget gave a mean AUROC of 0.74, "
        "and 100 updates 0.73. On one of them, `units=200` added 0.01 for four times the cost.",
        "Only `one_class` gives it unscaled rows; other protocols give it rows in [0, 1]. On "
        "Arrhythmia those cost it about 9 points of top-k F1.",
    ),
    unverified=(
        "The authors' code was read in two third parties' copies, without its data loader. That "
        "it does not scale the rows is from memory, as is that GOCC is this method.",
    ),
    space={"lr": LogUniform(1e-4, 1e-2), "temperature": Choice(0.01, 0.1, 1.0)},
    cost=0.3,
)


def window_length(width: int) -> int:
    return 2 if width <= 40 else 10 if width <= 160 else width - 150


def window_count(width: int) -> int:
    return width - window_length(width) + 1


def window_columns(order: Tensor, length: int) -> tuple[Tensor, Tensor]:
    """For each window over the columns in `order`: those in it, and the others."""
    places = torch.arange(len(order), device=order.device)
    starts = places[: len(order) - length + 1, None]
    rest = places[: len(order) - length]
    return order[starts + places[:length]], order[rest + length * (rest >= starts)]


def twice_normalized(z: Tensor) -> Tensor:
    """Of (rows, windows, units): first across windows, then across units."""
    for dim in (1, 2):
        z = z * (z * z).sum(dim, keepdim=True).clamp(min=1e-24).rsqrt()
    return z


def matching_losses(rests: Tensor, windows: Tensor, temperature: float) -> Tensor:
    """For each row, the mean cross-entropy of finding each complement's own window."""
    logits = (rests / temperature) @ windows.mT
    return -F.log_softmax(logits, 2).diagonal(dim1=1, dim2=2).mean(1)


class Dense(nn.Module):
    """One layer for all windows of (rows, windows, inputs)."""

    def __init__(self, run: Training, *widths: int, activation: Activation = "leaky0.2") -> None:
        super().__init__()
        self.net = run.mlp(*widths, activation=[activation] * (len(widths) - 1))

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.net(x.flatten(0, 1))
        return y.view(*x.shape[:2], -1)


class Matcher(nn.Module):
    """The channels of its batch normalisation are the windows, not the units."""

    def __init__(self, run: Training, order: Tensor, units: int, temperature: float) -> None:
        super().__init__()
        k = window_length(run.width)
        self.inside, self.outside = window_columns(order, k)
        m, self.temperature = len(self.inside), temperature
        self.of_rest = nn.Sequential(
            *(Dense(run, run.width - k, units, activation="tanh"), nn.BatchNorm1d(m)),
            *(Dense(run, units, 2 * units), nn.BatchNorm1d(m)),
            Dense(run, 2 * units, units),
        )
        self.of_window = nn.Sequential(
            Dense(run, k, units // 4), nn.BatchNorm1d(m), Dense(run, units // 4, units // 2, units)
        )
        self.to(run.device)

    def forward(self, x: Tensor) -> Tensor:
        rests, windows = (
            twice_normalized(net(x.index_select(1, columns.flatten()).view(-1, *columns.shape)))
            for net, columns in ((self.of_rest, self.outside), (self.of_window, self.inside))
        )
        return matching_losses(rests, windows, self.temperature)

    def mean_loss(self, x: Tensor) -> Tensor:
        return self.forward(x).mean()


@register("icl", CARD)
class ICL(DeepDetector):
    one_class_scaling = "none"

    units: Annotated[int, Field(ge=4)] = 50
    temperature: Positive = 0.01
    max_models: Count = 2
    lr: Positive = 1e-3
    epochs: Count = 2000
    batch_size: Count | None = None
    max_updates: Count | None = None

    def _train(self, run: Training) -> None:
        if (d := run.width) < 3:
            raise MethodError(f"icl needs at least 3 features, and the table has {d}.")
        rows = run.unlabeled
        count = min(int(100 / (math.log(len(rows)) + d)) + 1, self.max_models)
        orders = [torch.randperm(d) if count > 1 else torch.arange(d) for _ in range(count)]
        models = [Matcher(run, o.to(run.device), self.units, self.temperature) for o in orders]
        self.models_, optimizers = nn.ModuleList(models), [Adam(m, self.lr) for m in models]
        steps = [descent(o, m.mean_loss) for o, m in zip(optimizers, models, strict=True)]
        losses, enough = [math.inf] * count, 0.001 if d <= 40 else 0.01
        size = self.batch_size or min(2048 // window_count(d), 128)
        per_epoch = max(len(rows) // size, 1)
        total = min(self.epochs * per_epoch, self.max_updates or (1000 if d <= 40 else 300))
        for epoch, done in enumerate(range(0, total, per_epoch), 1):
            for i in [i for i, loss in enumerate(losses) if loss >= enough]:
                for batch in shuffled(rows, size, min(per_epoch, total - done)):
                    steps[i](rows.index_select(0, batch))
                losses[i] = optimizers[i].mean_loss()
            run.report(epoch, sum(losses) / count)
            if max(losses) < enough:
                break

    def _score(self, x: Tensor) -> Tensor:
        # Memory grows with rows x windows x units.
        parts = torch.split(x, 4096 // window_count(x.shape[1]))
        return torch.stack([torch.cat([model(p) for p in parts]) for model in self.models_]).sum(0)
