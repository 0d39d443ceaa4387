"""A user's images: FOLDER/CLASS/..., or FOLDER/train/CLASS/... and FOLDER/test/CLASS/..."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from targbench.datasets.assembly import assemble
from targbench.datasets.dataset import DataError, Dataset
from targbench.datasets.names import folded, quoted
from targbench.datasets.own.limits import check_memory

if TYPE_CHECKING:
    from PIL.Image import Image

SIDE = 32
"""The published networks are made for 28 x 28 and 32 x 32. Other sizes are resized to this."""

_KEPT_SIZES = ({(28, 28)}, {(SIDE, SIDE)})
_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_LOSSY = ("JPEG", "MPO", "WEBP")
_LAYOUT = "Put each class's images in a sub-folder of its own, directly or under train/ and test/."


def from_folder(path: str | Path, name: str | None = None) -> Dataset:
    """Every class counts as normal until a protocol chooses one. Files are read in name order."""
    root = Path(path)
    try:
        parts, others = _parts(root)
        listed = [
            (file, folder.name, is_test)
            for is_test, part in enumerate(parts)
            for folder in _class_folders(part)
            for file in _visible(folder.rglob("*"), folder)
            if not file.is_dir()
        ]
    except OSError as error:
        raise DataError(f"Cannot read {error.filename}: {error.strerror}.") from error
    found = [entry for entry in listed if _is_image(entry[0])]
    if len({is_test for _, _, is_test in found}) < len(parts):
        raise DataError(
            f"{' or '.join(map(str, parts))} holds no images ({', '.join(_SUFFIXES)}). {_LAYOUT}"
        )
    check_memory(len(found) * 3 * SIDE**2 * 8, f"{len(found):,} images")
    files, classes, in_test = zip(*found, strict=True)
    pixels, caveat = _stacked(files)
    notes = [f"Left out: the folders {quoted(others)}."] if others else []
    if skipped := len(listed) - len(found):
        notes.append(f"Left out: {skipped:,} files that are not images.")
    return assemble(
        name or root.resolve().name,
        pixels,
        classes,
        normal=sorted(set(classes)),
        targets=(),
        official_test=np.array(in_test, dtype=bool) if len(parts) > 1 else None,
        caveat=caveat,
        notes=tuple(notes),
    )


def _parts(root: Path) -> tuple[list[Path], list[str]]:
    """The folders that hold classes, and the names of those beside them."""
    folders = {folded(p.name): p for p in _visible(root.iterdir(), root) if p.is_dir()}
    if not {"train", "test"} <= folders.keys():
        return [root], []  # `train` alone may well be a class of vehicles.
    parts = [folders.pop("train"), folders.pop("test")]
    return parts, [folder.name for folder in folders.values()]


def _class_folders(part: Path) -> list[Path]:
    entries = _visible(part.iterdir(), part)
    if loose := [entry for entry in entries if _is_image(entry) and not entry.is_dir()]:
        raise DataError(f"{loose[0]} has no class. {_LAYOUT}")
    return [entry for entry in entries if entry.is_dir()]


def _visible(paths: Iterable[Path], within: Path) -> list[Path]:
    hidden, depth = (".", "__MACOSX"), len(within.parts)
    return sorted(p for p in paths if not any(part.startswith(hidden) for part in p.parts[depth:]))


def _is_image(file: Path) -> bool:
    return file.suffix.lower() in _SUFFIXES


def _stacked(files: Iterable[Path]) -> tuple[NDArray[np.uint8], str]:
    """(n, c, h, w), with one channel if all are grey; and what a reader of results must know."""
    images, sizes, formats = zip(*map(_read, files), strict=True)
    caveats = []
    if lossy := sum(kind in _LOSSY for kind in formats):
        caveats.append(
            f"{lossy:,} of {len(images):,} images are in a lossy format such as JPEG, so scores "
            "are not strictly comparable with those on lossless copies."
        )
    if set(sizes) not in _KEPT_SIZES:
        images = tuple(image.resize((SIDE, SIDE)) for image in images)
        caveats.append(f"Images were resized to {SIDE} x {SIDE}.")
    pixels = np.stack([np.asarray(image) for image in images]).transpose(0, 3, 1, 2)
    is_grey = (pixels[:, 1:] == pixels[:, :1]).all()
    return np.ascontiguousarray(pixels[:, :1] if is_grey else pixels), " ".join(caveats)


def _read(file: Path) -> "tuple[Image, tuple[int, int], str | None]":
    """Upright, in RGB and no larger than needed; with the size and format that the file has."""
    from PIL import Image, ImageOps

    try:
        with Image.open(file, formats=_FORMATS) as opened:
            image = ImageOps.exif_transpose(opened)
            if image.mode.startswith("I;16"):  # `convert` would clip it at 255, not scale it.
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            elif image.mode in ("I", "F"):
                raise ValueError("its 32-bit values have no fixed range")
            image = image.convert("RGB")
            small = image if max(image.size) <= SIDE else image.resize((SIDE, SIDE))
            return small, image.size, opened.format
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise DataError(
            f"Cannot read {file} as an image ({error}). Replace or remove it."
        ) from error
