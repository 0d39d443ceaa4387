"""`bench report`, `list`, `split` and `check`."""

import json
from pathlib import Path

import numpy as np
import pytest

import targbench
from targbench import datasets, methods, protocols, reports

RUN = "run --protocol labeled_count --set labeled=5,20 --plugin cheap.py --seeds 2 --methods"


@pytest.fixture
def two_folders(bench, own):
    bench(f"{RUN} centroid {own} --out a")
    bench(f"{RUN} dice {own} --out b")


def test_report_merges_folders_in_every_format(bench, two_folders):
    results = targbench.load(["a", "b"])
    assert len(results.runs) == 8
    for format in reports.FORMATS:
        outcome = bench(f"report a b --format {format}")
        assert outcome.out.strip() == reports.render(results, format).strip()
        assert "centroid" in outcome.out
        assert "dice" in outcome.out


def test_report_takes_a_reference_and_a_metric(bench, refused, two_folders):
    assert "AUROC from dice" in bench("report a b --against dice --metric auroc").out
    assert "'dice'" in refused("report a b --against dise")
    assert "'auroc'" in refused("report a b --metric aurok")


def test_report_writes_files_and_figures(bench, two_folders):
    assert bench("report a b --output tables.json --figures figures").out == ""
    assert json.loads(Path("tables.json").read_text())["tables"]
    starts = {path.read_bytes()[:4] for path in Path("figures").iterdir()}
    assert starts == {b"%PDF", b"\x89PNG"}


def test_list_shows_all_there_is(bench):
    everything = bench("list").out
    for kind, names in (("datasets", datasets.CATALOG), ("protocols", protocols.names())):
        lines = bench(f"list {kind}").out.splitlines()
        assert all(name in lines and name in everything for name in names)
    assert all(name in everything for name in methods.names())
    assert methods.card_text(methods.get("targad")) in bench("list methods").out
    assert bench("list method").code == 2


def test_split_writes_what_methods_get(bench, runs, stored):
    assert bench("split --dataset payments --seed 1 --set labeled=20 --output s.npz").code == 0
    bench(f"{RUN} centroid")
    record = stored(runs().query("setting == 'labeled=20' and seed == 1").key.item())
    with np.load("s.npz", allow_pickle=False) as split:
        assert set(split["role_val"]) == set(split["role_test"]) == set(record["roles"])
        assert list(split["class_test"]) == list(record["classes"][record["class_test"]])
        assert len(split["X_val"]) == len(split["class_val"])
        center = split["X_train"][split["y_train"] > 0].mean(axis=0)
        scores = -np.linalg.norm(split["X_test"] - center, axis=1)
    np.testing.assert_array_equal(scores, record["scores_test"])


def test_split_refuses(refused, own):
    assert "overwrite" in refused(f"split {own} --output own.csv")
    assert "one value" in refused(f"split {own} --output s.npz --set labeled=5,6")
    assert "5000" in refused(f"split {own} --output s.npz --set labeled=5000").replace(",", "")


def test_check_names_what_a_method_gets_wrong(bench, refused):
    Path("cheap.py").write_text(Path("cheap.py").read_text().replace("far - near", "far + near"))
    outcome = bench("check cheap.py")
    assert outcome.code == 1
    assert "FAIL" in outcome.out.partition("dice")[0]
    Path("broken.py").write_text("import numpy\n1 / 0\n")
    assert "line 2" in refused("check broken.py")
