"""Workers as Ray actors, on this machine or on a cluster."""

import math
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from targbench.datasets import Dataset
from targbench.errors import UsageError
from targbench.pool import WorkerLost, wait
from targbench.ray_session import joined_ray, private_ray
from targbench.versions import package_version
from targbench.worker import Worker, claim_process

_WORKERS_PER_GPU = 4  # One's work on the CPU then overlaps with another's training.
_CLUSTER_ATTEMPTS = 3  # A lost node and a method that kills its process look alike at first.
_STORE_MARGIN_BYTES = 256 * 2**20


@contextmanager
def local_actors(
    workers: int, jobs: int | None, datasets: Sequence[Dataset], gpu: bool
) -> Iterator["ActorPool"]:
    """`workers` is the most that can be kept busy; `jobs` is the user's own choice, if any."""
    with private_ray(workers, _STORE_MARGIN_BYTES + 2 * sum(map(_size, datasets))):
        yield ActorPool(workers, jobs, gpu, remote=False)


@contextmanager
def cluster_actors(
    address: str, workers: int, jobs: int | None, gpu: bool
) -> Iterator["ActorPool"]:
    with joined_ray(address):
        yield ActorPool(workers, jobs, gpu, remote=True)


def share(cpus: int, gpus: int, workers: int, jobs: int | None) -> tuple[int, float]:
    """How many actors to start, and the part of a GPU that each requests."""
    size = min(workers, jobs or cpus)
    if not gpus:
        return size, 0
    if jobs is None:
        size = min(size, gpus * _WORKERS_PER_GPU)
    # Ray counts in ten-thousandths, and an actor cannot span two GPUs.
    return size, math.floor(10_000 / math.ceil(size / gpus)) / 10_000


class ActorPool:
    def __init__(self, workers: int, jobs: int | None, gpu: bool, *, remote: bool) -> None:
        import ray

        resources = ray.cluster_resources()
        cpus, gpus = (int(resources.get(name, 0)) for name in ("CPU", "GPU"))
        if gpu and not gpus:
            raise UsageError("Ray has no GPU to give. Add one to the cluster, or use --device cpu.")
        if not cpus and jobs is None:
            raise UsageError("The cluster has no CPU yet. If it scales up on demand, give --jobs.")
        self.size, gpu_share = share(cpus, gpus if gpu else 0, workers, jobs)
        self.attempts = _CLUSTER_ATTEMPTS if remote else 1
        self._actor = ray.remote(num_cpus=1, num_gpus=gpu_share, max_restarts=0)(_Actor)
        self._arguments = (None, package_version()) if remote else (os.environ.get("HOME"), None)
        self._tables: dict[str, Any] = {}
        self._lock = threading.Lock()

    def start(self, stop: threading.Event) -> "ActorLink":
        with self._lock:
            return ActorLink(self._actor.remote(*self._arguments), self, stop)

    def table(self, dataset: Dataset) -> Any:
        """A table goes into Ray's object store once; each node fetches it from there."""
        import ray

        with self._lock:
            if dataset.fingerprint not in self._tables:
                self._tables[dataset.fingerprint] = ray.put(dataset)
            return self._tables[dataset.fingerprint]


class _Actor(Worker):
    def __init__(self, home: str | None, driver_version: str | None) -> None:
        super().__init__()
        claim_process()
        if home is not None:
            os.environ["HOME"] = home  # A private Ray started under a temporary one.
        if driver_version not in (None, package_version()):
            raise UsageError("its node has another version of targbench; install the same on all")


class ActorLink:
    def __init__(self, actor: Any, pool: ActorPool, stop: threading.Event) -> None:
        self._actor, self._pool, self._stop = actor, pool, stop

    def load(self, dataset: Dataset) -> None:
        self.call("load", self._pool.table(dataset))

    def call(self, name: str, *arguments: object, timeout: float | None = None) -> Any:
        import ray

        answer = getattr(self._actor, name).remote(*arguments)
        wait(lambda seconds: ray.wait([answer], timeout=seconds)[0], timeout, self._stop)
        try:
            return ray.get(answer)
        except ray.exceptions.OutOfMemoryError as error:
            raise WorkerLost("its machine ran out of memory; try fewer --jobs") from error
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise WorkerLost(f"its process exited or was killed (Ray: {cause[:200]})") from error

    def close(self) -> None:
        import ray

        ray.kill(self._actor)


def _size(dataset: Dataset) -> int:
    """In bytes, with room for the classes, times and groups of each row."""
    features = dataset.features
    if hasattr(features, "memory_usage"):
        return int(features.memory_usage(deep=True).sum()) + 48 * len(features)
    return int(features.nbytes) + 48 * len(features)
