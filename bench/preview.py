"""What a command is about to do: the sizes of its splits, and `--dry-run`'s table."""

from collections import defaultdict
from collections.abc import Sequence

from targbench.console import table
from targbench.datasets import Dataset
from targbench.jobs import Work
from targbench.manifest import Entry
from targbench.plan import Cell, Plan
from targbench.protocols import Infeasible, SplitSpec, make_split
from targbench.reports.cells import counted

_PARTS = {"labeled": "labelled", "unlabeled": "unlabelled", "val": "validation", "test": "test"}


def outline(work: Work) -> str:
    """The first split of each dataset with work to do, and how much there is."""
    firsts = {job.dataset: job.task for job in reversed(work.jobs)}
    lines = [
        f"{dataset.name}, first split: {_sizes(dataset, task.spec, task.seed)}."
        for dataset, task in reversed(firsts.items())
    ]
    return "\n".join([*lines, _totals(work)])


def dry_run(plans: Sequence[Plan], work: Work) -> str:
    cells: dict[Cell, list[Entry]] = defaultdict(list)
    for plan in plans:
        for cell, entry in plan.runs:
            cells[cell].append(entry)
    runs = []
    for cell, entries in cells.items():
        stored = sum(entry.key in work.stored for entry in entries)
        note = f"skipped: {reason}" if (reason := cell.reason_to_skip()) else ""
        place = [cell.dataset.name, cell.setting, entries[0].method]
        runs.append([*place, stored, len(entries) - stored, note])
    settings: dict[tuple[Dataset, SplitSpec], str] = {}
    for cell in cells:
        settings.setdefault((cell.dataset, cell.spec), cell.setting)
    splits = [[data.name, label, _sizes(data, spec, 0)] for (data, spec), label in settings.items()]
    return "\n\n".join(
        [
            table(runs, ["dataset", "setting", "method", "cached", "to compute", ""]),
            table(splits, ["dataset", "first setting with this split", "rows for seed 0"]),
            _totals(work),
        ]
    )


def _totals(work: Work) -> str:
    stored, missing = len(work.stored), len(work.missing)
    trials = sum(job.task.tuned_trials for job in work.jobs)
    tuning = f", after up to {counted(trials, 'tuning trial')}" if trials else ""
    return f"{counted(stored + missing, 'run')}: {stored:,} cached, {missing:,} to compute{tuning}."


def _sizes(dataset: Dataset, spec: SplitSpec, seed: int) -> str:
    try:
        summary = make_split(dataset, spec, seed).summary
    except Infeasible as error:
        return f"skipped, as {error}"
    sizes = [f"{summary[f'n_{part}']:,} {title}" for part, title in _PARTS.items()]
    if left_out := summary.get("left_out"):
        sizes.append(f"{left_out:,} left out (their twin or group is in an earlier part)")
    return ", ".join(sizes)
