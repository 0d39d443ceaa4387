"""Parameter types with their ranges, and the check of values against a constructor's hints."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, get_type_hints

from pydantic import ConfigDict, Field, PydanticUserError, TypeAdapter, ValidationError

from targbench.methods.interface.errors import MethodError

Count = Annotated[int, Field(ge=1)]
Natural = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(gt=0, lt=1)]


def validated(estimator: type[Any], values: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """The values in the types that the constructor names. One without a usable hint passes."""
    try:
        hints = get_type_hints(estimator.__init__, include_extras=True)
    except NameError:  # Hints that exist for type checkers only.
        hints = {}
    checked = dict(values)
    for name in values.keys() & hints.keys():
        try:
            adapter = TypeAdapter(hints[name], config=ConfigDict(allow_inf_nan=False))
            checked[name] = adapter.validate_python(values[name])
        except PydanticUserError:
            continue
        except ValidationError as error:
            causes = " or ".join(e["msg"].removeprefix("Input should be ") for e in error.errors())
            raise MethodError(f"{owner}.{name} is {values[name]!r}; expected {causes}.") from None
    return checked


def is_plain(value: object) -> bool:
    """Whether a value can be part of a run's key and record."""
    try:
        json.dumps(value)
    except TypeError:
        return False
    return True
