"""A method's inner view of some training and test rows, projected to a plane by t-SNE."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from targbench.protocols.arrays import Arrays

POINTS = 120
"""Of each group."""

Embeddings = Callable[[NDArray[np.float32]], Mapping[str, ArrayLike]]
"""Gives `rows`, a vector for each row, and may give `perturbed`, one for an altered copy of it."""


def projected(embeddings: Embeddings, arrays: Arrays) -> dict[str, list[list[float]]]:
    """Points for `training`, `perturbed`, `normal` and `anomalous`, as far as there are any."""
    from sklearn.manifold import TSNE

    def sample(X: NDArray[np.float32], wanted: NDArray[np.bool_]) -> Mapping[str, ArrayLike]:
        return embeddings(X[np.flatnonzero(wanted)[:POINTS]])  # Each part comes shuffled.

    training, is_normal = sample(arrays.X_train, arrays.y_train == 0), arrays.role_test == "normal"
    found = {
        "training": training["rows"],
        "perturbed": training.get("perturbed"),
        "normal": sample(arrays.X_test, is_normal)["rows"],
        "anomalous": sample(arrays.X_test, ~is_normal)["rows"],
    }
    groups = {name: np.asarray(part) for name, part in found.items() if part is not None}
    vectors = np.concatenate(list(groups.values()))
    # The usual start, from principal components, divides by zero if a network has collapsed.
    tsne = TSNE(perplexity=min(30, len(vectors) / 4), init="random", random_state=0)
    points = tsne.fit_transform(vectors).astype(np.float64).round(2)
    parts = np.split(points, np.cumsum([len(part) for part in groups.values()])[:-1])
    return {name: part.tolist() for name, part in zip(groups, parts, strict=True)}
