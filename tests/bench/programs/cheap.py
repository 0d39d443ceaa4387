"""Methods that fit at once and import nothing heavy. Each fit adds a line to $FIT_LOG."""

import json
import os
import time

import numpy as np

from targbench.methods import Card, Uniform, register


def note(**facts):
    with open(os.environ.get("FIT_LOG", os.devnull), "a") as log:  # noqa: PTH123
        log.write(json.dumps({"pid": os.getpid(), "parent": os.getppid(), **facts}) + "\n")


@register("centroid", Card(space={"pull": Uniform(0, 1)}, cost=0.01))
class Centroid:
    def __init__(self, pull: float = 0.0, pause: float = 0.0, random_state=None):
        self.pull, self.pause, self.random_state = pull, pause, random_state

    def fit(self, X, y):
        note(method="centroid", seed=self.random_state, pull=self.pull, pause=self.pause)
        time.sleep(self.pause)
        time.sleep(float(os.environ.get("STALL", "0")))
        self.target_, self.bulk_ = X[y > 0].mean(axis=0), X[y == 0].mean(axis=0)
        return self

    def decision_function(self, X):
        near, far = (np.linalg.norm(X - center, axis=1) for center in (self.target_, self.bulk_))
        return self.pull * far - near


@register("dice", Card(supervision="none", cost=0.01))
class Dice:
    """Draws from the global generator, as a hasty method does."""

    def fit(self, X, y):
        note(method="dice")
        self.weights_ = np.random.normal(size=X.shape[1])
        return self

    def decision_function(self, X):
        return X @ self.weights_


@register("staged", Card(late=("late",), cost=0.01))
class Staged:
    """A negative `late` diverges."""

    def __init__(self, early: int = 0, late: float = 1.0):
        self.early, self.late = early, late

    def fit(self, X, y):
        self.fit_together([self], X, y)
        return self

    @classmethod
    def fit_together(cls, estimators, X, y):
        note(method="staged", group=[[one.early, one.late] for one in estimators])
        for one in estimators:
            one.center_ = X[y > 0].mean(axis=0)
        return [7.0] * len(estimators)

    def decision_function(self, X):
        scores = -np.linalg.norm(X - self.center_ * self.late, axis=1)
        return scores if self.late >= 0 else scores * np.nan
