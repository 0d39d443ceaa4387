import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, precision_recall_fscore_support, roc_curve

from targbench.protocols import Observer, SplitSpec, encode, make_split, missing_hook, three_way

EVERYTHING = frozenset({"convergence", "candidate_weights", "three_way"})


class Ruler:
    """Reads the first feature, which grows from normal rows over non-targets to targets."""

    def fit(self, X, y, on_epoch=None):
        for epoch, self.sign in enumerate((-1, 1), start=1):
            weights = np.where((X[:, 0] > 0.7) & (y == 0), 1 - X[:, 0], np.nan)
            on_epoch(epoch, {"loss": [np.inf, 0.5][epoch - 1], "candidate_weight": weights})
        return self

    def decision_function(self, X):
        X[:, 0] *= self.sign  # Writing into the input must not reach the next epoch.
        return X[:, 0]

    def row_outputs(self, X):
        return {
            "anomalous": X[:, 0] > 0.5,
            "confidence:MSP": X[:, 0],
            "confidence:ED": np.full(len(X), np.nan),
            "role": np.zeros(len(X), dtype=int),
        }


@pytest.fixture(scope="module")
def arrays(make_dataset):
    dataset = make_dataset({"n": 600, "a": 200, "t": 200})
    return encode(dataset, make_split(dataset, SplitSpec(), 0))


def observed(arrays):
    observer, ruler = Observer(EVERYTHING, arrays), Ruler()
    ruler.fit(arrays.X_train, arrays.y_train, **observer.fit_arguments(ruler))
    assert observer.seconds > 0
    return json.loads(json.dumps(observer.details(ruler, arrays.X_test[:, 0]), allow_nan=False))


def test_a_plain_run_needs_no_hook(arrays):
    observer = Observer(frozenset(), arrays)
    assert observer.fit_arguments(object()) == {}
    details = observer.details(object(), arrays.X_test[:, 0])
    assert details == {"pr_curve": [1.0] * 51, "class_recall": {"t": 1.0}}


def test_convergence_follows_the_epochs(arrays):
    inverted = average_precision_score(arrays.role_test == "target", -arrays.X_test[:, 0])
    assert observed(arrays)["convergence"] == {
        "epoch": [1, 2],
        "loss": [None, 0.5],
        "auprc": pytest.approx([inverted, 1]),
    }


def test_candidate_weights_are_sorted_by_true_role(arrays):
    weights = observed(arrays)["candidate_weights"]
    assert weights["mean"]["normal"] == [None, None]
    assert weights["mean"]["nontarget"] == pytest.approx([0.25, 0.25], abs=0.02)
    assert weights["mean"]["target"] == pytest.approx([0.1, 0.1], abs=0.03)
    assert np.mean(weights["density"]["target"]) == pytest.approx(1)
    assert weights["density"]["normal"] == [0] * 20


def test_each_defined_strategy_is_reported(arrays):
    strategies = observed(arrays)["three_way"]
    assert list(strategies) == ["MSP", "own"]
    assert strategies["MSP"]["target"]["f1"] > 0.9
    assert strategies["own"]["normal"] == pytest.approx({"precision": 0.6, "recall": 1, "f1": 0.75})


def test_test_labels_do_not_move_a_threshold(arrays):
    swap = {"normal": "normal", "target": "nontarget", "nontarget": "target"}
    swapped = replace(arrays, role_test=np.array([swap[role] for role in arrays.role_test]))
    right, wrong = (observed(part)["three_way"]["MSP"] for part in (arrays, swapped))
    # The same rows are called targets: now they are all those that were not, and none besides.
    assert wrong["target"]["recall"] == pytest.approx(1 - right["nontarget"]["recall"])


def test_rows_judged_normal_have_no_say_in_the_threshold():
    val = {"anomalous": np.array([1, 1, 0, 0, 0], bool), "confidence:ES": np.r_[1, 3, 4, 5, 9]}
    test = {"anomalous": np.array([1, 1, 0], bool), "confidence:ES": np.r_[1.9, 2.1, 9]}
    decided = three_way.decisions(val, np.array([0, 1, 0, 0, 1], bool), test)
    assert decided["ES"].tolist() == [2, 1, 0]


@pytest.mark.parametrize("seed", range(5))
def test_the_threshold_reaches_the_best_point_of_the_roc_curve(seed):
    rng = np.random.default_rng(seed)
    target = rng.random(60) < 0.4
    confidence = (rng.normal(size=60) + target).round(1)
    called = confidence > three_way.best_threshold(confidence, target)
    fpr, tpr, _ = roc_curve(target, confidence)
    assert called[target].mean() - called[~target].mean() == pytest.approx(max(tpr - fpr))


@pytest.mark.parametrize(("target", "threshold"), [([], np.inf), ([0], np.inf), ([1, 1], -np.inf)])
def test_validation_rows_of_one_kind_decide_for_that_kind(target, threshold):
    confidence = np.arange(len(target), dtype=float)
    assert three_way.best_threshold(confidence, np.array(target, bool)) == threshold


@pytest.mark.parametrize("kinds", [2, 3])
def test_the_report_matches_scikit_learn(kinds):
    true, decided = np.random.default_rng(0).integers(kinds, size=(2, 100))
    report = three_way.report(decided, np.array(["normal", "target", "nontarget"])[true])
    for mean in ("macro", "weighted"):
        expected = precision_recall_fscore_support(true, decided, average=mean)[:3]
        assert tuple(report[mean].values()) == pytest.approx(expected)


def test_a_missing_hook_is_named():
    class Plain:
        def fit(self, X, y): ...

    assert missing_hook(frozenset(), Plain) is missing_hook(EVERYTHING, Ruler) is None
    assert "on_epoch" in missing_hook(frozenset({"convergence"}), Plain)
    assert "row_outputs" in missing_hook(frozenset({"three_way"}), Plain)
