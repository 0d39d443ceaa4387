"""The reconstruction error, and the tabular autoencoders of the DAGMM paper and its baselines."""

from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field
from torch import Tensor

from targbench.methods.interface.parameters import Count
from targbench.methods.training.deep import Training
from targbench.methods.training.mlp import MLP

Widths = Annotated[list[Count], Field(min_length=1)]

DAGMM_PAPER = (
    "Zong, Song, Min, Cheng, Lumezanu, Cho, Chen, "
    '"Deep autoencoding Gaussian mixture model for unsupervised anomaly detection", ICLR 2018'
)
RECIPE_RULE = (
    "The DAGMM paper sets a network for each table. Its Thyroid settings serve here below 20 "
    "features, its Arrhythmia settings below 1,000 rows, and its KDDCUP settings otherwise, "
    "with epochs added to reach about 2,000 updates. "
    "`widths` sets the encoder's layers, ending with the code."
)


def squared_error(x: Tensor, other: Tensor) -> Tensor:
    """|x - other|^2 for each row or image."""
    offset = x - other
    return (offset * offset).flatten(1).sum(1)


@dataclass(frozen=True)
class Recipe:
    widths: tuple[int, ...]
    """The encoder's, ending with the code."""
    components: int
    batch_size: int
    epochs: int

    @classmethod
    def of(cls, run: Training, widths: Widths | None) -> "Recipe":
        if widths:
            return replace(cls.of(run, None), widths=tuple(widths))
        if run.width < 20:
            return cls((12, 4, 1), components=2, batch_size=1024, epochs=20_000)
        if len(run.unlabeled) < 1000:
            return cls((10, 2), components=2, batch_size=128, epochs=10_000)
        # KDDCUP's 200 epochs would give a table of a few thousand rows too few updates.
        epochs = max(200, 2000 // max(len(run.unlabeled) // 1024, 1))
        return cls((60, 30, 10, 1), components=4, batch_size=1024, epochs=epochs)

    def autoencoder(self, run: Training) -> tuple[MLP, MLP]:
        """With tanh between layers, and a linear code and output."""
        widths = (run.width, *self.widths)
        return run.mlp(*widths, activation="tanh"), run.mlp(*widths[::-1], activation="tanh")
