"""Methods by name. Nothing is imported until it is asked for."""

import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, TypeVar

from targbench.methods.interface.card import Card
from targbench.methods.interface.errors import MethodError, unknown
from targbench.methods.interface.method import Method
from targbench.methods.interface.version import code_version

Estimator = TypeVar("Estimator", bound=type[Any])

_PACKAGE = "targbench.methods"
registered: dict[str, Method] = {}


def register(name: str, card: Card | None = None) -> Callable[[Estimator], Estimator]:
    """Make a class with `fit(X, y)` and `decision_function(X)` available as `name`."""
    if not isinstance(name, str):
        raise MethodError('register needs a name: write @register("name") above the class.')
    if not name or name != name.strip() or "," in name or name.endswith("+tuned"):
        raise MethodError(f"{name!r} cannot name a method: use no comma, outer space or '+tuned'.")

    def decorate(estimator: Estimator) -> Estimator:
        declared = card or Card()
        needed = ["fit", "decision_function", *(["fit_together"] if declared.late else [])]
        if missing := [hook for hook in needed if not hasattr(estimator, hook)]:
            raise MethodError(f"The method {name!r} lacks {' and '.join(missing)}.")
        _refuse_taken(name, estimator)
        method = Method(name, estimator, declared, code_version(estimator))
        for parameter in (*declared.space, *declared.late):
            if parameter not in method.defaults:
                raise unknown(f"parameter in the card of {name}", parameter, method.defaults)
        registered[name] = method
        return estimator

    return decorate


def names() -> list[str]:
    return sorted({*_built_in(), *_installed(), *registered})


def get(name: str) -> Method:
    if name.startswith("pyod:"):
        from targbench.methods.interface.pyod_detectors import pyod_method

        return pyod_method(name)
    if name not in registered:
        if name in _built_in():
            import_module(f"{_PACKAGE}.{name}")
        elif name in _installed():
            _load(_installed()[name])
    if name not in registered:
        raise unknown("method", name, [*names(), "pyod:NAME"])
    return registered[name]


def _refuse_taken(name: str, estimator: type[Any]) -> None:
    """Defining the same class again, as a notebook's cell does, replaces it."""
    if name in _built_in() and estimator.__module__ != f"{_PACKAGE}.{name}":
        raise MethodError(f"{name!r} is a built-in method: register yours under another name.")
    if name in registered:
        old = registered[name].estimator
        if (old.__module__, old.__qualname__) != (estimator.__module__, estimator.__qualname__):
            raise MethodError(f"Two methods are named {name!r}: rename one of them.")


@cache
def _built_in() -> frozenset[str]:
    folder = str(Path(__file__).parents[1])
    return frozenset(module.name for module in pkgutil.iter_modules([folder]) if not module.ispkg)


def _installed() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=_PACKAGE)}


def _load(entry: EntryPoint) -> None:
    """An entry point names a module that registers the method, or the class itself."""
    try:
        loaded = entry.load()
    except Exception as error:
        raise MethodError(f"{entry.name} ({entry.value}) failed to load: {error!r}") from error
    if entry.name not in registered and isinstance(loaded, type):
        register(entry.name)(loaded)
