"""The units of work: a task goes to a worker; a job is a chain of tasks on one split."""

from collections.abc import Generator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from targbench.datasets import Dataset
from targbench.protocols import SplitSpec
from targbench.record import Record, Status


@dataclass(frozen=True)
class Fit:
    key: str
    parameters: Mapping[str, Any]
    wanted: bool = True
    """False for a stored run, which is fitted again only so that its group stays the same."""


@dataclass(frozen=True)
class Task:
    """One method on one split: a single fit, or a group that shares its early stages."""

    base_key: str
    """A hash of all that decides a fit, less its parameters and extra outputs."""
    data_key: str
    spec: SplitSpec
    seed: int
    method: str
    method_version: str
    packed_method: bytes = field(repr=False)
    """Unpacked by the worker's own code, so that a failing import fails this task alone."""
    observe: frozenset[str]
    fits: tuple[Fit, ...]
    trial: bool = False
    """A tuning trial is scored on validation rows alone."""
    tuned_trials: int = 0
    """How many trials chose these parameters."""

    @property
    def split(self) -> tuple[str, SplitSpec, int]:
        return self.data_key, self.spec, self.seed

    def record(self, fit: Fit, status: Status, **outcome: Any) -> Record:
        inputs = {
            "data_key": self.data_key,
            "split": asdict(self.spec),
            "seed": self.seed,
            "method": self.method,
            "method_version": self.method_version,
            "parameters": fit.parameters,
            "observe": sorted(self.observe),
            "trial": self.trial,
            "tuned_trials": self.tuned_trials,
        }
        return Record(fit.key, status, inputs=inputs, **outcome)

    def unfinished(
        self, status: Literal["failed", "timeout", "skipped"], reason: str, traceback: str = ""
    ) -> list[Record]:
        wanted = (fit for fit in self.fits if fit.wanted)
        return [self.record(fit, status, reason=reason, traceback=traceback) for fit in wanted]


@dataclass(eq=False)
class Job:
    dataset: Dataset
    task: Task
    """The next one to run; a search's final one until the search has begun."""
    cost: float
    """The rough time of one task, in arbitrary units."""
    search: Generator[Task, list[Record], None] | None = None
    """Is sent each task's records, and answers with the next task."""
    attempts: int = 0
    tasks_left: int = field(init=False)
    _begun: bool = False

    def __post_init__(self) -> None:
        self.tasks_left = 1 + self.task.tuned_trials

    @property
    def on_gpu(self) -> bool:
        return self.task.fits[0].parameters.get("device") == "cuda"

    def next_task(self) -> Task:
        """A search begins only when a worker takes it, so that few are in memory at once."""
        if self.search and not self._begun:
            self.task, self._begun = next(self.search), True
        return self.task

    def advance(self, records: list[Record]) -> float:
        """Take the task's records, and give the cost that they settle."""
        before = self.tasks_left
        if self.search and self.task.trial:
            self.task, self.tasks_left = self.search.send(records), max(1, before - 1)
        else:
            self.search, self.tasks_left = None, 0
        self.attempts = 0
        return self.cost * (before - self.tasks_left)
