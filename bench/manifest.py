"""What one experiment asked for: the names under which its records appear in reports."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, fields

from targbench.digest import digest
from targbench.record import FORMAT


@dataclass(frozen=True)
class Entry:
    """One row of runs.csv, less what its record measured."""

    dataset: str
    setting: str
    method: str
    seed: int
    split: str
    caveat: str
    method_note: str
    data_key: str
    split_key: str
    method_version: str
    key: str
    pipeline_version: str
    """The code that splits, encodes and measures."""
    spec_key: str
    """The split's settings: `split_key` without the seed."""
    variant_key: str
    """`key` without the seed: runs may be averaged only if they agree on it."""


_COLUMNS = [column.name for column in fields(Entry)]


@dataclass(frozen=True)
class Manifest:
    protocol: str
    presentation: Mapping[str, str]
    command: str
    entries: tuple[Entry, ...]
    created: int = field(default_factory=time.time_ns)

    @property
    def name(self) -> str:
        """A repeated experiment replaces its own file."""
        rows = [(e.dataset, e.setting, e.method, e.key) for e in self.entries]
        return digest(self.protocol, rows)

    def to_json(self) -> bytes:
        entries = [vars(entry) for entry in self.entries]
        return json.dumps({"format": FORMAT, **vars(self), "entries": entries}).encode()

    @classmethod
    def from_json(cls, content: bytes) -> "Manifest":
        """Fields that this release does not know are ignored."""
        stored = json.loads(content)
        entries = tuple(Entry(*(row[name] for name in _COLUMNS)) for row in stored["entries"])
        return cls(
            stored["protocol"],
            stored["presentation"],
            stored["command"],
            entries,
            stored["created"],
        )
