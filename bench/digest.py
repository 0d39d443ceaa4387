"""Hashes of values and of source code, from which the store's keys are made."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path


def digest(*values: object) -> str:
    """128 bits of a hash of JSON-able values; the order of a mapping's keys does not matter."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def code_digest(files: Iterable[Path]) -> str:
    """The same wherever the files are installed, and whatever their line ends."""
    return digest(sorted((file.name, file.read_text(encoding="utf-8")) for file in files))
