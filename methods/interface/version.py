"""A hash of a method's code, so that an edited method is never answered from the store."""

import ast
import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

import cloudpickle

_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def code_version(estimator: type[Any]) -> str:
    """Covers the class's file and all that it imports, but for other installed libraries."""
    digest = hashlib.sha256(estimator.__qualname__.encode())
    sources: dict[str, bytes] = {}
    _collect(estimator.__module__, estimator.__module__.partition(".")[0], sources)
    if not sources or "<locals>" in estimator.__qualname__:
        # From a notebook or a factory: no file tells what the class holds.
        digest.update(cloudpickle.dumps(estimator))
    for name in sorted(sources):
        digest.update(sources[name])
    return digest.hexdigest()[:16]


def _collect(name: str, own_package: str, sources: dict[str, bytes]) -> None:
    file = None if name in sources else _file_of(name)
    if file is None or not _decides_results(name, file, own_package):
        return
    sources[name] = file.read_bytes()
    if file.suffix == ".py":
        package = name if file.name == "__init__.py" else name.rpartition(".")[0]
        for imported in _imports(sources[name], package):
            _collect(imported, own_package, sources)


def _decides_results(name: str, file: Path, own_package: str) -> bool:
    package = name.partition(".")[0]
    if package == "targbench":
        return name.startswith("targbench.methods.") and ".interface" not in name
    return package == own_package or not str(file).startswith(_LIBRARIES)


def _file_of(name: str) -> Path | None:
    """Without importing anything. A function may import a module that is not loaded yet."""
    parent = name.rpartition(".")[0]
    origin = getattr(sys.modules.get(name), "__file__", None)
    if name not in sys.modules and (not parent or hasattr(sys.modules.get(parent), "__path__")):
        origin = getattr(find_spec(name), "origin", None)
    return Path(origin) if origin and Path(origin).is_file() else None


@cache
def _imports(source: bytes, package: str) -> tuple[str, ...]:
    return tuple(name for node in ast.walk(ast.parse(source)) for name in _names(node, package))


def _names(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and (package or not node.level):
        base = resolve_name("." * node.level + (node.module or ""), package)
        yield base
        yield from (f"{base}.{alias.name}" for alias in node.names)
