"""Finds a published file: in `$BENCH_DATA`, a system package, the cache or a checked download."""

import gzip
import hashlib
import os
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from targbench.datasets.dataset import DataError


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str | None = None
    """Of the bytes as served, where they are packed. `md5:...` where only that is published."""
    member: str | None = None
    """The file's name inside a zip archive."""


@dataclass(frozen=True)
class PublishedFile:
    path: str
    """Under `$BENCH_DATA` or the cache, where it may also lie gzipped, as `path`.gz."""
    sha256: str | None
    """Of the uncompressed content."""
    downloads: tuple[Download, ...]
    lines: int | None = None
    """Tells apart files whose names are often swapped, even in a copy that was saved again."""
    installed: str = ""
    """Where a system package puts it."""
    recognizes: Callable[[bytes], bool] | None = None
    """Stands in for the checksum where none is known."""


@dataclass(frozen=True)
class Copy:
    content: bytes
    caveat: str = ""
    """Says so if the content is not the published one."""


def cache_folder() -> Path:
    return platformdirs.user_cache_path("targbench")


def fetch(file: PublishedFile, confused_with: PublishedFile | None = None) -> Copy:
    """Only `$BENCH_DATA` may hold a file that fails its checksum; results then carry a caveat."""
    if folder := os.environ.get("BENCH_DATA"):
        content = _find(Path(folder).expanduser(), file, confused_with)
        if content is not None:
            differs = f"{Path(file.path).name} in $BENCH_DATA differs from the published file."
            return Copy(content, "" if _is_published(content, file) else differs)
    content = _read(Path(file.installed)) if file.installed else None
    if content and _is_published(content, file):
        return Copy(content)
    content = _find(cache_folder(), file, confused_with)
    return Copy(content if content and _is_published(content, file) else _download(file))


def _is_published(content: bytes, file: PublishedFile) -> bool:
    if file.recognizes:
        return file.recognizes(content)
    return hashlib.sha256(content).hexdigest() == file.sha256


def _find(folder: Path, file: PublishedFile, other: PublishedFile | None) -> bytes | None:
    content = _read(folder / file.path)
    if other is None or _lines(content) == file.lines:
        return content
    swapped = _read(folder / other.path)
    if _lines(swapped) == file.lines:
        return swapped
    return None if _lines(content) == other.lines else content


def _lines(content: bytes | None) -> int:
    return 0 if content is None else content.count(b"\n") + (not content.endswith(b"\n"))


def _read(path: Path) -> bytes | None:
    for candidate in (path, path.with_name(f"{path.name}.gz")):
        if candidate.is_file():
            try:
                if content := _gunzipped(candidate.read_bytes()):
                    return content
                raise EOFError("it is empty")
            except (OSError, EOFError, zlib.error) as error:
                raise DataError(
                    f"Cannot read {candidate} ({error}). Replace it, or delete it to have it "
                    "downloaded."
                ) from error
    return None


def _gunzipped(content: bytes) -> bytes:
    return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content


def _download(file: PublishedFile) -> bytes:
    import pooch
    import requests

    destination = cache_folder() / file.path
    failures = []
    for download in file.downloads:
        try:
            destination.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
                checksum = download.sha256 or file.sha256
                served = Path(pooch.retrieve(download.url, checksum, destination.name, scratch))
                content = _unpacked(served, download.member)
                if not _is_published(content, file):
                    raise ValueError(download.url)
                served.write_bytes(content)
                served.replace(destination)
            return content
        except requests.HTTPError as error:
            cause = f"HTTP {getattr(error.response, 'status_code', 'error')}"
        except requests.RequestException:
            cause = "unreachable, or cut short"
        except (ValueError, EOFError, zlib.error, gzip.BadGzipFile):
            fault = "checksum" if file.sha256 else "content"
            cause = f"wrong {fault}: another file, a web page, or cut short"
        except OSError as error:
            cause = f"cannot be saved: {error.strerror}"
        member = f"{download.member} in " if download.member else ""
        failures.append(f"{member}{download.url} ({cause})")
    raise DataError(
        f"Could not download {destination.name} from {' or '.join(failures)}. Put the file, "
        f"plain or gzipped, at {destination} or at $BENCH_DATA/{file.path}."
    )


def _unpacked(served: Path, member: str | None) -> bytes:
    if member is None:
        return _gunzipped(served.read_bytes())
    with zipfile.ZipFile(served) as archive:
        content = archive.read(member)
    if member.endswith(".Z"):
        from unlzw3 import unlzw

        return bytes(unlzw(content))
    return content
