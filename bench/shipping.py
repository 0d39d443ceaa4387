"""A method's journey to a worker, which has neither the user's files nor their registry."""

import io
import linecache
import marshal
import pickle
import sys
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle

from targbench.errors import UsageError
from targbench.methods import Method


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle blanks the file names of code. Tracebacks need them, and the text."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.sources: dict[str, list[str]] = {}

    def reducer_override(self, value: object) -> Any:
        if not isinstance(value, CodeType):
            return super().reducer_override(value)
        linecache.checkcache(value.co_filename)
        self.sources[value.co_filename] = linecache.getlines(value.co_filename)
        return marshal.loads, (marshal.dumps(value),)


def pack(method: Method) -> bytes:
    module = sys.modules.get(method.estimator.__module__)
    file = Path(getattr(module, "__file__", None) or "")
    if module and not module.__package__ and file.suffix == ".py":
        cloudpickle.register_pickle_by_value(module)  # A lone file that a script has imported.
    content = io.BytesIO()
    pickler = _Pickler(content)
    try:
        pickler.dump(method)
    except Exception as error:
        raise UsageError(
            f"{method.name} cannot be sent to a worker ({error}). Its class refers to a global "
            "such as an open file or a lock: create that inside `fit`."
        ) from error
    return pickle.dumps((pickler.sources, content.getvalue()))


def unpack(packed: bytes) -> Method:
    sources, content = pickle.loads(packed)
    for name, lines in sources.items():
        linecache.cache[name] = (0, None, lines, name)  # With no time, no file is looked for.
    method: Method = pickle.loads(content)
    return method
