"""A worker in a child process, for `--jobs 1`: a method that hangs or dies takes only that down.

multiprocessing would import the user's script again in the child, so this starts a plain one.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

from targbench.datasets import Dataset
from targbench.pool import WorkerLost, wait
from targbench.worker import WORKER_LIMITS, search_path


class ProcessPool:
    size = gpu_size = 1
    attempts = 1

    def start(self, stop: threading.Event, gpu: bool) -> "ProcessLink":
        return ProcessLink(stop)


class ProcessLink:
    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        self._connection, theirs = Pipe()
        their_lifeline, self._lifeline = Pipe(duplex=False)
        with theirs, their_lifeline:
            handles = (theirs.fileno(), their_lifeline.fileno())
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "targbench.child", *map(str, handles)],
                stdin=subprocess.DEVNULL,
                pass_fds=handles,
                env=os.environ | WORKER_LIMITS | search_path(),
                start_new_session=True,  # Ctrl-C reaches the driver alone, which then ends it.
            )

    def load(self, dataset: Dataset) -> None:
        self.call("load", dataset)

    def call(self, name: str, *arguments: object, timeout: float | None = None) -> Any:
        def answered(seconds: float) -> bool:
            # A process that the method forked can keep the connection open after its death.
            if self._process.poll() is not None:
                raise EOFError
            return self._connection.poll(seconds)

        try:
            self._connection.send((name, arguments))
            wait(answered, timeout, self._stop)
            return self._connection.recv()
        except (EOFError, ConnectionError) as error:
            raise WorkerLost(self._ending()) from error

    def close(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._connection.close()
        self._lifeline.close()

    def _ending(self) -> str:
        code = self._process.wait()
        if code >= 0:
            return f"its process exited with code {code}"
        hint = ", perhaps for lack of memory" if -code == signal.SIGKILL else ""
        return f"its process was killed by signal {-code} ({signal.strsignal(-code)}){hint}"
