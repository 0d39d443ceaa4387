"""Runs jobs on a pool. A thread drives each worker, so none waits while a record is written."""

import queue
import threading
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
        self._pool, self._timeout, self._jobs = pool, timeout, len(jobs)
        self._backlog = Backlog(jobs, pool.size)
        self._changed = threading.Condition()
        self._stop = threading.Event()
        self._outcomes: queue.Queue[tuple[list[Record], float, bool] | BaseException]
        self._outcomes = queue.Queue()
        # Workers pause when the disk is slower than they are, which bounds the driver's memory.
        self._room = threading.Semaphore(4 * pool.size)

    def run(self, deliver: Deliver) -> None:
        threads = [threading.Thread(target=self._drive) for _ in range(self._pool.size)]
        try:
            with interrupts_deferred():
                for thread in threads:
                    thread.start()
            while self._jobs:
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
        records, cost, last = outcome
        with interrupts_deferred():
            deliver(records, cost)
        self._jobs -= last
        self._room.release()

    def _drive(self) -> None:
        """Keep one worker alive and busy, replacing it when it is lost."""
        try:
            failed_starts = 0
            while True:
                try:
                    with closing(self._pool.start(self._stop)) as link:
                        # Only a worker that has answered takes a job: a cluster may have no room.
                        link.call("ready")
                        failed_starts = 0
                        self._serve(link)
                    self._await_work()
                except WorkerLost as lost:
                    failed_starts += 1
                    if failed_starts == _START_ATTEMPTS:
                        raise UsageError(f"A worker cannot start: {lost}") from lost
        except Stopped:
            pass
        except BaseException as error:
            self._outcomes.put(error)

    def _serve(self, link: Link) -> None:
        """Run jobs until the worker is lost or has to be killed."""
        table: str | None = None
        split: Hashable = None
        alive = True
        while alive:
            self._room.acquire()
            with self._changed:
                self._await_work()
                job = self._backlog.take(split)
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
            self._outcomes.put((records, job.advance(records), not job.tasks_left))
            if job.tasks_left:
                self._put_back(job)

    def _attempt(self, link: Link, task: Task) -> list[Record]:
        # The clock starts after the imports, the split and the encoding; a group pools its time.
        limit = None if self._timeout is None else self._timeout * len(task.fits)
        records: list[Record] = link.call("prepare", task) or link.call("run", timeout=limit)
        return records

    def _await_work(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._backlog or self._stop.is_set())
        if self._stop.is_set():
            raise Stopped

    def _put_back(self, job: Job) -> None:
        with self._changed:
            self._backlog.put(job)
            self._changed.notify_all()
