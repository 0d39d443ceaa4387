"""A hash of a method's code, so that an edited method is never answered from the store."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import cloudpickle

_SHARED = "targbench.methods."
_BOOKKEEPING = "targbench.methods.interface"


def code_version(estimator: type[Any]) -> str:
    """Covers the class's file and all that it imports from its own package or from ours."""
    digest = hashlib.sha256(estimator.__qualname__.encode())
    sources: dict[str, bytes] = {}
    _collect(estimator.__module__, sources)
    if not sources or "<locals>" in estimator.__qualname__:
        # From a notebook or a factory: no file tells what the class holds.
        digest.update(cloudpickle.dumps(estimator))
    for name in sorted(sources):
        digest.update(sources[name])
    return digest.hexdigest()[:16]


def _collect(name: str, sources: dict[str, bytes]) -> None:
    module = sys.modules.get(name)
    file = Path(getattr(module, "__file__", None) or "")
    if module is None or name in sources or not file.is_file():
        return
    sources[name] = file.read_bytes()
    if file.suffix != ".py":
        return
    own = _SHARED if name.startswith(_SHARED) else name.partition(".")[0] + "."
    for imported in _imports(ast.parse(sources[name]), module.__package__):
        if imported.startswith((own, _SHARED)) and not imported.startswith(_BOOKKEEPING):
            _collect(imported, sources)


def _imports(tree: ast.Module, package: str | None) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)
