"""The results folder: every read and write of it. docs/store.md describes the format."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from targbench.console import say
from targbench.errors import UsageError
from targbench.files import replace_file
from targbench.manifest import Manifest
from targbench.record import FORMAT, DamagedRecord, Record

_MARKER = "targbench.json"


class Store:
    """Opening one checks the folder and writes nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._damaged: set[Path] = set()
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"{folder} is a file. Name a results folder.")
        # Listed before the marker is looked for, as another command may be creating both.
        content = sorted(path.name for path in folder.glob("[!.]*"))
        if self.exists:
            self._check_format()
        elif content:
            raise UsageError(
                f"{folder} is not a results folder: it holds {content[0]!r} and no {_MARKER}. "
                "Name a results folder, or for a run a new or empty one."
            )

    @property
    def exists(self) -> bool:
        return (self.folder / _MARKER).exists()

    def _check_format(self) -> None:
        marker = self.folder / _MARKER
        try:
            found = int(json.loads(marker.read_bytes())["format"])
        except (ValueError, KeyError, TypeError) as error:
            raise UsageError(
                f'{marker} is damaged. Restore it (this release writes {{"format": {FORMAT}}}), '
                "or name another folder."
            ) from error
        if found > FORMAT:
            raise UsageError(
                f"{self.folder} has format {found}, newer than this release's format {FORMAT}. "
                "Upgrade targbench, or name another folder."
            )

    def record(self, key: str, *, verify: bool = False) -> Record | None:
        """A damaged record is reported once, and counts as missing."""
        path = self._record_path(key)
        try:
            return Record.read(path, verify=verify)
        except FileNotFoundError:
            return None
        except DamagedRecord as error:
            self._report_damage(path, error, "`bench run` computes it again")
            return None

    def settled(self, key: str) -> Record | None:
        """The record, if the run need not be computed again."""
        record = self.record(key, verify=True)
        return record if record and record.settled else None

    def manifests(self) -> list[Manifest]:
        """Every experiment that was run into the folder, the latest first."""
        found = []
        for path in self.folder.glob("experiments/*.json"):
            try:
                found.append(Manifest.from_json(path.read_bytes()))
            except (ValueError, KeyError, TypeError) as error:
                self._report_damage(path, error, "repeat its command to restore it")
        return sorted(found, key=lambda manifest: manifest.created, reverse=True)

    def traceback_path(self, key: str) -> Path:
        return self.folder / "failures" / f"{key}.txt"

    def add(self, manifest: Manifest) -> None:
        with self.lock("write"):
            if not self.exists:
                self._replace(self.folder / _MARKER, json.dumps({"format": FORMAT}).encode())
            self._replace(self.folder / "experiments" / f"{manifest.name}.json", manifest.to_json())

    def save(self, record: Record) -> None:
        content, traceback = record.to_bytes(), self.traceback_path(record.key)
        with self.lock("write"):
            if not record.settled and self.settled(record.key):
                return  # Another command finished this run meanwhile.
            self._replace(self._record_path(record.key), content)
            if record.traceback:
                self._replace(traceback, record.traceback.encode(errors="backslashreplace"))
            else:
                traceback.unlink(missing_ok=True)

    def write(self, name: str, text: str) -> None:
        with self.lock("write"):
            self._replace(self.folder / name, text.encode(errors="backslashreplace"))

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Exclude other commands. The system releases the lock when its holder is killed."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / f".{name}.lock"):
                yield
        except OSError as error:
            raise UsageError(
                f"Cannot write to {self.folder}: {error.strerror}. The runs stored so far are "
                "safe: put that right and repeat the command, or choose another --out."
            ) from error

    def _replace(self, path: Path, content: bytes) -> None:
        # Under the lock one scratch name serves all, so killed commands pile up no leftovers.
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, content, self.folder / ".partial")

    def _record_path(self, key: str) -> Path:
        return self.folder / "records" / key[:2] / f"{key}.npz"

    def _report_damage(self, path: Path, error: Exception, remedy: str) -> None:
        if path not in self._damaged:
            self._damaged.add(path)
            say(f"{path} is damaged ({error}) and is ignored; {remedy}.")
