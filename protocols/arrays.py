"""A split as the arrays that methods and metrics take."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from targbench.datasets.dataset import Dataset
from targbench.protocols.encoding import Encoder, check_encodable, table_of
from targbench.protocols.partition import Rows
from targbench.protocols.split import BLEND, Split


@dataclass(frozen=True, eq=False)
class Arrays:
    """A method gets `X_train` and `y_train` to fit, and the other two matrices to score."""

    X_train: NDArray[np.float32]
    y_train: NDArray[np.int64]
    X_val: NDArray[np.float32]
    X_test: NDArray[np.float32]
    role_train: NDArray[np.str_]
    role_val: NDArray[np.str_]
    role_test: NDArray[np.str_]
    class_val: NDArray[np.str_]
    class_test: NDArray[np.str_]
    rows_val: NDArray[np.int64]
    """Positions among the source's data rows; -1 for an image that the protocol made."""
    rows_test: NDArray[np.int64]


def encode(dataset: Dataset, split: Split) -> Arrays:
    """Encode all three parts with an encoder fitted on the training rows alone.

    Images become (n, c, h, w) in [0, 1].
    """
    encoded = _encoding(dataset, split)
    names, codes = np.array(list(dataset.classes.categories), dtype=str), dataset.classes.codes
    roles = np.select(
        [np.isin(names, split.targets), np.isin(names, dataset.normal)],
        ["target", "normal"],
        "nontarget",
    )
    arrays = Arrays(
        X_train=encoded(split.train),
        y_train=split.labels.copy(),
        X_val=encoded(split.val),
        X_test=encoded(split.test),
        role_train=roles[codes[split.train]],
        role_val=roles[codes[split.val]],
        role_test=roles[codes[split.test]],
        class_val=names[codes[split.val]],
        class_test=names[codes[split.test]],
        rows_val=dataset.source_rows[split.val],
        rows_test=dataset.source_rows[split.test],
    )
    if not (made := len(split.blends)):
        return arrays
    return replace(
        arrays,
        X_test=np.concatenate([arrays.X_test, encoded(split.blends).mean(axis=1)]),
        role_test=np.append(arrays.role_test, ["target"] * made),
        class_test=np.append(arrays.class_test, [BLEND] * made),
        rows_test=np.append(arrays.rows_test, [-1] * made),
    )


def _encoding(dataset: Dataset, split: Split) -> Callable[[Rows], NDArray[np.float32]]:
    if isinstance(images := dataset.features, np.ndarray):
        return lambda rows: np.divide(images[rows], 255, dtype=np.float32)
    check_encodable(dataset)
    table = table_of(dataset)
    encoder = Encoder.fit(table, split.train, split.scaling)
    return lambda rows: encoder.transform(table, rows)
