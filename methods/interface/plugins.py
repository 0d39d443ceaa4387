"""A user's method from one Python file."""

import hashlib
import sys
import traceback
from pathlib import Path
from types import ModuleType

import cloudpickle

from targbench.methods.interface.errors import MethodError
from targbench.methods.interface.method import Method
from targbench.methods.interface.registry import registered


def load_plugin(path: str | Path) -> list[Method]:
    """Run the file, and return the methods that it registers."""
    file = Path(path).resolve()
    if not file.is_file():
        raise MethodError(f"The plug-in {path} does not exist.")
    module = ModuleType("targbench_plugin_" + hashlib.sha256(bytes(file)).hexdigest()[:12])
    module.__file__ = str(file)
    for method in _methods_of(module):
        del registered[method.name]
    sys.modules[module.__name__] = module
    try:
        # Not importlib: its bytecode cache misses an edit made within the same second.
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(file)]
        where = f", line {lines[-1]}" if lines else ""
        cause = f"{type(error).__name__}: {error}"
        raise MethodError(f"The plug-in {path}{where} failed to load: {cause}") from error
    cloudpickle.register_pickle_by_value(module)  # Workers do not have the file.
    if methods := _methods_of(module):
        return methods
    raise MethodError(f'The plug-in {path} has no method: put @register("name") above its class.')


def _methods_of(module: ModuleType) -> list[Method]:
    return [m for m in registered.values() if m.estimator.__module__ == module.__name__]
