"""Versions of code, libraries and hardware, for keys and for provenance."""

import platform
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from targbench import datasets, methods, protocols, reports
from targbench.digest import code_digest

_HERE = Path(__file__).parent
_DEFINITIONS = ("__init__", "definition", "grid")
_LIBRARIES = ("numpy", "pandas", "scipy", "sklearn", "torch", "pyod", "lightgbm", "xgboost")


@cache
def pipeline_version() -> str:
    """The code that splits, encodes and measures. Protocols' definitions are no part of it."""
    files = (file for file in _folder(protocols).glob("*.py") if file.stem not in _DEFINITIONS)
    return code_digest([*files, _HERE / "measure.py"])


@cache
def tuning_version() -> str:
    return code_digest([_HERE / "tuning.py"])


def reports_version() -> str:
    folder = _folder(reports)
    return code_digest([*folder.rglob("*.py"), *folder.glob("templates/*.*")])


@cache
def package_version() -> str:
    """All of our code that a worker runs."""
    folders = [_HERE, *map(_folder, (datasets, methods, protocols))]
    return code_digest(file for folder in folders for file in folder.rglob("*.py"))


def libraries() -> str:
    """Those that this process has imported."""
    loaded = (f"{n} {sys.modules[n].__version__}" for n in _LIBRARIES if n in sys.modules)
    return ", ".join([_ours(), f"Python {platform.python_version()}", *loaded])


@cache
def hardware(device: str) -> str:
    if device == "cuda" and (torch := sys.modules.get("torch")) and torch.cuda.is_available():
        return str(torch.cuda.get_device_name())
    if sys.platform == "linux":
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return f"{platform.system()} {platform.machine()}"


@cache
def _ours() -> str:
    return f"targbench {version('targbench')}"


def _folder(package: object) -> Path:
    return Path(vars(package)["__file__"]).parent
