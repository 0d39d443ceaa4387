"""The deep methods on a GPU. Without one, these tests skip."""

import math
import tomllib
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.base import clone

from targbench import methods
from targbench.methods.contract.samples import sample
from targbench.methods.training import DeepDetector, graphs

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

BUDGETS = tomllib.loads(Path(__file__).with_name("budgets.toml").read_text())
BUDGETS["dsvdd"] |= {"nu": 0.1}  # Its radius changes between steps.
BUDGETS["ocgan"] |= {"noise": 0.2}
CASES = [
    (name, inputs)
    for name in BUDGETS
    if issubclass(methods.get(name).estimator, DeepDetector)
    for inputs in methods.get(name).card.inputs
]


def create(name, **changes):
    method = methods.get(name)
    return method.create(method.resolve(BUDGETS[name] | changes, "cuda"), seed=0)


@pytest.mark.parametrize(("name", "inputs"), CASES)
def test_replayed_steps_train_like_ordinary_ones(name, inputs, monkeypatch):
    data, losses = sample(inputs), ([], [])
    watched = create(name).fit(data.X, data.y, lambda _, values: losses[0].append(values["loss"]))
    plain = create(name).fit(data.X, data.y)
    monkeypatch.setattr(graphs, "WARM_UP", math.inf)
    ordinary = create(name).fit(data.X, data.y, lambda _, values: losses[1].append(values["loss"]))
    expected = ordinary.decision_function(data.X_test)
    assert np.isfinite(expected).all()
    assert losses[0] == losses[1]
    assert np.array_equal(watched.decision_function(data.X_test), expected)
    assert np.array_equal(plain.decision_function(data.X_test), expected)


def test_a_cell_of_a_sweep_agrees_with_the_cell_alone():
    data = sample("table")
    cells = [create("targad", alpha=alpha, precision="float32") for alpha in (0.05, 0.1, 0.2)]
    type(cells[0]).fit_together(cells, data.X, data.y)
    for cell in cells:
        alone = clone(cell).fit(data.X, data.y).decision_function(data.X_test)
        assert np.corrcoef(cell.decision_function(data.X_test), alone)[0, 1] > 0.999


def test_fits_leave_no_memory_and_no_random_state_behind():
    data, used = sample("table"), []
    state = torch.cuda.get_rng_state()
    for _ in range(4):
        create("plad").fit(data.X, data.y)
        used.append(torch.cuda.memory_allocated())
    assert used[-1] <= used[1]
    assert torch.equal(torch.cuda.get_rng_state(), state)
