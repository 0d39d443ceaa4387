from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from targbench.methods import icl, ocsvm


@pytest.fixture
def shapes():
    rng = np.random.default_rng(0)
    for name, part, number in np.ndindex(2, 2, 8):
        pixels = rng.integers(60, size=(28, 28), dtype=np.uint8)
        (pixels.T if name else pixels)[10:18] += 180
        folder = Path("shapes", ("train", "test")[part], ("flat", "<tall>")[name])
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / f"{number}.jpg")


def test_a_folder_of_images_reaches_the_page_with_its_caveat_and_embedding(bench, runs, shapes):
    outcome = bench(
        "run --protocol one_class_images --dataset shapes --methods ocsvm,plad,devnet --seeds 1",
        *("--set", "plad.epochs=2", "--set", "normal_class=<tall>"),
    )
    assert outcome.code == 0, outcome.err
    table = runs().set_index("method")
    assert table["status"].tolist() == ["ok", "ok", "skipped"]
    assert (table.loc["ocsvm", "auroc"], table.loc["ocsvm", "paired"]) == (1, False)
    assert "lossy" in outcome.out
    page = Path("results/report.html").read_text()
    assert "Embedding by t-SNE: plad" in page
    assert all(f">{label}<" in page for label in ("perturbed", "normal test", "anomalous test"))
    assert "<tall>" not in page


def test_split_writes_one_class_of_images(bench, refused, shapes):
    assert "normal_class=0" in refused("split --dataset shapes --output a.npz")
    assert bench("split --dataset shapes --set normal_class=flat --output a.npz").code == 0
    with np.load("a.npz") as arrays:
        assert arrays["X_train"].shape == (8, 1, 28, 28)
        assert set(arrays["class_test"][arrays["role_test"] == "normal"]) == {"flat"}


def test_each_method_gets_a_table_scaled_as_it_was_published(bench, monkeypatch):
    largest = {}
    for estimator in (icl.ICL, ocsvm.OneClassSVM):

        def fit(self, X, y, fit=estimator.fit):
            largest[type(self).__name__] = X.max()
            return fit(self, X, y)

        monkeypatch.setattr(estimator, "fit", fit)
    table = pd.DataFrame(np.random.default_rng(0).normal(50, size=(80, 3)), columns=list("abc"))
    table["kind"] = ["ok", "ok", "ok", "bad"] * 20
    table.to_csv("own.csv", index=False)
    outcome = bench(
        "run --protocol one_class --dataset own.csv --label kind --normal ok --target bad",
        *("--methods", "ocsvm,icl", "--seeds", 1, "--set", "icl.epochs=1"),
    )
    assert outcome.code == 0, outcome.err
    assert "top-k F1" in outcome.out
    assert largest == {"OneClassSVM": 1, "ICL": pytest.approx(52, abs=2)}
