"""The only place where Ray is started or joined.

A plain `ray.init()` listens on the LAN and asks cloud metadata addresses where it runs, even with
usage statistics and the dashboard off. A session started here uses loopback alone.
"""

import logging
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from targbench.errors import UsageError
from targbench.interrupts import interrupts_deferred
from targbench.worker import WORKER_LIMITS, search_path

_SWITCHES = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Despite its name: bind loopback, on any system.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_ENABLE_AUTO_CONNECT": "0",  # Or a call outside a session would make a plain start.
}
_PRIVATE = {
    "RAY_worker_niceness": "0",  # As for `--jobs 1`, so that times and time-outs agree.
    "RAY_enable_pipe_based_agent_to_parent_health_check": "0",  # Gives the janitor two seconds.
}
_LONGEST_FOLDER = 39  # Bytes. Ray's socket names start with it, and the system limits those.
# Tidies up after kill -9, when its input closes unwritten. Ray's two agents exit by themselves,
# but without that line in the log they first spend a minute trying to report a crash.
_JANITOR = """
read -r _ && exit
echo "Raylet received SIGTERM" >> "$0/session_latest/logs/raylet.out"
sleep 5
rm -rf -- "$0"
"""


@contextmanager
def private_ray(cpus: int, store_bytes: int) -> Iterator[None]:
    """A Ray of this command's own; or the caller's, if their program has started one."""
    with guarded() as ray, ExitStack() as stack:
        if not ray.is_initialized():
            folder = stack.enter_context(private_home())
            stack.enter_context(_closing(ray))
            with (
                environment({"HOME": str(folder)} | _PRIVATE | WORKER_LIMITS | search_path()),
                interrupts_deferred(),
            ):
                ray.init(
                    address="local",
                    num_cpus=cpus,
                    include_dashboard=False,
                    object_store_memory=store_bytes,
                    logging_level=logging.ERROR,
                    _temp_dir=str(folder),
                )
        yield


@contextmanager
def joined_ray(address: str) -> Iterator[None]:
    """A connection to an existing cluster. It starts no process."""
    address = _reachable(address)
    with guarded() as ray:
        if ray.is_initialized():
            raise UsageError("This program is already connected to Ray. Leave the address out.")
        with _closing(ray):
            try:
                ray.init(address=address, logging_level=logging.ERROR)
            except (ConnectionError, RuntimeError, ImportError, ValueError) as error:
                raise UsageError(f"Cannot join the Ray cluster at {address}: {error}") from error
            yield


@contextmanager
def guarded() -> Iterator[Any]:
    """Gives the `ray` module, with the switches in force."""
    with environment(_SWITCHES):
        import ray
        from ray._private import ray_constants

        # Ray reads this switch once, and the caller's program may have imported it earlier.
        previous, ray_constants.ENABLE_RAY_CLUSTER = ray_constants.ENABLE_RAY_CLUSTER, False
        try:
            yield ray
        finally:
            ray_constants.ENABLE_RAY_CLUSTER = previous


@contextmanager
def private_home() -> Iterator[Path]:
    """A folder to be HOME while Ray starts, and to hold its token, sockets and logs."""
    short = len(os.fsencode(tempfile.gettempdir()) + b"/tb-12345678") <= _LONGEST_FOLDER
    folder = Path(tempfile.mkdtemp(prefix="tb-", dir=None if short else "/tmp"))
    # Ray probes the metadata addresses only if this file is missing.
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    # Ray would make a token itself, but announces that on the terminal.
    token = folder / ".ray" / "auth_token"
    token.parent.mkdir(mode=0o700)
    token.touch(mode=0o600)
    token.write_text(secrets.token_hex(32))
    janitor = subprocess.Popen(
        ["sh", "-c", _JANITOR, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        janitor.communicate(b"\n")


@contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    previous = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in previous.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def _closing(ray: Any) -> Iterator[None]:
    """Leave the program as it was found, so that it can start another session."""
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        with interrupts_deferred():
            ray.shutdown(wait_for_processes=True)
            # Ray would offer this session's token to the next one.
            ray._raylet.AuthenticationTokenLoader.instance().reset_cache()
            if threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGTERM, on_terminate)


def _reachable(address: str) -> str:
    """Ray takes "local" as an order for a plain start, and retries a dead address for minutes."""
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    if address == "auto":
        return address
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not parts.hostname or parts.port is None:
            raise ValueError("it is not HOST:PORT, ray://HOST:PORT or auto")
        socket.create_connection((parts.hostname, parts.port), timeout=5).close()
    except (OSError, ValueError) as error:
        raise UsageError(
            f"No Ray cluster answers at {address!r} ({error}). Check --address, or leave it out "
            "to run on this machine."
        ) from error
    return address
