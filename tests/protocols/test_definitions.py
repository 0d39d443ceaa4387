import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from targbench.datasets import load
from targbench.protocols import METRICS, ProtocolError, SplitSpec, load_protocol, make_split, names

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def with_nontargets(make_dataset):
    return lambda count: make_dataset({"n": 200, "t": 50} | {f"a{i}": 20 for i in range(count)})


def labels(protocol, dataset, overrides=None):
    return [cell.label for cell in load_protocol(protocol).settings(dataset, "paper", overrides)]


def test_the_manual_names_every_protocol_and_metric():
    manual = (ROOT / "docs" / "protocols.md").read_text(encoding="utf-8")
    assert [name for name in (*names(), *METRICS) if f"`{name}`" not in manual] == []


def test_a_cell_has_its_label_its_split_and_its_parameters(with_nontargets):
    cells = load_protocol("alpha").settings(with_nontargets(2), "paper", {})
    assert len(cells) == 20
    assert cells[7].label == "contamination=0.05;alpha=0.1"
    assert cells[7].split == SplitSpec(rule="paper", contamination=0.05)
    assert cells[7].parameters == {"targad": {"alpha": 0.1}}


@pytest.mark.parametrize(("types", "last"), [(1, 1), (2, 1), (3, 2), (4, 3), (9, 3)])
def test_the_range_of_novel_follows_the_dataset(with_nontargets, types, last):
    assert labels("novel_nontarget", with_nontargets(types)) == [
        f"novel={n}" for n in range(last + 1)
    ]


@pytest.mark.parametrize(("nontargets", "last"), [(2, 2), (6, 6), (9, 6)])
def test_the_range_of_m_leaves_a_nontarget(with_nontargets, nontargets, last):
    assert labels("target_classes", with_nontargets(nontargets))[-1] == f"m={last}"


def test_a_dataset_that_does_not_fit_is_refused(with_nontargets, make_dataset):
    images = replace(with_nontargets(0), features=np.zeros((250, 1, 2, 2), np.uint8))
    for protocol, dataset, reason in (
        ("novel_nontarget", with_nontargets(0), "more non-target types than the 0"),
        ("target_classes", with_nontargets(1), "more anomaly classes than the 2"),
        ("overall", make_dataset({"n": 200, "t": 2}), "more rows of t"),
        ("overall", images, "needs a table"),
    ):
        with pytest.raises(ProtocolError, match=reason):
            labels(protocol, dataset)


def test_an_override_replaces_or_adds_an_axis(with_nontargets):
    dataset = with_nontargets(2)
    assert labels("overall", dataset) == [""]
    assert labels("novel_nontarget", dataset, {"novel": [2.0, 2]}) == ["novel=2"]
    assert labels("eta", dataset, {"targad.eta": [1.0, 1, -0.0], "labeled": [5]}) == [
        "eta=1;labeled=5",
        "eta=0;labeled=5",
    ]
    assert labels("overall", dataset, {"pyod:KNN.method": ["mean"]}) == ["pyod:KNN.method=mean"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"labelled": [5]}, "did you mean 'labeled'"),
        ({"alpha": [0.1]}, "did you mean 'targad.alpha'"),
        ({"labeled": [0]}, "labeled must be"),
        ({"labeled": [2.5]}, "labeled must be"),
        ({"labeled": [True]}, "labeled must be"),
        ({"labeled": [float("inf")]}, "labeled must be"),
        ({"labeled": []}, "labeled has no values"),
        ({"contamination": [5]}, "contamination must be"),
        ({"contamination": ["5%"]}, "contamination must be"),
        ({"contamination": [float("nan")]}, "contamination must be"),
        ({"novel": [1, 3]}, "novel=3 .* at most 2"),
        ({"m": [4]}, "m=4 .* at most 3"),
        ({f"x.p{i}": range(100) for i in range(6)}, "20,000,000,000,000 settings"),
    ],
)
def test_a_bad_override_is_refused(with_nontargets, overrides, message):
    with pytest.raises(ProtocolError, match=message):
        labels("alpha", with_nontargets(2), overrides)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("method = ['a']", "unknown key 'method' (did you mean 'methods'?)"),
        ("methods = 'a'", "methods: should be a list"),
        ("methods = []", "methods: should have at least one entry"),
        ("seeds = 0", "seeds: should be greater than or equal to 1"),
        ("seeds = true", "seeds: should be a valid integer"),
        ("figure = 'pie'", "figure: should be 'lines'"),
        ("observe = ['loss']", "observe: should be 'convergence'"),
        ("metric = 'aupr'", "metric: unknown metric 'aupr' (did you mean 'auprc'?)"),
        ("metric = 'prevalence'", "metric: unknown metric 'prevalence'"),
        ("grid = [1]", "grid: should be a table"),
        ("[grid]\nnovell = [1]", "grid: unknown setting 'novell' (did you mean 'novel'?)"),
        ("[grid]\nlabeled = [20, -1]", "grid: labeled must be a whole number from 1, not -1"),
        ("seeds =", "not valid TOML"),
    ],
)
def test_a_bad_file_is_refused_by_its_key(tmp_path, text, message):
    (path := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(ProtocolError, match=f"mine.toml.*{re.escape(message)}"):
        load_protocol(path)


def test_an_unknown_protocol_or_file_is_refused(tmp_path):
    with pytest.raises(ProtocolError, match=r"did you mean 'overall'.*three_way"):
        load_protocol("overal")
    with pytest.raises(ProtocolError, match=r"cannot read .*absent\.toml"):
        load_protocol(tmp_path / "absent.toml")


def test_parameters_of_one_name_keep_their_methods_apart(tmp_path, with_nontargets):
    (path := tmp_path / "mine.toml").write_text('[grid]\na.epochs = 5\n"b.epochs" = [6]\na.m = 1')
    assert load_protocol(path).name == load_protocol(path).title == "mine"
    assert labels(path, with_nontargets(0)) == ["a.epochs=5;a.m=1;b.epochs=6"]


def test_the_example_fits_its_dataset():
    protocol = load_protocol(ROOT / "examples" / "protocol.toml")
    dataset = load(protocol.datasets[0])
    splits = [make_split(dataset, cell.split, 0) for cell in protocol.settings(dataset)]
    assert [split.summary["n_labeled"] for split in splits] == [15, 60, 300]


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, targbench.protocols; print({'scipy', 'sklearn', 'torch'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
