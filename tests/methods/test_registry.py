import importlib
import subprocess
import sys
from importlib.metadata import EntryPoint

import cloudpickle
import numpy as np
import pytest

from targbench import methods
from targbench.methods import MethodError
from targbench.methods.contract.samples import sample
from targbench.methods.interface import registry, version

PLUGIN = """
from targbench.methods import register

@register("{name}")
class Mine:
    def __init__(self, column: int = 0, random_state=None):
        self.column = column

    def fit(self, X, y):
        return self

    def decision_function(self, X):
        return {factor} * X[:, self.column]
"""


@pytest.fixture
def plugin(tmp_path):
    before = set(registry.registered)

    def write(name="mine", factor=1, file="mine.py"):
        (tmp_path / file).write_text(PLUGIN.format(name=name, factor=factor))
        return tmp_path / file

    yield write
    for name in set(registry.registered) - before - registry._built_in():
        del registry.registered[name]


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("targd", {}, "Did you mean 'targad'"),
        ("pyod:ECOT", {}, "Did you mean 'ECOD'"),
        ("targad", {"alpah": 0.1}, "Did you mean 'alpha'"),
        ("targad", {"alpha": 1.5}, "targad.alpha is 1.5; expected less than 1"),
        ("targad", {"eta": float("nan")}, "targad.eta is nan"),
        ("targad", {"k": "many"}, "integer.* or 'elbow'"),
    ],
)
def test_mistakes_are_named(name, parameters, message):
    with pytest.raises(MethodError, match=message):
        methods.get(name).resolve(parameters)


def test_equal_settings_resolve_alike_and_without_auto():
    resolved = methods.get("targad").resolve({"eta": 1, "k": np.int64(5)}, "cpu")
    assert repr(resolved) == repr(methods.get("targad").resolve({}, "cpu"))
    assert "auto" not in resolved.values()


def test_an_estimator_used_alone_checks_its_parameters_and_input():
    data, forest = sample("table"), methods.get("iforest").estimator
    with pytest.raises(MethodError, match="trees is 0"):
        forest(trees=0).fit(data.X)
    with pytest.raises(MethodError, match="0 for unlabelled"):
        forest().fit(data.X, data.y - 1)
    with pytest.raises(MethodError, match="shape"):
        forest(trees=2).fit(data.X).decision_function(data.X[:, 1:])


def test_an_edited_plugin_has_a_new_version(plugin):
    first, same, edited = (methods.load_plugin(plugin(factor=f))[0] for f in (1, 1, 2))
    assert first.version == same.version != edited.version
    assert methods.get("mine") is edited


def test_a_version_covers_the_users_other_modules(plugin, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    file, versions = plugin(), set()
    file.write_text(file.read_text() + "\ndef later():\n    import my_constants\n")
    for value in (1, 2):
        (tmp_path / "my_constants.py").write_text(f"FACTOR = {value}")
        importlib.invalidate_caches()
        versions.add(methods.load_plugin(file)[0].version)
    assert len(versions) == 2


def test_a_version_covers_the_shared_training_code_and_no_other_method():
    sources = {}
    version._collect(methods.get("devnet").estimator.__module__, "targbench", sources)
    assert "targbench.methods.training.mlp" in sources
    assert "targbench.methods.targad" not in sources


def test_a_plugin_travels_without_its_file(plugin):
    file = plugin(factor=7)
    sent = cloudpickle.dumps(methods.load_plugin(file)[0])
    file.unlink()
    code = (
        "import pickle, sys, numpy; method = pickle.load(sys.stdin.buffer);"
        "print(method.create({}, 0).decision_function(numpy.ones((1, 1))), 'torch' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", code], input=sent, capture_output=True).stdout
    assert printed.split() == [b"[7.]", b"False"]


def test_faulty_plugins_are_refused(plugin, tmp_path):
    methods.load_plugin(plugin())
    (tmp_path / "empty.py").touch()
    (tmp_path / "broken.py").write_text("\n1 / 0")
    for file, message in [
        (plugin(file="twin.py"), "Two methods are named 'mine'"),
        (plugin(name="targad", file="taken.py"), "built-in"),
        (tmp_path / "empty.py", "has no method"),
        (tmp_path / "broken.py", "line 2 failed to load: ZeroDivisionError"),
        (tmp_path / "absent.py", "does not exist"),
    ]:
        with pytest.raises(MethodError, match=message):
            methods.load_plugin(file)


def test_an_installed_package_adds_its_method(plugin, tmp_path, monkeypatch):
    plugin(name="packaged", file="their_package.py")
    monkeypatch.syspath_prepend(tmp_path)
    entry = EntryPoint("packaged", "their_package:Mine", "targbench.methods")
    monkeypatch.setattr(registry, "entry_points", lambda group: [entry] * (group == entry.group))
    assert "packaged" in methods.names()
    assert methods.get("packaged").defaults == {"column": 0}


def test_a_pyod_detector_is_fitted_on_the_unlabelled_rows():
    data, method = sample("table"), methods.get("pyod:knn")
    estimator = method.create(method.resolve({"n_neighbors": 3}), 0).fit(data.X, data.y)
    assert len(estimator.decision_scores_) == (data.y == 0).sum()
    scores = methods.checked_scores(estimator, data.X_test)
    assert scores[data.is_target].min() > scores[~data.is_target].max()
