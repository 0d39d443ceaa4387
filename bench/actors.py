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
from targbench.task import Job
from targbench.versions import package_version
from targbench.worker import Worker, claim_process

_WORKERS_PER_GPU = 4  # One's work on the CPU then overlaps with another's training.
_CLUSTER_ATTEMPTS = 3  # A lost node and a method that kills its process look alike at first.
_STORE_MARGIN_BYTES = 256 * 2**20


@contextmanager
def local_actors(cpus: int, jobs: Sequence[Job], wanted: int | None) -> Iterator["ActorPool"]:
    """`wanted` is the user's own choice of how many workers, if any."""
    datasets = {job.dataset for job in jobs}
    with private_ray(cpus, _STORE_MARGIN_BYTES + 2 * sum(map(_size, datasets))):
        yield ActorPool(jobs, wanted, remote=False)


@contextmanager
def cluster_actors(address: str, jobs: Sequence[Job], wanted: int | None) -> Iterator["ActorPool"]:
    with joined_ray(address):
        yield ActorPool(jobs, wanted, remote=True)


def share(
    cpus: int, gpus: int, cpu_jobs: int, gpu_jobs: int, wanted: int | None
) -> tuple[int, int, float]:
    """How many actors to start, how many of them request a part of a GPU, and that part."""
    gpu_size = min(gpu_jobs, wanted or min(cpus, gpus * _WORKERS_PER_GPU))
    # Ray counts in ten-thousandths, and an actor cannot span two GPUs.
    part = math.floor(10_000 / math.ceil(gpu_size / gpus)) / 10_000 if gpu_size else 0
    return min(gpu_size + cpu_jobs, wanted or cpus), gpu_size, part


class ActorPool:
    def __init__(self, jobs: Sequence[Job], wanted: int | None, *, remote: bool) -> None:
        import ray

        resources = ray.cluster_resources()
        cpus, gpus = (int(resources.get(name, 0)) for name in ("CPU", "GPU"))
        gpu_jobs = sum(job.on_gpu for job in jobs)
        if gpu_jobs and not gpus:
            raise UsageError("Ray has no GPU to give. Add one to the cluster, or use --device cpu.")
        if not cpus and wanted is None:
            raise UsageError("The cluster has no CPU yet. If it scales up on demand, give --jobs.")
        self.size, self.gpu_size, self._gpu_part = share(
            cpus, gpus, len(jobs) - gpu_jobs, gpu_jobs, wanted
        )
        self.attempts = _CLUSTER_ATTEMPTS if remote else 1
        self._actor = ray.remote(num_cpus=1, max_restarts=0)(_Actor)
        self._arguments = (None, package_version()) if remote else (os.environ.get("HOME"), None)
        self._tables: dict[str, Any] = {}
        self._lock = threading.Lock()

    def start(self, stop: threading.Event, gpu: bool) -> "ActorLink":
        with self._lock:
            placed = self._actor.options(num_gpus=self._gpu_part if gpu else 0)
            return ActorLink(placed.remote(*self._arguments), self, stop)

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
