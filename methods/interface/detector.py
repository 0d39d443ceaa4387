"""The base of the built-in methods: a scikit-learn estimator whose fields are its parameters."""

from dataclasses import dataclass, field
from typing import Any, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted

from targbench.methods.interface.errors import MethodError
from targbench.methods.interface.parameters import validated

Rows = NDArray[np.float32]
Labels = NDArray[np.int64]
Scores = NDArray[np.float64]


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
class Detector(BaseEstimator):  # type: ignore[misc]
    """Every subclass is a dataclass. Hints such as `Share` are enforced at `fit`."""

    def __init_subclass__(cls) -> None:
        dataclass(cls, kw_only=True, eq=False, repr=False)
        super().__init_subclass__()

    def _training_input(self, X: ArrayLike, y: ArrayLike | None) -> tuple[Rows, Labels]:
        """Check the parameters and the data. Without `y` every row is unlabelled."""
        validated(type(self), self.get_params(), type(self).__name__)
        rows = _as_rows(X)
        given: NDArray[Any] = np.zeros(len(rows)) if y is None else np.asarray(y)
        if given.shape != (len(rows),) or given.dtype.kind not in "biuf":
            raise MethodError(f"y must hold one number for each of the {len(rows)} rows.")
        labels = given.astype(np.int64)
        if (labels != given).any() or labels.min() != 0:
            raise MethodError(
                "y must be 0 for unlabelled rows (at least one) and 1..m for targets."
            )
        self.row_shape_ = rows.shape[1:]
        return rows, labels

    def _scoring_input(self, X: ArrayLike) -> Rows:
        check_is_fitted(self)
        rows = _as_rows(X)
        if rows.shape[1:] != self.row_shape_:
            raise MethodError(f"Rows have shape {rows.shape[1:]}; fit saw {self.row_shape_}.")
        return rows


def require_labels(y: Labels) -> None:
    if not y.any():
        raise MethodError("This method needs at least one labelled anomaly (y > 0).")


def _as_rows(X: ArrayLike) -> Rows:
    rows: Rows = check_array(X, dtype=np.float32, order="C", allow_nd=True)
    return rows
