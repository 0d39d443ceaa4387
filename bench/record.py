"""One run's outcome, and its form on disk: a zip of `record.json` and `.npy` arrays."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

FORMAT = 1
"""Raise it only for a change that an older release would misread; keep reading every older one."""

Status = Literal["ok", "failed", "timeout", "skipped"]

_HEAD = "record.json"
_FIELDS = ("key", "status", "reason", "traceback", "inputs", "columns", "details")


class DamagedRecord(Exception):
    """A record's file cannot be trusted."""


@dataclass(frozen=True)
class Record:
    key: str
    status: Status
    reason: str = ""
    traceback: str = ""
    inputs: Mapping[str, Any] = field(default_factory=dict)
    """What was asked for: the data, split, method, parameters, seed and extra outputs."""
    columns: Mapping[str, Any] = field(default_factory=dict)
    """What was measured, under its names in runs.csv."""
    details: Mapping[str, Any] = field(default_factory=dict)
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """Scores, rows, roles and classes. Reports need none, so `read` leaves them on disk."""

    @property
    def settled(self) -> bool:
        """Whether running it again would give the same outcome."""
        return self.status in ("ok", "skipped")

    def to_bytes(self) -> bytes:
        head = {"format": FORMAT} | {name: getattr(self, name) for name in _FIELDS}
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(_HEAD, json.dumps(head))
            for name, array in self.arrays.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array, allow_pickle=False)
        return buffer.getvalue()

    @classmethod
    def read(cls, path: Path, *, verify: bool) -> "Record":
        """The head's checksum is always tested; `verify` tests those of the arrays too."""
        try:
            with zipfile.ZipFile(path) as archive:
                head = json.loads(archive.read(_HEAD))
                if verify and (member := archive.testzip()):
                    raise DamagedRecord(f"wrong checksum for {member}")
            record = cls(**{name: head[name] for name in _FIELDS})
        except (FileNotFoundError, PermissionError):
            raise
        # zipfile raises each of these, depending on which byte was hit.
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            KeyError,
            OSError,
            RuntimeError,
            ValueError,
        ) as error:
            raise DamagedRecord(str(error)) from error
        if record.key != path.stem:
            raise DamagedRecord("it holds another run")
        return record
