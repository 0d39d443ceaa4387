"""Any PyOD detector as the method `pyod:NAME`."""

import inspect
import re
from importlib import import_module
from importlib.resources import files
from typing import Any

from targbench.methods.interface.card import Card
from targbench.methods.interface.errors import MethodError, unknown
from targbench.methods.interface.method import Method
from targbench.methods.interface.version import code_version


def pyod_method(name: str) -> Method:
    detector = _detector_class(name.removeprefix("pyod:"))
    labels = inspect.signature(detector.fit).parameters.get("y")
    supervised = labels is not None and labels.default is labels.empty

    def fit(self: Any, X: Any, y: Any) -> Any:
        detector.fit(self, *((X, (y > 0).astype(int)) if supervised else (X[y == 0],)))
        return self

    card = Card(
        title=f"PyOD's {detector.__name__}",
        summary="At PyOD's defaults.",
        supervision="anomalies" if supervised else "none",
    )
    adapted = type(detector.__name__, (detector,), {"fit": fit, "__module__": __name__})
    return Method(name, adapted, card, code_version(detector))


def _detector_class(wanted: str) -> type[Any]:
    # Found in the text, since many of PyOD's modules import a framework that is not installed.
    modules = {
        found: file.name.removesuffix(".py")
        for file in files("pyod.models").iterdir()
        if file.name.endswith(".py") and not file.name.startswith("base")
        for found in re.findall(r"^class (\w+)\(Base\w*Detector\)", file.read_text("utf-8"), re.M)
    }
    exact = {found.lower(): found for found in modules}.get(wanted.lower())
    if exact is None:
        raise unknown("PyOD detector", wanted, modules)
    try:
        detector: type[Any] = getattr(import_module(f"pyod.models.{modules[exact]}"), exact)
    except ImportError as error:
        raise MethodError(f"pyod:{exact} needs a package that is missing: {error}") from None
    return detector
