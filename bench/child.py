"""The program that `ProcessLink` starts: it answers the driver's calls until the driver is gone."""

import faulthandler
import os
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection


def _die_with_driver(lifeline: int) -> None:
    os.read(lifeline, 1)  # Nothing is ever written: this returns when the driver's end closes.
    os.killpg(0, signal.SIGKILL)


def serve(calls: int, lifeline: int) -> None:
    threading.Thread(target=_die_with_driver, args=(lifeline,), daemon=True).start()
    if sys.platform == "linux":
        import ctypes

        # That thread never runs while a method's C code holds the interpreter's lock.
        set_parent_death_signal = 1
        ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)
    faulthandler.enable()

    from targbench.worker import Worker, claim_process

    claim_process()
    worker, connection = Worker(), Connection(calls)
    with suppress(EOFError, ConnectionError):
        while True:
            name, arguments = connection.recv()
            connection.send(getattr(worker, name)(*arguments))


if __name__ == "__main__":
    serve(int(sys.argv[1]), int(sys.argv[2]))
