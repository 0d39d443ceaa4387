"""The one way to make a `Dataset`: rows without a role leave, and the rest is fingerprinted."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from targbench.datasets.dataset import Dataset


def assemble(
    name: str,
    features: pd.DataFrame | NDArray[np.uint8],
    classes: Any,
    *,
    normal: Sequence[str],
    targets: Sequence[str],
    nontargets: Sequence[str] = (),
    types: Any = None,
    withholding: Sequence[str] | None = None,
    **optional: Any,
) -> Dataset:
    """`classes` and `types` hold a name for each row; `optional` are other fields of `Dataset`.

    A table's index gives its source rows. Arrays in `optional` cover the rows that have a role.
    """
    classes = pd.Categorical(classes).set_categories([*normal, *targets, *nontargets])
    kept = classes.codes >= 0
    if not kept.all():
        features = features[kept]
    if isinstance(features, pd.DataFrame):
        source_rows = features.index.to_numpy(np.int64)
        columns = {name: _canonical(column) for name, column in features.items()}
        features = pd.DataFrame(columns, copy=False)
    else:
        source_rows = np.flatnonzero(kept)
    dataset = Dataset(
        name=name,
        features=features,
        classes=classes[kept],
        normal=tuple(normal),
        targets=tuple(targets),
        nontargets=tuple(nontargets),
        types=classes[kept] if types is None else _sorted(pd.Categorical(types)[kept]),
        withholding=tuple(nontargets if withholding is None else withholding),
        source_rows=source_rows,
        fingerprint="",
        **optional,
    )
    return replace(dataset, fingerprint=_fingerprint(dataset))


def _canonical(column: pd.Series) -> NDArray[np.float64] | pd.Categorical:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(np.float64)
    return _sorted(pd.Categorical(column))


def _sorted(values: pd.Categorical) -> pd.Categorical:
    used = np.bincount(values.codes.astype(np.intp) + 1, minlength=len(values.categories) + 1)
    return values.set_categories(sorted(values.categories[used[1:] > 0]))


def _fingerprint(dataset: Dataset) -> str:
    features = dataset.features
    columns = [features[c].array for c in features] if isinstance(features, pd.DataFrame) else []
    roles = (dataset.normal, dataset.targets, dataset.nontargets, dataset.withholding)
    digest = hashlib.sha256(repr((roles, dataset.quotas, dataset.promotion)).encode())
    by_row = (dataset.classes, dataset.types, dataset.source_rows, dataset.time, dataset.group)
    for values in (*(columns or [features]), *by_row, dataset.official_test):
        if isinstance(values, pd.Categorical):
            digest.update(repr(values.categories.tolist()).encode())
            values = values.codes
        array = np.ascontiguousarray(() if values is None else values)
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(array.data)
    return digest.hexdigest()
