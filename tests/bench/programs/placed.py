"""Two methods that note where they run. Each fit waits until six workers have begun one."""

import os
import time
from pathlib import Path

import ray

from targbench.methods import register


@register("plain")
class Plain:
    device = "cpu"

    def fit(self, X, y):
        Path(f"fit-{self.device}-{len(ray.get_gpu_ids())}-{os.getpid()}").touch()
        while len(list(Path().glob("fit-*"))) < 6:
            time.sleep(0.02)
        return self

    def decision_function(self, X):
        return X[:, 0]


@register("deep")
class Deep(Plain):
    def __init__(self, device: str = "auto"):
        self.device = device
