"""A table becomes a float32 matrix: imputed, scaled and one-hot encoded."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from targbench.datasets.dataset import Dataset
from targbench.protocols.errors import ProtocolError
from targbench.protocols.spec import Scaling

MAX_BYTES = 8 * 2**30
"""The most memory that the encoded rows of one dataset may take."""
CLIP = 1000.0
"""Scaled values stop here: far outside the training range, yet safe to square in float32."""

Selection = NDArray[np.intp] | slice
_ALL = slice(None)


@dataclass(frozen=True)
class _Scaled:
    median: float
    low: float
    span: float
    factor: float
    """0.5 where the span would overflow, and 0 for a column with nothing to learn from."""
    limit: float = CLIP
    width = 1

    @classmethod
    def fit(cls, column: pd.Series, rows: Selection, scaling: Scaling) -> "_Scaled":
        values = numbers(column)[rows]
        values = values[np.isfinite(values)]
        if not len(values):
            return cls(median=0.0, low=0.0, span=1.0, factor=0.0)
        low, high, middle = float(values.min()), float(values.max()), (len(values) - 1) // 2
        values.partition(middle)
        factor = 1.0 if np.isfinite(high - low) else 0.5
        span = high * factor - low * factor
        median, low = float(values[middle]), low * factor
        if scaling == "none":
            return cls(median, 0.0, 1.0, 1.0, limit=float(np.finfo(np.float32).max))
        if scaling == "zscore" and span:
            unit = (values * factor - low) / span
            low, span = low + span * float(unit.mean()), span * float(unit.std())
        return cls(median, low, span or 1.0, factor)

    def write(self, column: pd.Series, rows: Selection, out: NDArray[np.float32]) -> None:
        values = numbers(column)[rows]
        values = np.where(np.isfinite(values), values, self.median)
        with np.errstate(over="ignore"):
            scaled = (values * self.factor - self.low) / self.span
        out[:, 0] = scaled.clip(-self.limit, self.limit)


@dataclass(frozen=True, eq=False)
class _OneHot:
    categories: pd.Index
    missing: bool
    """Whether training had empty cells, which then count as one more category."""

    @property
    def width(self) -> int:
        return len(self.categories) + self.missing

    @classmethod
    def fit(cls, column: pd.Series, rows: Selection) -> "_OneHot":
        values = pd.Categorical(column)
        seen = np.bincount(values.codes[rows] + 1, minlength=len(values.categories) + 1) > 0
        return cls(values.categories[seen[1:]], bool(seen[0]))

    def write(self, column: pd.Series, rows: Selection, out: NDArray[np.float32]) -> None:
        values = pd.Categorical(column)
        # Matched by value, since another file numbers its categories differently. The code of
        # an empty cell is -1, which picks the appended entry.
        empty = len(self.categories) if self.missing else -1
        places = np.append(self.categories.get_indexer(values.categories), empty)
        places = places[values.codes[rows]]
        known = np.flatnonzero(places >= 0)
        out[known, places[known]] = 1


@dataclass(frozen=True, eq=False)
class Encoder:
    """All that it knows comes from the rows that it was fitted on."""

    columns: dict[Hashable, _Scaled | _OneHot]

    @property
    def width(self) -> int:
        return sum(coder.width for coder in self.columns.values())

    @classmethod
    def fit(
        cls, frame: pd.DataFrame, rows: Selection = _ALL, scaling: Scaling = "minmax"
    ) -> "Encoder":
        """Learn from the frame, or from some of its rows without copying it."""
        return cls(
            {
                name: _Scaled.fit(column, rows, scaling)
                if is_numeric(column)
                else _OneHot.fit(column, rows)
                for name, column in frame.items()
            }
        )

    def transform(self, frame: pd.DataFrame, rows: Selection = _ALL) -> NDArray[np.float32]:
        """Missing and infinite numbers become the median; a new category is all zeros."""
        if absent := [repr(name) for name in self.columns if name not in frame.columns]:
            raise ProtocolError(
                f"the table lacks columns of the training data: {', '.join(absent)}"
            )
        count = len(range(len(frame))[rows] if isinstance(rows, slice) else rows)
        check_memory(count, {name: coder.width for name, coder in self.columns.items()})
        out = np.zeros((count, self.width), dtype=np.float32)
        start = 0
        for name, coder in self.columns.items():
            coder.write(frame[name], rows, out[:, start : start + coder.width])
            start += coder.width
        return out


def check_encodable(dataset: Dataset) -> None:
    """Refuse a dataset that would pass the limit with every row and category in use."""
    widths = {
        name: 1 if is_numeric(column) else column.nunique(dropna=False)
        for name, column in table_of(dataset).items()
    }
    check_memory(len(dataset.classes), widths)


def check_memory(rows: int, widths: dict[Hashable, int]) -> None:
    width = sum(widths.values())
    if (size := 4 * rows * width) > MAX_BYTES:
        widest = max(widths, key=lambda name: widths[name])
        advice = f"{widest!r}, which makes {widths[widest]:,}" if widths[widest] > 1 else "columns"
        raise ProtocolError(
            f"encoding {rows:,} rows as {width:,} features needs {size / 2**30:.1f} GiB, and the "
            f"limit is {MAX_BYTES / 2**30:g} GiB: use fewer rows, or --drop {advice}"
        )


def table_of(dataset: Dataset) -> pd.DataFrame:
    if not isinstance(dataset.features, pd.DataFrame):
        raise ProtocolError(
            f"{dataset.name} holds images, and this protocol needs a table: use the protocol "
            "one_class_images or multiclass_normal"
        )
    return dataset.features


def is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column.dtype)


def numbers(column: pd.Series) -> NDArray[np.float64]:
    return column.to_numpy(dtype=np.float64)
