"""The contract catches each kind of faulty method."""

import warnings

import numpy as np
import pytest

from targbench.methods import Card, Method
from targbench.methods.contract import check


class Sound:
    def fit(self, X, y):
        self.center_ = X[y > 0].mean(axis=0)
        return self

    def decision_function(self, X):
        return -np.linalg.norm(X - self.center_, axis=1)


def scoring(change):
    def decision_function(self, X):
        return change(Sound.decision_function(self, X))

    return type("Faulty", (Sound,), {"decision_function": decision_function})


def fitting(extra):
    return type("Faulty", (Sound,), {"fit": lambda s, X, y: (Sound.fit(s, X, y), extra(s, X))[0]})


def failures(estimator):
    return [o for o in check(Method("m", estimator, Card(), "")) if not o.passed]


def test_a_sound_method_passes():
    assert failures(Sound) == []


@pytest.mark.parametrize(
    ("estimator", "finding"),
    [
        (scoring(lambda s: s * np.nan), "NaN"),
        (scoring(lambda s: s[:, None]), "shape"),
        (scoring(np.zeros_like), "same score"),
        (scoring(lambda s: s > np.median(s)), "not labels"),
        (scoring(np.negative), "inverted"),
        (scoring(lambda s: s - s.mean()), "beside them"),
        (scoring(lambda s: s + 0 * s[1]), "IndexError"),
        (fitting(lambda s, X: X.fill(0)), "wrote into"),
        (fitting(lambda s, X: np.add(s.center_, np.random.rand(), s.center_)), "Two fits differ"),
        (fitting(lambda s, X: np.random.seed(len(X))), "NumPy's random state"),
        (fitting(lambda s, X: warnings.filterwarnings("ignore", str(len(X)))), "warning filters"),
        (fitting(lambda s, X: X[100]), "out of bounds"),
    ],
)
def test_a_fault_is_named(estimator, finding):
    assert any(finding in outcome.detail for outcome in failures(estimator))
