"""E2E-AE: DAGMM's autoencoder alone, scored by its reconstruction error."""

from torch import Tensor, nn

from targbench.methods import Card, LogUniform, register
from targbench.methods.interface.parameters import Count, Positive
from targbench.methods.training import Adam, DeepDetector, Training, descent
from targbench.methods.training.autoencoders import (
    DAGMM_PAPER,
    RECIPE_RULE,
    Recipe,
    Widths,
    squared_error,
)
from targbench.methods.training.budget import capped_batches, reporting
from targbench.methods.training.scaling import Standardize

CARD = Card(
    title="E2E-AE",
    citation=DAGMM_PAPER,
    summary="An autoencoder with a code of one or two numbers, trained end to end. The score is "
    "its squared error.",
    supervision="normal",
    deviations=(
        "At most 2,000 updates, at ten times the rate. `lr=1e-4 max_updates=1000000` is DAGMM's "
        "published budget.",
        RECIPE_RULE,
    ),
    unverified=(
        "The baseline's own training settings are not published: it takes DAGMM's. The z-scored "
        "input is our choice.",
    ),
    space={"lr": LogUniform(1e-4, 1e-2)},
    cost=0.5,
)


@register("e2eae", CARD)
class EndToEndAutoencoder(DeepDetector):
    widths: Widths | None = None
    lr: Positive = 1e-3
    epochs: Count | None = None
    batch_size: Count | None = None
    max_updates: Count = 2000

    def _train(self, run: Training) -> None:
        recipe = Recipe.of(run, self.widths)
        self.scale_ = Standardize(run.unlabeled)
        self.net_ = nn.Sequential(*recipe.autoencoder(run))
        optimizer = Adam(self.net_, self.lr)
        step = descent(optimizer, lambda x: squared_error(x, self.net_(x)).mean())
        for _, x in capped_batches(
            self.scale_(run.unlabeled),
            self.batch_size or recipe.batch_size,
            self.epochs or recipe.epochs,
            self.max_updates,
            reporting(run, optimizer),
        ):
            step(x)

    def _score(self, x: Tensor) -> Tensor:
        x = self.scale_(x)
        return squared_error(x, self.net_(x))
