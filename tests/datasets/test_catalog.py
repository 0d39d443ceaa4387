import gzip
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from targbench.datasets import CATALOG, DataError, describe, load, unsw
from targbench.datasets.assembly import assemble

COUNTS = {
    "unsw-nb15-small": (42, [37000, 18871, 583, 4089, 11132, 6062, 677, 3496]),
    "nsl-kdd": (41, [67343, 995, 45927, 11656]),
    "kddcup99": (41, [87832, 999, 54572, 2131]),
    "shuttle": (9, [45586, 50, 171, 8903, 3267]),
    "ann-thyroid": (21, [6666, 166, 368]),
    "cardiotocography": (21, [1655, 176, 295]),
    "thyroid": (6, [3679, 93]),
    "arrhythmia": (274, [386, 66]),
}


@pytest.mark.parametrize("name", COUNTS)
def test_real_files_give_the_published_counts(real_data, name):
    dataset = load(name)
    counts = dataset.classes.value_counts()
    in_order = [counts[c] for c in dataset.normal + dataset.targets + dataset.nontargets]
    assert (dataset.features.shape[1], in_order) == COUNTS[name]
    assert dataset.caveat == ""
    assert not dataset.features.isna().any().any()
    assert (np.diff(dataset.source_rows) > 0).all()
    withheld = np.isin(dataset.types, dataset.withholding)
    assert (withheld == np.isin(dataset.classes, dataset.nontargets)).all()


def test_payments_is_the_same_each_time_and_says_that_it_is_synthetic():
    dataset = load("payments")
    assert (len(dataset.classes), len(dataset.targets), len(dataset.nontargets)) == (12_000, 3, 4)
    assert dataset.fingerprint == load("payments").fingerprint
    assert "Synthetic" in describe(dataset)


def test_an_unknown_name_lists_the_valid_ones_and_the_nearest():
    with pytest.raises(DataError, match="Did you mean 'nsl-kdd'") as error:
        load("nslkdd")
    assert all(name in str(error.value) for name in CATALOG)


def test_importing_the_package_leaves_heavy_libraries_alone():
    heavy = {"torch", "scipy", "sklearn", "pooch", "requests"}
    code = f"import sys, targbench.datasets; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_fingerprint_follows_content_and_roles_but_not_the_name():
    def fingerprint(name="a", values=(1.0, 2.0, 3.0), classes="nxy", targets="x", nontargets="y"):
        features = pd.DataFrame({"f": values})
        roles = {"normal": "n", "targets": targets, "nontargets": nontargets}
        return assemble(name, features, list(classes), **roles).fingerprint

    assert fingerprint() == fingerprint(name="b")
    others = [{"values": (1.0, 2.0, 4.0)}, {"classes": "nyx"}, {"targets": "y", "nontargets": "x"}]
    assert len({fingerprint(), *(fingerprint(**change) for change in others)}) == 4


def unsw_file(rows, proto):
    kinds = ["Normal", "Generic", "Worms", "Exploits"]
    lines = [f"{i + 1},0.{i},{proto},-,INT,{kinds[i % 4]},{int(i % 4 > 0)}" for i in range(rows)]
    return "\n".join(["\ufeffid,dur,proto,service,state,attack_cat,label", *lines, ""]).encode()


@pytest.fixture
def unsw_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(unsw, "TRAINING", replace(unsw.TRAINING, lines=9))
    monkeypatch.setattr(unsw, "TESTING", replace(unsw.TESTING, lines=5))
    monkeypatch.setenv("BENCH_DATA", str(tmp_path))
    (tmp_path / "unsw-nb15").mkdir()
    return tmp_path / "unsw-nb15"


@pytest.mark.parametrize("names", [("training", "testing"), ("testing", "training")])
def test_unsw_files_are_known_by_content_and_pooled(unsw_folder, names):
    (unsw_folder / f"UNSW_NB15_{names[0]}-set.csv").write_bytes(unsw_file(8, "tcp"))
    (unsw_folder / f"UNSW_NB15_{names[1]}-set.csv.gz").write_bytes(
        gzip.compress(unsw_file(4, "udp"))
    )
    pooled = load("unsw-nb15")
    assert list(pooled.features) == ["dur", "proto", "service", "state"]
    assert list(pooled.features["proto"]) == ["tcp"] * 6 + ["udp"] * 3
    assert list(pooled.source_rows) == [0, 1, 3, 4, 5, 7, 8, 9, 11]
    assert "differs from the published file" in pooled.caveat
    assert list(load("unsw-nb15-small").features["proto"]) == ["udp"] * 3


def test_the_training_file_never_stands_in_for_the_testing_file(unsw_folder, monkeypatch):
    (unsw_folder / "UNSW_NB15_testing-set.csv").write_bytes(unsw_file(8, "tcp"))
    monkeypatch.setattr(unsw, "TESTING", replace(unsw.TESTING, downloads=()))
    with pytest.raises(DataError, match=r"Could not download UNSW_NB15_testing-set\.csv"):
        load("unsw-nb15-small")


@pytest.mark.parametrize("content", [b"", b"<html>\n<p>Not found, sorry</p>\n</html>\n"])
@pytest.mark.parametrize(
    ("name", "paths"),
    [
        ("nsl-kdd", ["nsl-kdd/KDDTrain+.txt"]),
        ("kddcup99", ["kddcup99/kddcup.data_10_percent"]),
        ("unsw-nb15-small", ["unsw-nb15/UNSW_NB15_testing-set.csv"]),
        ("shuttle", ["shuttle/shuttle.trn", "shuttle/shuttle.tst"]),
        ("cardiotocography", ["cardiotocography/CTG.xls"]),
        ("thyroid", ["odds/thyroid.mat"]),
    ],
)
def test_something_else_under_a_datasets_name_is_refused(
    tmp_path, monkeypatch, name, paths, content
):
    monkeypatch.setenv("BENCH_DATA", str(tmp_path))
    for path in paths:
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_bytes(content)
    with pytest.raises(DataError, match="Replace"):
        load(name)
