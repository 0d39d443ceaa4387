"""The largest table that is accepted, checked before the memory is spent."""

import os
import resource
from pathlib import Path

from targbench.datasets.dataset import DataError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 10_000
# A cell exists as text, as a float64 and, encoded, as a float32.
_BYTES_PER_CELL = 40
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise DataError(
            f"The table has more than the limit of {MAX_ROWS:,} rows. Use a sample of its rows."
        )
    if columns > MAX_COLUMNS:
        raise DataError(
            f"The table has more than the limit of {MAX_COLUMNS:,} columns. Save it with fewer."
        )
    check_memory(rows * columns * _BYTES_PER_CELL, f"About {rows:,} rows of {columns:,} columns")


def check_memory(needed: int, subject: str) -> None:
    if needed > (limit := memory_limit()):
        raise DataError(
            f"{subject} need about {needed / 1e9:,.1f} GB of memory, and the limit here is "
            f"{limit / 1e9:,.1f} GB. Use fewer rows or columns, or a larger machine."
        )


def memory_limit() -> float:
    """The least of what the machine, its container and `ulimit -v` allow, in bytes."""
    limits = [
        os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        resource.getrlimit(resource.RLIMIT_AS)[0],
    ]
    if _CONTAINER_LIMIT.is_file() and (text := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        limits.append(int(text))
    return min(limit for limit in limits if limit > 0)
