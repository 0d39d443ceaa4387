"""The order of work, groups, and what is shared between runs."""

import heapq
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from targbench import worker
from targbench.backlog import Backlog
from targbench.errors import UsageError
from targbench.experiment import Execution, Experiment
from targbench.plan import make_plans
from targbench.pool import WorkerLost
from targbench.runner import run_experiments
from targbench.scheduler import execute

RUN = "run --protocol overall --plugin cheap.py --seeds 1 --methods"


def job(cost, seed, data="a"):
    task = SimpleNamespace(split=(data, seed), data_key=data)
    return SimpleNamespace(task=task, cost=cost, tasks_left=1, on_gpu=False)


def simulate(jobs, workers):
    """The finishing time, and how often a worker turned to another split."""
    backlog, free, encodings = Backlog(jobs, workers), [(0, n, None) for n in range(workers)], 0
    while backlog:
        time, n, split = heapq.heappop(free)
        taken = backlog.take(split)
        encodings += taken.task.split != split
        heapq.heappush(free, (time + taken.cost, n, taken.task.split))
    return max(free)[0], encodings


@pytest.mark.parametrize(("workers", "splits"), [(2, 20), (2, 5), (3, 20), (8, 20), (16, 100)])
def test_workers_finish_together(workers, splits):
    costs = (0.03, 0.02, 1, 0.4, 0.1, 0.2)
    finish, _ = simulate([job(cost, seed) for seed in range(splits) for cost in costs], workers)
    assert finish <= 1.05 * splits * sum(costs) / workers


def test_a_worker_stays_on_its_split():
    _, encodings = simulate([job(c, seed) for c in (1, 2, 3, 4, 5, 6) for seed in range(50)], 2)
    assert encodings <= 56


def test_the_longest_run_starts_first_and_tables_come_in_turn():
    backlog = Backlog([job(c, s, data) for s in (0, 1) for data, c in (("a", 1), ("b", 9))], 1)
    assert [backlog.take(None).task.data_key for _ in range(4)] == ["b", "b", "a", "a"]


def test_a_table_is_sent_once_and_a_split_encoded_once(bench, monkeypatch, own):
    calls = []

    def counting(owner, name):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a: (calls.append(name), original(*a))[1])

    counting(worker, "encode")
    counting(worker.Worker, "load")
    monkeypatch.setattr(worker, "_CACHE_BYTES", 0)
    bench(f"{RUN} centroid,dice,staged --seeds 3 --dataset payments {own}")
    assert (calls.count("load"), calls.count("encode")) == (2, 6)


def test_runs_that_differ_in_late_parameters_are_fitted_together(bench, fits, runs):
    bench(f"{RUN} staged,dice --set staged.early=0,1 --set staged.late=1,2")
    done = fits()
    groups = sorted(fit["group"] for fit in done if fit["method"] == "staged")
    assert groups == [[[0, 1], [0, 2]], [[1, 1], [1, 2]]]
    assert len(done) == 3  # dice is the same in all four settings.
    assert list(runs().query("method == 'staged'").fit_seconds) == [7] * 4


def test_a_group_stays_whole_when_part_of_it_is_stored(bench, fits, runs):
    bench(f"{RUN} staged --set staged.late=2")
    alone, _ = runs().iloc[0], fits()
    bench(f"{RUN} staged --set staged.late=1,2,3")
    assert [len(fit["group"]) for fit in fits()] == [3]
    assert runs().set_index("key").fit_seconds[alone.key] == alone.fit_seconds


def test_a_large_group_is_divided_and_one_bad_cell_fails_alone(bench, fits, runs):
    bench(f"{RUN} staged --set staged.late={','.join(map(str, range(-1, 49)))}")
    assert [len(fit["group"]) for fit in fits()] == [48, 2]
    assert list(runs().status) == ["failed"] + ["ok"] * 49


def test_experiments_of_one_call_share_their_runs_and_data(bench, fits):
    shared = {"methods": ("centroid",), "seeds": 1, "plugins": ("cheap.py",)}
    experiments = [Experiment(name, **shared) for name in ("overall", "novel_nontarget")]
    results = run_experiments(experiments, Path("results"), Execution())
    assert list(results.runs.protocol) == ["overall"] + ["novel_nontarget"] * 4
    assert len(fits()) == 4
    assert len({cell.dataset for plan in make_plans(experiments) for cell, _ in plan.runs}) == 1


def test_workers_that_cannot_start_end_the_command():
    def start(stop, gpu):
        raise WorkerLost("no module named targbench")

    threads = threading.active_count()
    with pytest.raises(UsageError, match="cannot start: no module"):
        execute([job(1, 0)], SimpleNamespace(size=2, gpu_size=0, start=start), None, print)
    assert threading.active_count() == threads
