"""A source becomes a table with a class for each row and a role for each class."""

from targbench.datasets.catalog import CATALOG, load
from targbench.datasets.dataset import DataError, Dataset, Quotas
from targbench.datasets.entry import Entry
from targbench.datasets.folder import from_folder
from targbench.datasets.own.roles import Roles
from targbench.datasets.own.table import from_table, read_new
from targbench.datasets.summary import describe

__all__ = [
    "CATALOG",
    "DataError",
    "Dataset",
    "Entry",
    "Quotas",
    "Roles",
    "describe",
    "from_folder",
    "from_table",
    "load",
    "read_new",
]
