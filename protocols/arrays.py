"""A split as the arrays that methods and metrics take."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from targbench.datasets.dataset import Dataset
from targbench.protocols.encoding import Encoder, check_encodable, table_of
from targbench.protocols.split import Split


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
    """Positions among the source's data rows."""
    rows_test: NDArray[np.int64]


def encode(dataset: Dataset, split: Split) -> Arrays:
    """Encode all three parts with an encoder fitted on the training rows alone."""
    check_encodable(dataset)
    table = table_of(dataset)
    encoder = Encoder.fit(table, split.train)
    names, codes = np.array(list(dataset.classes.categories), dtype=str), dataset.classes.codes
    roles = np.select(
        [np.isin(names, dataset.normal), np.isin(names, split.targets)],
        ["normal", "target"],
        "nontarget",
    )
    return Arrays(
        X_train=encoder.transform(table, split.train),
        y_train=split.labels.copy(),
        X_val=encoder.transform(table, split.val),
        X_test=encoder.transform(table, split.test),
        role_train=roles[codes[split.train]],
        role_val=roles[codes[split.val]],
        role_test=roles[codes[split.test]],
        class_val=names[codes[split.val]],
        class_test=names[codes[split.test]],
        rows_val=dataset.source_rows[split.val],
        rows_test=dataset.source_rows[split.test],
    )
