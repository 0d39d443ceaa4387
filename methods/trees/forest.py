"""A forest that also votes on each training row with the trees that did not see it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from targbench.methods.interface.detector import Labels, Rows, Scores

BAG = 0.7  # The share of each class that a tree sees.
KINDS = ("best", "sqrt"), ("random", 0.3)  # Trees alternate: splitter, and features tried.


@dataclass(frozen=True)
class Forest:
    ordered: Rows
    """Each training feature's values, sorted, by (feature, row)."""
    trees: list[DecisionTreeClassifier]
    held_out: Scores
    """Out-of-bag votes by (training row, class); zeros for a row that every tree saw."""

    @classmethod
    def fit(
        cls, rows: Rows, y: Labels, weights: Scores, rng: np.random.Generator, size: int, leaf: int
    ) -> Self:
        """The classes must be 0..m, each with a row."""
        ordered = np.sort(rows.T.copy())
        x = ranks(rows, ordered)
        classes = [np.flatnonzero(y == label) for label in range(y.max() + 1)]
        trees, votes = [], np.zeros((len(y), len(classes)))
        for index in range(size):
            seen = np.zeros(len(y), dtype=bool)
            for members in classes:
                seen[rng.choice(members, round(BAG * len(members)), replace=False)] = True
            splitter, features = KINDS[index % len(KINDS)]
            tree = DecisionTreeClassifier(
                criterion="entropy",
                splitter=splitter,
                max_features=features,
                min_samples_leaf=leaf,
                random_state=int(rng.integers(2**31)),
            )
            trees.append(tree.fit(x[seen], y[seen], weights[seen], check_input=False))
            votes[~seen] += tree.predict_proba(x[~seen], check_input=False)
        return cls(ordered, trees, votes / votes.sum(1, keepdims=True).clip(1))

    def votes(self, rows: Rows) -> Scores:
        """The mean class probabilities, by (row, class)."""
        x = ranks(rows, self.ordered)
        total = sum(tree.predict_proba(x, check_input=False) for tree in self.trees)
        return np.asarray(total / len(self.trees))


def ranks(rows: Rows, ordered: Rows) -> Rows:
    """Min-max scaling squeezes a heavy tail below the 1e-7 at which scikit-learn's trees tie."""
    places = [np.searchsorted(known, new) for known, new in zip(ordered, rows.T, strict=True)]
    return np.stack(places, axis=1, dtype=np.float32)
