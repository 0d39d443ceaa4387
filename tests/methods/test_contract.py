"""What holds for every built-in method."""

import pickle
import tomllib
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from targbench import methods
from targbench.methods.contract import check
from targbench.methods.contract.samples import sample
from targbench.methods.training import DeepDetector
from targbench.methods.training.optimizers import Optimizer

BUDGETS = tomllib.loads(Path(__file__).with_name("budgets.toml").read_text())
BUILT_IN = [
    methods.get(file.stem) for file in sorted(Path(methods.__file__).parent.glob("[!_]*.py"))
]
DEEP = [m for m in BUILT_IN if issubclass(m.estimator, DeepDetector)]


def each(selection):
    return pytest.mark.parametrize("method", selection, ids=lambda method: method.name)


def create(method):
    return method.create(method.resolve(BUDGETS.get(method.name, {}), "cpu"), seed=0)


def hard(method):
    return sample(method.card.inputs[0], gap=0.15)


def auroc(estimator, data):
    return roc_auc_score(data.is_target, estimator.decision_function(data.X_test))


@pytest.fixture(scope="module")
def fitted():
    cache = {}

    def fit(method):
        if method.name not in cache:
            cache[method.name] = create(method).fit(hard(method).X, hard(method).y)
        return cache[method.name]

    return fit


@each(BUILT_IN)
def test_passes_the_contract(method):
    outcomes = check(method, BUDGETS.get(method.name))
    assert [(o.name, o.detail) for o in outcomes if not o.passed] == []


@each(BUILT_IN)
def test_has_a_card_and_valid_defaults(method):
    assert all([method.card.title, method.card.citation, method.card.summary])
    assert method.resolve(method.defaults, "cpu") == method.resolve({}, "cpu")


@each(BUILT_IN)
def test_clones_and_pickles_like_any_estimator(method, fitted):
    estimator, rows = fitted(method), hard(method).X_test
    assert clone(estimator).get_params() == estimator.get_params()
    copy = pickle.loads(pickle.dumps(estimator))
    assert np.array_equal(copy.decision_function(rows), estimator.decision_function(rows))


@each(DEEP)
def test_trained_beats_untrained(method, fitted, monkeypatch):
    data = hard(method)
    trained = auroc(fitted(method), data)
    monkeypatch.setattr(Optimizer, "descend", lambda self, *gradients: None)
    assert trained > auroc(create(method).fit(data.X, data.y), data)


@each([m for m in BUILT_IN if m.card.uses_labels])
def test_true_labels_beat_shuffled_labels(method, fitted):
    data = hard(method)
    misled = create(method).fit(data.X, np.random.default_rng(0).permutation(data.y))
    assert auroc(fitted(method), data) > auroc(misled, data)


@each([m for m in BUILT_IN if m.card.uses_labels])
def test_refuses_to_fit_without_labels(method):
    data = hard(method)
    with pytest.raises(methods.MethodError, match="labelled anomaly"):
        create(method).fit(data.X, 0 * data.y)


@each(DEEP)
def test_watching_epochs_changes_nothing(method, fitted):
    data, watched, seen = hard(method), create(method), []

    def on_epoch(epoch, values):
        seen.append(epoch)
        assert np.isfinite(values["loss"])
        assert np.isfinite(watched.decision_function(data.X_test[:4])).all()

    watched.fit(data.X, data.y, on_epoch=on_epoch)
    assert seen == list(range(1, max(len(seen), 1) + 1))
    expected = fitted(method).decision_function(data.X_test)
    assert np.array_equal(watched.decision_function(data.X_test), expected)
