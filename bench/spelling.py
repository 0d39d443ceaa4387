"""Lists of names and `--set` values, from their spelling on the command line and back."""

import csv
import json
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from targbench.errors import UsageError

Names: TypeAlias = str | float | Iterable[str | float] | None


def listed(names: Names) -> tuple[str, ...]:
    """A list as it is, or one text as names with commas between; quotes protect a comma."""
    if isinstance(names, str):
        names = [name.strip() for row in csv.reader([names], skipinitialspace=True) for name in row]
    elif not isinstance(names, Iterable):
        names = [] if names is None else [names]
    return tuple(dict.fromkeys(str(name) for name in names if name != ""))


def parse_overrides(assignments: Iterable[str]) -> dict[str, list[Any]]:
    """`--set a=1,2 --set a=3` gives {"a": [1, 2, 3]}. Values are JSON, or else plain words."""
    overrides: dict[str, list[Any]] = {}
    for assignment in assignments:
        name, _, text = (part.strip() for part in assignment.partition("="))
        if not name or not text:
            raise UsageError(
                f"--set {assignment} is not NAME=VALUE, as in labeled=20 or targad.alpha=0.05,0.1."
            )
        try:
            values = json.loads(f"[{text}]")
        except ValueError:
            values = [_value(word) for word in listed(text)]
        overrides.setdefault(name, []).extend(values)
    return overrides


def _value(word: str) -> Any:
    for parse in (int, float):
        try:
            return parse(word)
        except ValueError:
            continue
    return {"true": True, "false": False, "none": None, "null": None}.get(word.lower(), word)


def spelt(values: Sequence[Any]) -> str:
    return json.dumps(list(values), separators=(",", ":"), default=str)[1:-1]


def joined(names: Iterable[str]) -> str:
    return ",".join('"{}"'.format(n.replace('"', '""')) if "," in n else n for n in names)
