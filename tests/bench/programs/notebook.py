"""A user's script with no main guard: two runs on Ray, of a method that it defines itself."""

import os
import sys
import time
from pathlib import Path

import numpy as np
import ray  # noqa: F401  Imported before the guard can set its switches.

import targbench
from targbench.methods import register

HOME, ENVIRONMENT = os.environ["HOME"], dict(os.environ)
FOLDER = Path(sys.argv[1])


@register("mine")
class Mine:
    def __init__(self, hang: bool = False):
        self.hang = hang

    def fit(self, X, y):
        assert os.environ["HOME"] == HOME
        assert os.environ["OMP_NUM_THREADS"] == "1"
        if self.hang:
            (FOLDER / "hanging").touch()
            time.sleep(1000)
        self.center_ = X[y > 0].mean(axis=0)

    def decision_function(self, X):
        return -np.linalg.norm(X - self.center_, axis=1)


options = {"methods": ["mine"], "seeds": 2, "jobs": 2, "out": FOLDER / "results"}
runs = targbench.run("overall", **options)
assert list(runs["status"]) == ["ok", "ok"], runs["reason"]
assert all(os.environ.get(name) == ENVIRONMENT.get(name) for name in ("HOME", "PYTHONPATH"))
targbench.run("overall", set={"mine.hang": True}, **options)
