"""From plans to the work that is still missing: single fits, groups and searches."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from targbench.digest import digest
from targbench.manifest import Entry
from targbench.plan import Cell, Plan
from targbench.record import Record
from targbench.store import Store
from targbench.task import Fit, Job, Task
from targbench.tuning import search

_LARGEST_GROUP = 48  # Bounds a worker's memory; the paper's largest grid has 36 cells.
_COST_OF_JOINING = 0.2  # Roughly what one more member adds to a group, as a share of one fit.
_FIXED_COST = 100_000  # In rows. Most methods make a least number of updates on any table.


@dataclass
class Work:
    jobs: list[Job] = field(default_factory=list)
    skipped: list[Record] = field(default_factory=list)
    """Runs known to be unsuitable without a worker."""
    stored: set[str] = field(default_factory=set)
    missing: set[str] = field(default_factory=set)


def find_work(plans: Sequence[Plan], store: Store) -> Work:
    """A run that several settings or experiments share is computed once."""
    work = Work()
    for plan in plans:
        for group in _groups(plan):
            fits = []
            for cell, entry in group:
                new = entry.key not in work.stored and entry.key not in work.missing
                wanted = new and not store.settled(entry.key)
                if new:
                    (work.missing if wanted else work.stored).add(entry.key)
                fits.append(Fit(entry.key, cell.parameters, wanted))
            if any(fit.wanted for fit in fits):
                _add(work, plan, *group[0], tuple(fits), store)
    return work


def _groups(plan: Plan) -> Iterator[list[tuple[Cell, Entry]]]:
    """Groups depend on the plan alone, never on what is stored, so a resumed one is the same."""
    groups: dict[Hashable, dict[str, tuple[Cell, Entry]]] = defaultdict(dict)
    for cell, entry in plan.runs:
        late, name = cell.method.card.late, entry.key
        if late and not cell.observe and not cell.trials:
            early = {key: value for key, value in cell.parameters.items() if key not in late}
            name = digest(cell.base_key(entry.seed), early)
        groups[name].setdefault(entry.key, (cell, entry))
    for group in groups.values():
        members = list(group.values())
        for start in range(0, len(members), _LARGEST_GROUP):
            yield members[start : start + _LARGEST_GROUP]


def _add(
    work: Work, plan: Plan, cell: Cell, entry: Entry, fits: tuple[Fit, ...], store: Store
) -> None:
    method = cell.method
    task = Task(
        base_key=cell.base_key(entry.seed),
        data_key=entry.data_key,
        spec=cell.spec,
        seed=entry.seed,
        method=method.name,
        method_version=method.version,
        packed_method=plan.packed[method.name],
        observe=cell.observe,
        fits=fits,
        tuned_trials=cell.trials,
    )
    if reason := cell.reason_to_skip():
        work.skipped += task.unfinished("skipped", reason)
        return
    size = _FIXED_COST + len(cell.dataset.classes)
    cost = method.card.cost * size * (1 + _COST_OF_JOINING * (len(fits) - 1))
    trials = search(task, cell, store) if cell.trials else None
    work.jobs.append(Job(cell.dataset, task, cost, trials))
