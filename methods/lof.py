"""The local outlier factor, from PyOD."""

import numpy as np
from pyod.models.lof import LOF

from targbench.methods import Card, Choice, Integers, MethodError, register
from targbench.methods.interface.detector import Scores
from targbench.methods.interface.parameters import Count
from targbench.methods.training.shallow import ShallowDetector, Vectors

CARD = Card(
    title="Local outlier factor",
    citation='Breunig, Kriegel, Ng, Sander, "LOF: identifying density-based local outliers", '
    "SIGMOD 2000",
    summary="The density around a row's nearest training rows, over the density around the row. "
    "Tables are z-scored; images are flattened pixels in [0, 1].",
    supervision="normal",
    inputs=("table", "images"),
    deviations=(
        "Identical training rows count once: more than `neighbors` of them have infinite density.",
        "Exactly `neighbors` rows are taken, where the paper adds those tied with the last.",
        "A fit is quadratic in its rows, so it takes a seeded sample of `max_rows`.",
    ),
    unverified=("The settings behind the PLAD study's figures are unknown; these are ours.",),
    space={"neighbors": Integers(5, 100), "standardize": Choice(True, False)},
    cost=0.1,
)


@register("lof", CARD)
class LocalOutlierFactor(ShallowDetector):
    neighbors: Count = 20

    def _train(self, x: Vectors) -> None:
        distinct = np.unique(x, axis=0)
        if len(distinct) < 2:
            raise MethodError("lof needs at least two different training rows.")
        self.lof_ = LOF(min(self.neighbors, len(distinct) - 1), novelty=True).fit(distinct)

    def _score(self, x: Vectors) -> Scores:
        scores: Scores = self.lof_.decision_function(x)
        return scores
