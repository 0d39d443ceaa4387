"""What the scheduler needs of workers, be they child processes or Ray actors."""

import threading
import time
from collections.abc import Callable
from typing import Any, Protocol

from targbench.datasets import Dataset

_POLL_SECONDS = 0.1


class WorkerLost(Exception):
    """The worker's process ended. The message says how."""


class Stopped(Exception):
    """The command is ending, or has no more use for a worker."""


class Link(Protocol):
    """The driver's end of one `Worker`. Its calls raise WorkerLost, TimeoutError or Stopped."""

    def load(self, dataset: Dataset) -> None: ...

    def call(self, name: str, *arguments: object, timeout: float | None = None) -> Any: ...

    def close(self) -> None: ...


class Pool(Protocol):
    size: int
    gpu_size: int
    """How many of the workers may use a GPU."""
    attempts: int
    """How often a task may lose its worker before it counts as failed."""

    def start(self, stop: threading.Event, gpu: bool) -> Link: ...


def wait(ready: Callable[[float], object], timeout: float | None, stop: threading.Event) -> None:
    """Block on `ready(seconds)` in short spells, so that the end of the command is noticed."""
    started = time.monotonic()
    while not ready(_POLL_SECONDS):
        if stop.is_set():
            raise Stopped
        if timeout is not None and time.monotonic() - started > timeout:
            raise TimeoutError
