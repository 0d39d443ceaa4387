"""LightGBM as a repeatable, silent classifier of two classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import lightgbm
import numpy as np
from numpy.typing import NDArray

from targbench.methods.interface.detector import Rows, Scores


@dataclass(frozen=True)
class Booster:
    model: lightgbm.Booster

    @classmethod
    def fit(
        cls,
        rows: Rows,
        positive: NDArray[np.bool_],
        weights: Scores | None,
        rng: np.random.Generator,
        settings: Mapping[str, float],
    ) -> Self:
        """`settings` go by LightGBM's own names."""
        fixed = {
            "objective": "binary",
            "seed": int(rng.integers(2**31)),
            "deterministic": True,
            "force_col_wise": True,  # Otherwise a timing test chooses.
            "verbosity": -1,
        }
        data = lightgbm.Dataset(rows, positive, weight=weights)
        # Unlike LightGBM's estimators, `train` keeps to the ambient limit on threads.
        return cls(lightgbm.train({**fixed, **settings}, data))

    def log_odds(self, rows: Rows) -> Scores:
        return np.asarray(self.model.predict(rows, raw_score=True))
