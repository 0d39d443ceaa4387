"""Captured steps: on a GPU if there is one, and else on a tape that replays like a graph."""

import tomllib
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from sklearn.base import clone
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from targbench import methods
from targbench.methods.contract.samples import sample
from targbench.methods.training import DeepDetector, graphs

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
needs_gpu = pytest.mark.skipif(DEVICE != "cuda", reason="needs a GPU")

BUDGETS = tomllib.loads(Path(__file__).with_name("budgets.toml").read_text())
BUDGETS["dsvdd"] |= {"nu": 0.1}  # Its radius changes between steps.
BUDGETS["ocgan"] |= {"noise": 0.2}
CASES = [
    (name, inputs)
    for name in BUDGETS
    if issubclass(methods.get(name).estimator, DeepDetector)
    for inputs in methods.get(name).card.inputs
]


class Tape(TorchDispatchMode):
    """Records operations, and repeats them on the same memory without the Python between them."""

    ON_THE_HOST = ("_local_scalar_dense", "nonzero", "masked_select", "lift_fresh", "equal")

    def __init__(self):
        super().__init__()
        self.calls, self.just_ran = [], True  # Unlike a capture, recording also runs the step.

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        with self:  # In inference mode composites come whole, and `to` would pass for a view.
            if (result := function.decompose(*args, **(kwargs or {}))) is not NotImplemented:
                return result
        assert function.overloadpacket.__name__ not in self.ON_THE_HOST
        result = function(*args, **(kwargs or {}))
        if not function.is_view and torch.Tag.inplace_view not in function.tags:
            self.calls.append((function, args, kwargs or {}, result))
        return result

    @torch.inference_mode()
    def replay(self):
        for function, args, kwargs, result in () if self.just_ran else self.calls:
            again = function(*args, **kwargs)
            for old, new in zip(tree_leaves(result), tree_leaves(again), strict=True):
                if old is not None and old is not new:
                    old.data.copy_(new)
        self.just_ran = False


@pytest.fixture(autouse=True)
def tape_without_a_gpu(monkeypatch):
    if DEVICE == "cpu":
        monkeypatch.setattr(graphs, "DEVICES", ("cpu",))
        monkeypatch.setattr(graphs, "_capture_stream", Mock())
        monkeypatch.setattr(torch.cuda, "current_stream", Mock())
        monkeypatch.setattr(torch.cuda, "stream", nullcontext)
        monkeypatch.setattr(torch.cuda, "CUDAGraph", Tape)
        monkeypatch.setattr(torch.cuda, "graph", lambda tape, stream: tape)


def create(name, **changes):
    method = methods.get(name)
    return method.create(method.resolve(BUDGETS[name] | changes, DEVICE), seed=0)


@pytest.mark.parametrize(("name", "inputs"), CASES)
def test_replayed_steps_train_like_ordinary_ones(name, inputs, monkeypatch):
    if DEVICE == "cuda" and name in ("goad", "rosas"):
        pytest.skip("its atomic additions come in any order")
    data, losses = sample(inputs, 384 if inputs == "table" else 96), ([], [])
    short = {"max_updates": 24} if "max_updates" in methods.get(name).defaults else {}
    short |= {"batch_size": 8} if inputs == "images" else {}
    replay = Mock(wraps=graphs._Graph.replay)
    monkeypatch.setattr(graphs._Graph, "replay", lambda *arguments: replay(*arguments))
    watched = create(name, **short).fit(data.X, data.y, lambda _, v: losses[0].append(v["loss"]))
    plain = create(name, **short).fit(data.X, data.y)
    assert replay.call_count > 2 or name == "dagmm"  # Its Cholesky factors are checked on the host.
    monkeypatch.setattr(graphs, "DEVICES", ())
    ordinary = create(name, **short).fit(data.X, data.y, lambda _, v: losses[1].append(v["loss"]))
    expected = ordinary.decision_function(data.X_test)
    assert np.isfinite(expected).all()
    assert losses[0] == losses[1]
    assert np.array_equal(watched.decision_function(data.X_test), expected)
    assert np.array_equal(plain.decision_function(data.X_test), expected)


@needs_gpu
def test_a_cell_of_a_sweep_agrees_with_the_cell_alone():
    data = sample("table")
    cells = [create("targad", alpha=alpha, precision="float32") for alpha in (0.05, 0.1, 0.2)]
    type(cells[0]).fit_together(cells, data.X, data.y)
    for cell in cells:
        alone = clone(cell).fit(data.X, data.y).decision_function(data.X_test)
        assert np.corrcoef(cell.decision_function(data.X_test), alone)[0, 1] > 0.999


@needs_gpu
def test_fits_leave_no_memory_and_no_random_state_behind():
    data, used = sample("table"), []
    state = torch.cuda.get_rng_state()
    for _ in range(4):
        create("plad").fit(data.X, data.y)
        used.append(torch.cuda.memory_allocated())
    assert used[-1] <= used[1]
    assert torch.equal(torch.cuda.get_rng_state(), state)
