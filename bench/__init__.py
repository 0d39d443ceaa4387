"""A benchmark suite for prioritized anomaly detection. Start with `run` and `load`."""

from typing import TYPE_CHECKING, Any

from targbench.errors import UsageError

if TYPE_CHECKING:
    from targbench.api import load, run

__all__ = ["UsageError", "load", "run"]


def __getattr__(name: str) -> Any:
    # On first use, as `bench --help` and every sub-package import this module.
    if name in ("load", "run"):
        from targbench import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
