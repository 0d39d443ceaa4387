"""Carries experiments out: plan, run what is missing, store, publish."""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from pathlib import Path

from targbench.console import progress, say
from targbench.experiment import Execution, Experiment, require_device
from targbench.history import outdated, results_of
from targbench.jobs import Work, find_work
from targbench.manifest import Manifest
from targbench.plan import Plan, make_plans
from targbench.pool import Pool
from targbench.preview import dry_run, outline
from targbench.process import ProcessPool
from targbench.publish import publish
from targbench.record import Record
from targbench.reports import Results
from targbench.reports.cells import counted
from targbench.scheduler import execute
from targbench.store import Store
from targbench.task import Job


def run_experiments(experiments: Sequence[Experiment], out: Path, execution: Execution) -> Results:
    """All share one pool of workers and one folder. Gives their own runs, not the folder's."""
    # Whatever a plug-in or Ray prints is a message, not a result.
    with redirect_stdout(sys.stderr):
        store, plans, work = _prepare(experiments, out, execution)
        manifests = [plan.manifest for plan in reversed(plans)]
        say(outline(work))
        with open_pool(work.jobs, execution) as pool:
            _register(manifests, store)
            try:
                _compute(work, pool, store, execution.timeout)
            except KeyboardInterrupt:
                publish(store, page=False)
                say("Interrupted. Finished runs are stored, and the same command continues.")
                raise
        publish(store)
        results = results_of(store, manifests)
        _point_to_failures(results, store)
        say(f"Wrote {out / 'runs.csv'} and {out / 'report.html'}.")
    return results


def rehearse(experiments: Sequence[Experiment], out: Path, execution: Execution) -> str:
    """What `run_experiments` would do."""
    with redirect_stdout(sys.stderr):
        _, plans, work = _prepare(experiments, out, execution)
    return dry_run(plans, work)


def _prepare(
    experiments: Sequence[Experiment], out: Path, execution: Execution
) -> tuple[Store, list[Plan], Work]:
    """Check everything and find what is missing. Nothing is written."""
    store = Store(out)
    for experiment in experiments:
        require_device(experiment.device, here=execution.address is None)
    plans = make_plans(experiments)
    return store, plans, find_work(plans, store)


def open_pool(jobs: Sequence[Job], execution: Execution) -> AbstractContextManager[Pool]:
    """Ray is started only if there is work for more than one worker."""
    from joblib import cpu_count  # Unlike os.cpu_count, it knows of affinity and container limits.

    from targbench.actors import cluster_actors, local_actors

    if jobs and execution.address is not None:
        return cluster_actors(execution.address, jobs, execution.jobs)
    workers = min(len(jobs), execution.jobs or cpu_count())
    if workers <= 1:
        return nullcontext(ProcessPool())
    return local_actors(workers, jobs, execution.jobs)


def _register(manifests: Sequence[Manifest], store: Store) -> None:
    """Before any run, so that `bench report` can show those of an interrupted command."""
    if gone := outdated(store.manifests(), manifests):
        names = ", ".join(dict.fromkeys(f"{entry.method} on {entry.dataset}" for entry in gone))
        say(
            f"Reports of {store.folder} now leave out {counted(len(gone), 'earlier run')} made "
            f"with other data, code or parameters ({names}). Repeat their commands to renew them."
        )
    for manifest in manifests:
        store.add(manifest)


def _compute(work: Work, pool: Pool, store: Store, timeout: float | None) -> None:
    for record in work.skipped:
        store.save(record)
    if not work.jobs:
        return
    cost = sum(job.cost * job.tasks_left for job in work.jobs)
    with progress(len(work.missing) - len(work.skipped), cost) as advance:

        def deliver(records: list[Record], cost: float) -> None:
            for record in records:
                store.save(record)
            advance(sum(record.key in work.missing for record in records), cost)

        execute(work.jobs, pool, timeout, deliver)


def _point_to_failures(results: Results, store: Store) -> None:
    for method, runs in results.failures.groupby("method", sort=False):
        first = runs.iloc[0]
        say(f"{method} failed in {counted(len(runs), 'run')}: {first['reason']}")
        if (traceback := store.traceback_path(first["key"])).exists():
            say(f"  Traceback: {traceback}")
