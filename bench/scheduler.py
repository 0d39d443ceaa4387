"""Runs jobs on a pool. A thread drives each worker, so none waits while a record is written."""

import queue
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import closing

from targbench.backlog import Backlog
from targbench.errors import UsageError
from targbench.interrupts import interrupts_deferred
from targbench.pool import Link, Pool, Stopped, WorkerLost
from targbench.record import Record
from targbench.task import Job, Task

_START_ATTEMPTS = 3

Deliver = Callable[[list[Record], float], None]
"""Takes a task's records and its cost."""


def execute(jobs: Sequence[Job], pool: Pool, timeout: float | None, deliver: Deliver) -> None:
    """Returns when all are done. However it ends, no worker is left."""
    _Scheduler(jobs, pool, timeout).run(deliver)


class _Scheduler:
    def __init__(self, jobs: Sequence[Job], pool: Pool, timeout: float | None) -> None:
        self._pool, self._timeout = pool, timeout
        # Both by whether a job needs a GPU.
        self._unfinished = Counter(job.on_gpu for job in jobs)
        self._backlogs = {
            True: Backlog((job for job in jobs if job.on_gpu), pool.gpu_size),
            False: Backlog((job for job in jobs if not job.on_gpu), pool.size),
        }
        self._changed = threading.Condition()
        self._stop = threading.Event()
        self._outcomes: queue.Queue[tuple[list[Record], float, Job | None] | BaseException]
        self._outcomes = queue.Queue()
        # Workers pause when the disk is slower than they are, which bounds the driver's memory.
        self._room = threading.Semaphore(4 * pool.size)

    def run(self, deliver: Deliver) -> None:
        threads = [
            threading.Thread(target=self._drive, args=[number < self._pool.gpu_size])
            for number in range(self._pool.size)
        ]
        try:
            with interrupts_deferred():
                for thread in threads:
                    thread.start()
            while self._unfinished.total():
                self._receive(deliver)
        except KeyboardInterrupt:
            self._stop.set()
            for _ in range(self._outcomes.qsize()):
                self._receive(deliver)
            raise
        finally:
            with interrupts_deferred():
                with self._changed:
                    self._stop.set()
                    self._changed.notify_all()
                self._room.release(len(threads))
                for thread in threads:
                    thread.join()

    def _receive(self, deliver: Deliver) -> None:
        outcome = self._outcomes.get()
        if isinstance(outcome, BaseException):
            raise outcome
        records, cost, finished = outcome
        with interrupts_deferred():
            deliver(records, cost)
        if finished is not None:
            with self._changed:
                self._unfinished[finished.on_gpu] -= 1
                self._changed.notify_all()
        self._room.release()

    def _drive(self, gpu: bool) -> None:
        """Keep one worker alive and busy, replacing it when it is lost."""
        try:
            failed_starts = 0
            while True:
                try:
                    with closing(self._pool.start(self._stop, gpu)) as link:
                        # Only a worker that has answered takes a job: a cluster may have no room.
                        link.call("ready")
                        failed_starts = 0
                        self._serve(link, gpu)
                    self._await_work(gpu)
                except WorkerLost as lost:
                    failed_starts += 1
                    if failed_starts == _START_ATTEMPTS:
                        raise UsageError(f"A worker cannot start: {lost}") from lost
        except Stopped:
            pass
        except BaseException as error:
            self._outcomes.put(error)

    def _serve(self, link: Link, gpu: bool) -> None:
        """Run jobs until the worker is lost or has to be killed."""
        table: str | None = None
        split: Hashable = None
        alive = True
        while alive:
            self._room.acquire()
            with self._changed:
                job = self._await_work(gpu).take(split)
            task, split = job.next_task(), job.task.split
            try:
                if table != task.data_key:
                    link.load(job.dataset)
                    table = task.data_key
                records = self._attempt(link, task)
            except TimeoutError:
                alive = False
                records = task.unfinished("timeout", f"it outlasted --timeout {self._timeout:g}")
            except WorkerLost as lost:
                alive = False
                job.attempts += 1
                if job.attempts < self._pool.attempts:
                    self._room.release()
                    self._put_back(job)
                    return
                records = task.unfinished("failed", str(lost))
            cost = job.advance(records)
            self._outcomes.put((records, cost, None if job.tasks_left else job))
            if job.tasks_left:
                self._put_back(job)

    def _attempt(self, link: Link, task: Task) -> list[Record]:
        # The clock starts after the imports, the split and the encoding; a group pools its time.
        limit = None if self._timeout is None else self._timeout * len(task.fits)
        records: list[Record] = link.call("prepare", task) or link.call("run", timeout=limit)
        return records

    def _await_work(self, gpu: bool) -> Backlog:
        """A worker with a GPU takes the jobs that need one first, and then helps with the rest.

        One that can be of no more use ends: on a full cluster, its core may be the one for which a
        worker with a GPU is waiting.
        """
        kinds = (True, False) if gpu else (False,)
        with self._changed:
            while not self._stop.is_set() and any(self._unfinished[kind] for kind in kinds):
                for kind in kinds:
                    if self._backlogs[kind]:
                        return self._backlogs[kind]
                self._changed.wait()
        raise Stopped

    def _put_back(self, job: Job) -> None:
        with self._changed:
            self._backlogs[job.on_gpu].put(job)
            self._changed.notify_all()
