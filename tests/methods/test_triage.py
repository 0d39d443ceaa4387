import numpy as np
import pytest
from sklearn.metrics import average_precision_score, recall_score

from targbench.methods.trees.forest import Forest
from targbench.methods.triage import Triage, label_weights, suspicion

NORMAL, RARE, COMMON, NONTARGET = range(4)
ROLE_OF = np.array([0, 1, 1, 2])


def draw(rng, counts):
    """Normal rows, two target classes and far non-targets, each off in features of its own."""
    classes = np.repeat(np.arange(4), counts)
    centres = np.array([[0] * 6, [3, 3, 0, 0, 0, 0], [0, 0, 4, 4, 0, 0], [0, 0, 0, 0, 9, 9]])
    return centres[classes] + rng.normal(size=(len(classes), 6)), classes


def problem(labeled=(30, 30), hidden=(1500, 10, 40, 30)):
    rng = np.random.default_rng(0)
    (U, _), (L, y) = draw(rng, hidden), draw(rng, (0, *labeled, 0))
    X_test, classes = draw(rng, (1500, 50, 50, 50))
    return np.vstack([U, L]), np.concatenate([np.zeros(len(U), int), y]), X_test, classes


def fit(X, y, **parameters):
    return Triage(trees=60, random_state=0, **parameters).fit(X, y)


def test_scarce_classes_weigh_as_much_as_the_mass_and_plentiful_ones_stay():
    y = np.repeat([0, 1, 2], [2, 2, 12])
    assert label_weights(y, 10).tolist() == [1, 1, 5, 5] + [1] * 12


def test_suspicion_is_the_vote_over_that_of_a_typical_labelled_row():
    y = np.array([1, 1, 1, 2, 2, 0, 0, 0, 0])
    first = np.array([0.1, 0.2, 0.6, 0.2, 0.2, 0.1, 0.4, 0.0, 0.005])
    second = np.array([0.0, 0.0, 0.0, 0.3, 0.3, 0.0, 0.0, 0.3, 0.0])
    votes, chance = np.stack([1 - first - second, first, second], 1), np.array([0.98, 0.01, 0.01])
    assert suspicion(votes, y, chance, purity=0.5)[5:] == pytest.approx([0.5, 2, 1, 0])
    # The second class gets only 0.6 of the target votes on its own rows.
    assert suspicion(votes, y, chance, purity=0.9)[5:] == pytest.approx([0.5, 2, 0, 0])


def test_held_out_votes_know_nothing_of_a_rows_own_label():
    rng = np.random.default_rng(0)
    rows, y = rng.random((400, 4), dtype=np.float32), np.arange(400) % 2
    forest = Forest.fit(rows, y, np.ones(400), rng, size=30, leaf=1)
    assert (forest.votes(rows).argmax(1) == y).mean() > 0.95
    assert (forest.held_out.argmax(1) == y).mean() < 0.6


def test_the_forest_splits_a_tail_that_scaling_has_squeezed():
    rows = np.append(np.arange(99) * 1e-10, 1).astype(np.float32)[:, None]
    y = (np.arange(100) >= 50).astype(int)
    forest = Forest.fit(rows, y, np.ones(100), np.random.default_rng(0), size=10, leaf=1)
    assert (forest.votes(rows).argmax(1) == y).mean() > 0.95


def test_clearing_recovers_a_class_that_is_mostly_hidden():
    X, y, X_test, classes = problem(hidden=(3000, 10, 500, 30))
    cleared, uncleared = (
        fit(X, y, clear=c).predict(X_test[classes == COMMON]) for c in (0.5, None)
    )
    assert (cleared == 1).mean() > 0.8 > 0.5 > (uncleared == 1).mean()


@pytest.mark.parametrize("labeled", [(30, 30), (5, 5)])
def test_ranks_targets_first_and_tells_the_three_roles_apart(labeled):
    X, y, X_test, classes = problem(labeled)
    fitted, roles = fit(X, y), ROLE_OF[classes]
    scores, decided = fitted.decision_function(X_test), fitted.predict(X_test)
    assert average_precision_score(roles == 1, scores) > 0.8
    assert recall_score(roles, decided, average=None).min() > 0.6
    assert scores[decided == 1].min() > scores[decided != 1].max()
    assert np.array_equal(fitted.row_outputs(X_test)["role"], decided)


def test_five_labels_of_one_class_suffice_whatever_its_number():
    X, y, X_test, classes = problem(labeled=(0, 5))
    scores = fit(X, y).decision_function(X_test)
    assert average_precision_score(classes == COMMON, scores) > 0.8
    assert np.array_equal(fit(X, y > 0).decision_function(X_test), scores)


@pytest.mark.parametrize("X", [np.ones((40, 3)), np.eye(2)], ids=["all alike", "two rows"])
def test_decides_even_when_there_is_nothing_to_learn(X):
    fitted = fit(X, np.arange(len(X)) == 0)
    assert np.isfinite(fitted.decision_function(X)).all()
    assert set(fitted.predict(X)) <= {0, 1, 2}
