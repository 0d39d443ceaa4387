"""What runs in a worker's process: it holds one table and the latest encodings of its splits."""

import os
import sys
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from targbench.datasets import Dataset
from targbench.failures import explain
from targbench.measure import Prepared, measure
from targbench.methods import Method
from targbench.protocols import Infeasible, encode, make_split
from targbench.record import Record
from targbench.shipping import unpack
from targbench.task import Task

WORKER_LIMITS = dict.fromkeys(
    ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)
# oneDNN keeps a kernel of about 1 MB for each shape of product, by default up to 1,024 of them.
WORKER_LIMITS |= dict.fromkeys(("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"), "192")
_CACHE_BYTES = 32 * 2**20


def search_path() -> dict[str, str]:
    """The environment in which a worker on this machine imports what the driver can."""
    return {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}


def claim_process() -> None:
    """Make this process a worker's."""
    os.environ.update(WORKER_LIMITS)
    os.dup2(2, 1)  # A method's prints, from C code too, must not land among the tables.
    sys.stdout = sys.stderr


def use_one_thread() -> None:
    """For the libraries loaded so far. On a busy machine, more threads slow a fit down."""
    threadpool_limits(1)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


class Worker:
    """Nothing that a method does escapes from here as an exception: it becomes a failed record."""

    _dataset: Dataset
    _next: tuple[Task, Method, Prepared]

    def __init__(self) -> None:
        self._splits: OrderedDict[Hashable, Prepared] = OrderedDict()

    def ready(self) -> None:
        """Answers once the worker has started."""

    def load(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._splits.clear()

    def prepare(self, task: Task) -> list[Record]:
        """Do all that is not the method's time. Gives records only if that ends the task."""
        try:
            method = unpack(task.packed_method)
            # The scaling that a method asks for is in its code, and so in its runs' keys.
            prepared = self._prepared(replace(task, spec=task.spec.for_method(method.estimator)))
            if (task.trial or task.tuned_trials) and "target" not in prepared.arrays.role_val:
                return task.unfinished("skipped", "tuning needs targets among the validation rows")
            self._next = task, method, prepared
        except Infeasible as error:
            return task.unfinished("skipped", str(error))
        except BaseException as error:
            return task.unfinished("failed", *explain(error))
        use_one_thread()
        return []

    def run(self) -> list[Record]:
        task, method, prepared = self._next
        del self._next
        try:
            return measure(task, method, prepared)
        except BaseException as error:
            return task.unfinished("failed", *explain(error))

    def _prepared(self, task: Task) -> Prepared:
        if task.split not in self._splits:
            while sum(map(_size, self._splits.values())) > _CACHE_BYTES:
                self._splits.popitem(last=False)
            split = make_split(self._dataset, task.spec, task.seed)
            self._splits[task.split] = Prepared(encode(self._dataset, split), split.summary)
        self._splits.move_to_end(task.split)
        return self._splits[task.split]


def _size(prepared: Prepared) -> int:
    return sum(
        part.nbytes for part in vars(prepared.arrays).values() if isinstance(part, np.ndarray)
    )
