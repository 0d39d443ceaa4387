"""The plain-text summary that is shown before training."""

import numpy as np
import pandas as pd

from targbench.datasets.dataset import Dataset
from targbench.datasets.names import quoted


def describe(dataset: Dataset) -> str:
    """Rows and role of each class; columns encoded, imputed and dropped; duplicates."""
    counts = dataset.classes.value_counts()
    roles = {"normal": dataset.normal, "target": dataset.targets, "non-target": dataset.nontargets}
    width = len(f"{counts.max():,}")
    features = dataset.features
    if isinstance(features, pd.DataFrame):
        size, details = f"rows, {features.shape[1]:,} features", _columns(features, dataset)
    else:
        size, details = f"images of {' x '.join(map(str, features.shape[1:]))}", []
    lines = [
        f"{dataset.name}: {len(features):,} {size}",
        *(
            f"  {role:<10}  {counts[name]:>{width},}  {name}"
            for role, names in roles.items()
            for name in names
        ),
        *details,
        *dataset.notes,
        dataset.caveat,
    ]
    return "\n".join(filter(None, lines))


def _columns(features: pd.DataFrame, dataset: Dataset) -> list[str]:
    categorical = features.select_dtypes("category")
    missing = {c: int(features[c].isna().sum()) for c in features.columns if c not in categorical}
    categories = {c: len(categorical[c].cat.categories) for c in categorical.columns}
    dates = [name for name, reading in dataset.readings.items() if reading.kind == "date"]
    return [
        _counted("One-hot encoded (categories)", categories),
        f"Read as dates: {quoted(dates)}." if dates else "",
        _counted("Imputed (cells)", {name: count for name, count in missing.items() if count}),
        f"Duplicates: {_duplicates(features):,} rows repeat the features of an earlier row.",
    ]


def _counted(title: str, counts: dict[str, int]) -> str:
    listed = ", ".join(f"{name!r} ({count:,})" for name, count in counts.items())
    return f"{title}: {listed}." if counts else ""


def _duplicates(features: pd.DataFrame) -> int:
    hashes = np.sort(pd.util.hash_pandas_object(features, index=False).to_numpy())
    return int((hashes[1:] == hashes[:-1]).sum())
