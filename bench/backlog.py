"""The order of work: which job a free worker takes next."""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterable

from targbench.task import Job

_Heap = list[tuple[float, int, Job]]


class Backlog:
    """Long jobs first, and each worker stays on its split so that it is encoded once.

    Near the end, or whenever one job is long beside all that is left, the longest job goes
    first whatever its split, so that the workers finish together.
    """

    def __init__(self, jobs: Iterable[Job], workers: int) -> None:
        self._workers = workers
        self._tickets = itertools.count()
        self._waiting: dict[int, float] = {}
        self._cost = 0.0
        self._all: _Heap = []
        self._by_split: dict[Hashable, _Heap] = defaultdict(list)
        for job in jobs:
            self.put(job)
        # A table's splits come together, as a worker holds one table at a time.
        longest = {split: heap[0] for split, heap in self._by_split.items()}
        tables: dict[str, int] = {}
        for _, _, job in sorted(longest.values()):
            tables.setdefault(job.task.data_key, len(tables))
        self._unclaimed = sorted(
            longest,
            key=lambda split: (tables[longest[split][2].task.data_key], longest[split]),
            reverse=True,
        )

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def put(self, job: Job) -> None:
        cost, ticket = job.cost * job.tasks_left, next(self._tickets)
        self._waiting[ticket] = cost
        self._cost += cost
        for heap in (self._all, self._by_split[job.task.split]):
            heapq.heappush(heap, (-cost, ticket, job))

    def take(self, split: Hashable) -> Job:
        """The next job for a worker that last worked on `split`."""
        _, ticket, job = heapq.heappop(self._choose(split))
        self._cost -= self._waiting.pop(ticket)
        return job

    def _choose(self, split: Hashable) -> _Heap:
        longest = -self._pruned(self._all)[0][0]
        if longest * 2 * (self._workers - 1) < self._cost:
            while not self._pruned(self._by_split[split]) and self._unclaimed:
                split = self._unclaimed.pop()
            if self._by_split[split]:
                return self._by_split[split]
        return self._all

    def _pruned(self, heap: _Heap) -> _Heap:
        """A job is in two heaps; once taken from one, it leaves the other when it surfaces."""
        while heap and heap[0][1] not in self._waiting:
            heapq.heappop(heap)
        return heap
