"""Which workers have a GPU, and which runs they take."""

import threading
from types import SimpleNamespace

import pytest

from targbench.actors import share
from targbench.scheduler import execute
from targbench.task import Fit, Job


@pytest.mark.parametrize(
    ("cpus", "gpus", "cpu_jobs", "gpu_jobs", "wanted", "expected"),
    [
        (8, 0, 100, 0, None, (8, 0, 0)),
        (8, 0, 3, 0, None, (3, 0, 0)),
        (8, 0, 100, 0, 2, (2, 0, 0)),
        (8, 2, 100, 0, None, (8, 0, 0)),
        (64, 2, 0, 100, None, (8, 8, 0.25)),
        (64, 2, 0, 100, 2, (2, 2, 1)),
        (64, 2, 0, 100, 5, (5, 5, 0.3333)),
        (64, 2, 100, 100, None, (64, 8, 0.25)),
        (64, 2, 3, 100, None, (11, 8, 0.25)),
        (64, 2, 100, 1, None, (64, 1, 1)),
        (2, 1, 100, 100, None, (2, 2, 0.5)),
    ],
)
def test_workers_share_the_gpus(cpus, gpus, cpu_jobs, gpu_jobs, wanted, expected):
    assert share(cpus, gpus, cpu_jobs, gpu_jobs, wanted) == expected


class Link:
    def __init__(self, gpu, run, close):
        self.gpu, self.run, self.close = gpu, run, close

    def load(self, dataset):
        pass

    def call(self, name, task=None, timeout=None):
        if name == "prepare":
            self.device = task.fits[0].parameters["device"]
        elif name == "run":
            self.run()
            return [(self.device, self.gpu)]
        return None


def placements(devices, size, run=lambda: None, starting=lambda gpu: None, close=lambda: None):
    """Each run's device and whether its worker had the one GPU, in the order of finishing."""

    def start(stop, gpu):
        starting(gpu)
        return Link(gpu, run, close)

    common = {"split": 0, "data_key": "a", "tuned_trials": 0}
    tasks = [SimpleNamespace(fits=[Fit("", {"device": device})], **common) for device in devices]
    pool, done = SimpleNamespace(size=size, gpu_size=1, start=start), []
    execute([Job(None, t, 1) for t in tasks], pool, None, lambda records, _: done.extend(records))
    return done


def test_every_worker_is_busy_and_gpu_runs_keep_to_the_gpu():
    together = threading.Barrier(4, timeout=30)
    done = placements(["cpu", "cpu", "cpu", "cuda"] * 5, size=4, run=together.wait)
    assert sorted(done) == [("cpu", False)] * 15 + [("cuda", True)] * 5


def test_a_worker_with_a_gpu_takes_the_other_runs_last():
    assert placements(["cpu", "cuda"] * 2, size=1) == [("cuda", True)] * 2 + [("cpu", True)] * 2


def test_a_worker_that_is_done_frees_its_core_for_one_with_a_gpu():
    freed = threading.Event()

    def starting(gpu):
        assert not gpu or freed.wait(30)

    done = placements(["cuda", "cpu"], size=2, starting=starting, close=freed.set)
    assert done == [("cpu", False), ("cuda", True)]
