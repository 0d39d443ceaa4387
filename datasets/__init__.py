"""A source becomes a table with a class for each row and a role for each class."""

from targbench.datasets.catalog import CATALOG, load
from targbench.datasets.dataset import DataError, Dataset, Quotas
from targbench.datasets.entry import Entry

__all__ = ["CATALOG", "DataError", "Dataset", "Entry", "Quotas", "load"]
