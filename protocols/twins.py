"""Which rows must stay together. Computed once for each dataset."""

import hashlib
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from targbench.datasets.dataset import Dataset
from targbench.protocols.encoding import is_numeric, numbers
from targbench.protocols.spec import Rule

Ids = NDArray[np.intp]

_TWINS: WeakKeyDictionary[Dataset, Ids] = WeakKeyDictionary()
_LINKED: WeakKeyDictionary[Dataset, Ids] = WeakKeyDictionary()


def twins(dataset: Dataset) -> Ids:
    """A number for each row, from 0, shared by rows with identical raw features."""
    if dataset not in _TWINS:
        # A 64-bit hash: a collision would only keep two different rows in one part.
        _TWINS[dataset] = pd.factorize(_hashes(dataset.features))[0]
    return _TWINS[dataset]


def bonds(dataset: Dataset, rule: Rule) -> list[Ids]:
    """Numberings of the rows; rows that share a number in any may not be in two parts."""
    found = [twins(dataset)] if rule == "leakfree" else []
    if dataset.group is not None:
        found.append(pd.factorize(dataset.group)[0])
    return found


def units(dataset: Dataset, rule: Rule) -> Ids:
    """A number for each row, shared by all rows that a chain of bonds joins."""
    found = bonds(dataset, rule)
    if len(found) < 2:
        return found[0] if found else np.arange(len(dataset.classes))
    if dataset not in _LINKED:
        _LINKED[dataset] = _components(*found)
    return _LINKED[dataset]


def _hashes(features: pd.DataFrame | NDArray[np.uint8]) -> NDArray[np.uint64]:
    if not isinstance(features, pd.DataFrame):
        digests = (hashlib.sha256(image.tobytes()).digest()[:8] for image in features)
        return np.frombuffer(b"".join(digests), np.uint64)
    state = np.zeros(len(features), dtype=np.uint64)
    for _, column in features.items():
        state = pd.util.hash_array(state + pd.util.hash_array(_bits(column)))
    return state


def _bits(column: pd.Series) -> NDArray[np.uint64]:
    if not is_numeric(column):
        return pd.factorize(column)[0].astype(np.uint64)
    values = numbers(column)
    # All missing values are alike, and adding zero turns -0.0 into 0.0.
    return np.where(np.isfinite(values), values + 0.0, np.nan).view(np.uint64)


def _components(first: Ids, second: Ids) -> Ids:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = 2 * len(first)
    edges = coo_array((np.ones(len(first)), (first, second + len(first))), shape=(size, size))
    return pd.factorize(connected_components(edges, directed=False)[1][first])[0]
