"""A table (or a stack of images) with a class for each row and a role for each class."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Kind = Literal["number", "boolean", "date", "category"]


class DataError(ValueError):
    """A source cannot be used. The message names the cause and the way out."""


@dataclass(frozen=True)
class Quotas:
    """Fixed numbers of anomalies in validation and test, as in Table I of the TargAD paper."""

    val_targets: int
    val_nontargets: int
    test_targets: int
    test_nontargets: int


@dataclass(frozen=True)
class Reading:
    """How a user's column was understood, so that a later file is understood alike."""

    kind: Kind
    decimal: str = ""
    """The decimal mark, where the file shows which it is."""
    unit: str = ""
    date_format: str = ""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Every row belongs to one of the classes in `normal`, `targets` or `nontargets`."""

    name: str
    features: pd.DataFrame | NDArray[np.uint8]
    """Float columns (NaN is missing) and categorical columns, or images as (n, c, h, w)."""
    classes: pd.Categorical
    normal: tuple[str, ...]
    targets: tuple[str, ...]
    nontargets: tuple[str, ...]
    types: pd.Categorical
    """The unit that is withheld: a row's class, or a finer kind within it (Probe's `nmap`)."""
    withholding: tuple[str, ...]
    """The non-target types, in the order in which they are withheld."""
    source_rows: NDArray[np.int64]
    """Each row's position among the source's data rows, from 0."""
    fingerprint: str
    """A hash of all the content that decides a result. The name is no part of it."""
    quotas: Quotas | None = None
    """Without quotas every class is split 64 / 16 / 20."""
    promotion: tuple[str, ...] = ()
    """The order in which anomaly classes become targets; by default as they are listed."""
    time: NDArray[np.float64] | None = None
    group: NDArray[np.int64] | None = None
    official_test: NDArray[np.bool_] | None = None
    """The source's own test part, where protocols follow it (images)."""
    caveat: str = ""
    """Shown wherever results on this dataset are: that it is synthetic, or a lossy copy."""
    notes: tuple[str, ...] = ()
    """What reading did to the source: columns dropped, cells missing, duplicates."""
    readings: Mapping[str, Reading] = field(default_factory=dict)
    """For each feature of a user's table."""
