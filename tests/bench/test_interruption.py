"""Ctrl-C, kill -9, and two commands at once, in real processes."""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

RUN = "run --protocol overall --plugin cheap.py --jobs 1 --methods centroid"
SCORES = ["setting", "method", "seed", "status", "auprc", "auroc", "key"]
KILLS = int(os.environ.get("KILLS", "3"))


@pytest.fixture
def start():
    started = []

    def launch(line):
        command = [sys.executable, "-m", "targbench", *line.split()]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, start_new_session=True, **pipes))
        return started[-1]

    yield launch
    for process in started:
        process.kill()
        process.communicate()


def records():
    return {path: path.read_bytes() for path in Path("results").rglob("*.npz")}


def test_kills_at_random_moments_lose_nothing(start, bench, runs, wait_for, survivors):
    line, rng, finished = (
        f"{RUN} --seeds {KILLS * 15} --set centroid.pause=0.02",
        random.Random(0),
        {},
    )
    for _ in range(KILLS):
        process = start(line)
        if rng.random() < 0.8:
            wait_for(lambda before=finished: len(records()) > len(before))
            time.sleep(rng.uniform(0, 0.2))
        else:
            time.sleep(rng.uniform(0, 2))
        process.kill()
        assert "damaged" not in process.communicate()[1]
        assert finished.items() <= records().items()
        finished = records()
        wait_for(lambda: not survivors(), seconds=20)
    outcome = bench(line)
    assert f"{len(finished)} cached" in outcome.err
    assert finished.items() <= records().items()
    bench(f"{line} --out undisturbed")
    assert runs()[SCORES].equals(runs("undisturbed")[SCORES])


def test_ctrl_c_keeps_finished_runs_and_leaves_no_worker(start, runs, wait_for, survivors):
    process = start(f"{RUN} --seeds 1 --set centroid.pause=0,1000")
    wait_for(records)
    os.killpg(process.pid, signal.SIGINT)
    out, err = process.communicate()
    assert (process.returncode, out) == (130, "")
    assert "Traceback" not in err
    assert list(runs().status) == ["ok"]
    assert survivors() == []


def test_a_worker_stuck_in_c_dies_with_the_command(start, wait_for, survivors):
    process = start("run --protocol overall --plugin faulty.py --methods hangs --jobs 1")
    wait_for(Path("hanging").exists)
    process.kill()
    wait_for(lambda: not survivors(), seconds=20)


def test_two_commands_share_a_new_folder(start, runs):
    line = f"{RUN} --seeds 20"
    both = [start(f"{line} --methods {other}") for other in ("dice", "staged")]
    assert [process.wait() for process in both] == [0, 0]
    counts = runs().query("status == 'ok'").method.value_counts().to_dict()
    assert counts == {"centroid": 20, "dice": 20, "staged": 20}
    page = Path("results/report.html").read_text()
    assert all(name in page for name in counts)
