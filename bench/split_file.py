"""`bench split`: one split's arrays as an .npz file, for use outside the suite."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from targbench.datasets import Dataset
from targbench.errors import UsageError
from targbench.experiment import split_rule
from targbench.protocols import encode, load_protocol, make_split


def split_arrays(
    dataset: Dataset, rule: str, overrides: Mapping[str, Sequence[Any]], seed: int
) -> bytes:
    name, example = "overall", "labeled=20"
    if isinstance(dataset.features, np.ndarray):
        name, example = "one_class_images", "normal_class=0"
    elif "scaling" in overrides:
        name, example = "one_class", "scaling=zscore"
    setting, *others = load_protocol(name).settings(dataset, split_rule(rule), overrides)
    if others or setting.parameters:
        raise UsageError(f"Here, --set takes one value for a setting of the split: {example}.")
    arrays = encode(dataset, make_split(dataset, setting.split, seed))
    content = io.BytesIO()
    np.savez(content, **vars(arrays))
    return content.getvalue()
