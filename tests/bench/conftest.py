import json
import os
import pickle
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from targbench import runner
from targbench.cli import main
from targbench.methods.interface.registry import registered
from targbench.worker import Worker

PROGRAMS = Path(__file__).with_name("programs")


@dataclass
class Outcome:
    code: int
    out: str
    err: str


class InlinePool:
    """A real `Worker` without its process, which takes a second to start."""

    size = gpu_size = attempts = 1

    def start(self, stop, gpu):
        self.worker = Worker()
        return self

    def load(self, dataset):
        self.worker.load(dataset)

    def call(self, name, *arguments, timeout=None):
        return getattr(self.worker, name)(*pickle.loads(pickle.dumps(arguments)))

    def close(self):
        pass


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    """An empty current folder with the test plug-ins, and no real dataset within reach."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FIT_LOG", str(tmp_path / "fits.jsonl"))
    monkeypatch.setenv("BENCH_DATA", str(tmp_path / "no-data"))
    for program in PROGRAMS.glob("*.py"):
        shutil.copy(program, tmp_path)
    yield
    for name, method in list(registered.items()):
        if not method.estimator.__module__.startswith("targbench.methods."):
            del registered[name]


@pytest.fixture
def real_bench(capfd):
    """Runs a command line, given as one text and any further words, in this process."""

    def run(line, *words):
        capfd.readouterr()
        with pytest.raises(SystemExit) as ending:
            main([*line.split(), *map(str, words)])
        return Outcome(ending.value.code, *capfd.readouterr())

    return run


@pytest.fixture
def bench(real_bench, monkeypatch):
    """The same with an inline worker, whatever the number of cores."""
    monkeypatch.setattr(runner, "ProcessPool", InlinePool)
    monkeypatch.setattr("joblib.cpu_count", lambda: 1)
    return real_bench


@pytest.fixture
def refused(bench):
    """Asserts a clean refusal that trains nothing and changes no result; gives the message."""

    def snapshot():
        files = [Path("fits.jsonl"), *Path("results").rglob("*")]
        return {path: path.read_bytes() for path in files if path.is_file()}

    def run(line, *words):
        before = snapshot()
        outcome = bench(line, *words)
        assert (outcome.code, outcome.out) == (2, ""), outcome.err
        assert sum(line.startswith("Error: ") for line in outcome.err.splitlines()) == 1
        assert "Traceback" not in outcome.err
        assert snapshot() == before
        return outcome.err.partition("Error: ")[2]

    return run


@pytest.fixture
def fits():
    """The fits that the cheap methods have noted since the last call."""

    def take():
        log = Path("fits.jsonl")
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return [json.loads(line) for line in lines]

    return take


@pytest.fixture
def runs():
    return lambda folder="results": pd.read_csv(f"{folder}/runs.csv")


@pytest.fixture
def stored():
    """The arrays of a run, read as docs/store.md says."""

    def read(key, folder="results"):
        with np.load(f"{folder}/records/{key[:2]}/{key}.npz", allow_pickle=False) as record:
            return dict(record)

    return read


@pytest.fixture
def table():
    """A small table, also saved as own.csv."""
    rng = np.random.default_rng(0)
    centers = {"fine": (0, 0), "fraud": (2, 0), "theft": (2, 1), "spam": (0, 3), "bot": (-3, 0)}
    kind = rng.choice(list(centers), size=900, p=[0.6, 0.1, 0.1, 0.1, 0.1])
    points = rng.normal([centers[name] for name in kind]).round(4)
    frame = pd.DataFrame(points, columns=["amount", "speed"])
    frame["channel"], frame["kind"] = rng.choice(["web", "shop"], len(kind), p=[0.97, 0.03]), kind
    frame.to_csv("own.csv", index=False)
    return frame


@pytest.fixture
def own(table):
    return "--dataset own.csv --label kind --normal fine --target fraud,theft"


@pytest.fixture(scope="session")
def loopback_only():
    """The words that put a command into a network namespace with nothing but loopback."""
    words = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*words, "true"]).returncode:
        pytest.skip("needs unshare -rn and ip")
    return words


@pytest.fixture
def wait_for():
    def wait(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "it did not happen in time"
            time.sleep(0.01)

    return wait


@pytest.fixture
def survivors(tmp_path):
    """The live processes that this test's commands started, known by their folder."""
    if sys.platform != "linux":
        pytest.skip("reads /proc")

    def find():
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if (process / "cwd").readlink() == tmp_path and int(process.name) != os.getpid():
                    found.append((process / "cmdline").read_text())
            except OSError:
                continue
        return found

    return find
