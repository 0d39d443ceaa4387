"""The built-in datasets. A module joins by listing its `ENTRIES` here."""

from collections.abc import Mapping

from targbench.datasets import images, kdd, odds, payments, uci, unsw
from targbench.datasets.dataset import Dataset
from targbench.datasets.entry import Entry, published_format
from targbench.datasets.names import unknown

CATALOG: Mapping[str, Entry] = {
    entry.name: entry
    for module in (payments, unsw, kdd, uci, odds, images)
    for entry in module.ENTRIES
}


def load(name: str) -> Dataset:
    """A built-in dataset, from `$BENCH_DATA`, the cache or a download."""
    if name not in CATALOG:
        raise unknown("dataset", name, CATALOG)
    with published_format(name):
        return CATALOG[name].build(name)
