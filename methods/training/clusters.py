"""k-means that never yields an empty cluster."""

import warnings

import numpy as np
import torch
from sklearn.cluster import MiniBatchKMeans
from sklearn.exceptions import ConvergenceWarning
from torch import Tensor


def kmeans(rows: Tensor, k: int, seed: int, starts: int) -> tuple[Tensor, float]:
    """Each row's cluster, numbered from 0 without gaps, and the inertia. There may be under k."""
    model = MiniBatchKMeans(min(k, len(rows)), n_init=starts, batch_size=256, random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Fewer distinct rows than k.
        labels = model.fit_predict(rows.cpu().numpy())
    clusters = np.unique(labels, return_inverse=True)[1]
    return torch.tensor(clusters, device=rows.device), float(model.inertia_)


def elbow(inertias: list[float]) -> int:
    """The k, from 1, whose inertia lies farthest below the line from the first to the last."""
    line = np.linspace(inertias[0], inertias[-1], len(inertias))
    return int(np.argmax(line - inertias)) + 1
