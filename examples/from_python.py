"""Compare your own method with a built-in one on a DataFrame: python examples/from_python.py"""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

import targbench
from targbench.methods import register
from targbench.reports import render


@register("centroid")
class Centroid(BaseEstimator):
    def fit(self, X, y):
        self.center_ = X[y > 0].mean(axis=0)
        return self

    def decision_function(self, X):
        return -np.linalg.norm(X - self.center_, axis=1)


# Made-up logins. Takeovers matter; bots are more conspicuous, and do not.
rng = np.random.default_rng(0)
kind = rng.choice(["user", "takeover", "bot"], size=3000, p=[0.85, 0.05, 0.1])
logins = pd.DataFrame(
    {
        "kind": kind,
        "distance_km": rng.normal(np.where(kind == "takeover", 6, 3)) ** 2,
        "requests": rng.poisson(np.where(kind == "bot", 60, 10)),
        "client": rng.choice(["web", "app"], size=len(kind)),
    }
)

runs = targbench.run(
    "overall",
    logins,
    label="kind",
    normal="user",
    target="takeover",
    methods=["centroid", "iforest"],
    seeds=3,
    out="results",
    jobs=1,
)
print(runs.groupby("method")["auprc"].mean())
print(render(targbench.load("results"), "md"))
