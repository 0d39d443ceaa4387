"""Writing a file so that a failure leaves the earlier one, and an input is never the output."""

import os
from collections.abc import Iterable
from pathlib import Path

from targbench.errors import UsageError


def replace_file(path: Path, content: bytes, scratch: Path) -> None:
    try:
        with scratch.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def check_output(output: Path, inputs: Iterable[str | Path]) -> None:
    """Call it before the work, so that none is wasted."""
    if output.is_dir():
        raise UsageError(f"--output {output} is a folder. Name a file.")
    if not output.parent.is_dir():
        raise UsageError(f"--output: the folder {output.parent} does not exist. Create it first.")
    for source in (Path(name).expanduser() for name in inputs):
        if output.exists() and source.exists() and output.samefile(source):
            raise UsageError(f"--output {output} would overwrite an input. Name another file.")


def write_output(output: Path, content: bytes) -> None:
    if output.exists() and not output.is_file():
        output.write_bytes(content)  # A pipe or a device, which must not be replaced.
        return
    path = output.resolve()
    replace_file(path, content, path.with_name(f".targbench-{os.getpid()}.partial"))
