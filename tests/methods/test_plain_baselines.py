import subprocess
import sys

import numpy as np
import pytest

from targbench import methods
from targbench.methods.contract.samples import sample


def create(name, **parameters):
    method = methods.get(name)
    return method.create(method.resolve(parameters), seed=0)


def test_knn_compares_the_mean_distances_to_both_groups():
    X, y = np.array([[0.0], [2], [4], [10], [20]]), [0, 0, 0, 1, 2]
    fitted = create("knn", k_unlabeled=2, k_labeled=1).fit(X, y)
    assert fitted.decision_function([[8.0], [1], [20]]) == pytest.approx([5 / 7, 1 / 10, 1])


@pytest.mark.parametrize("name", ["lightgbm", "logistic", "knn"])
def test_target_classes_are_not_told_apart(name):
    data = sample("table")
    with_classes, without = (create(name).fit(data.X, y) for y in (data.y, data.y > 0))
    scores = with_classes.decision_function(data.X_test)
    assert np.array_equal(scores, without.decision_function(data.X_test))


def test_xgbod_samples_unlabelled_rows_and_keeps_every_label():
    data = sample("table")
    fitted = create("xgbod", max_unlabeled=50, trees=5).fit(data.X, data.y)
    assert fitted.model_.X_train_new_.shape == (50 + 24, 12 + 8)


def test_without_xgboost_xgbod_shows_its_card_and_names_the_install_command():
    script = """
import sys
sys.modules["xgboost"] = None
from targbench import methods
print(methods.card_text(methods.get("xgbod")))
methods.get("xgbod").resolve({})
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "IJCNN 2018" in done.stdout
    assert "MethodError: xgbod needs xgboost: run `pip install xgboost`" in done.stderr
