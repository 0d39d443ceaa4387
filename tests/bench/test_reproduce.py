"""`bench reproduce`, from the outside and with tiny budgets."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from targbench import methods
from targbench.reports.papers import PAPERS
from targbench.selection import Selection

TINY = "--dataset payments --set targad.epochs=1 --set targad.min_updates=0"


def selected(paper, **options):
    blank = dict.fromkeys(("parts", "datasets", "methods", "seeds", "assignments"), ())
    experiments = Selection(PAPERS[paper], device="auto", **blank | options).experiments()
    return {experiment.protocol: experiment for experiment in experiments}


def test_by_default_it_is_the_whole_paper():
    targad, plad = selected("targad"), selected("plad")
    assert {one.split for one in [*targad.values(), *plad.values()]} == {"paper"}
    overall = targad.pop("overall")
    assert (overall.datasets, len(overall.methods)) == (("unsw-nb15", "kddcup99", "nsl-kdd"), 12)
    assert [one.datasets for one in targad.values()] == [("unsw-nb15",)] * 11
    assert sum(len(one.methods) == 7 for one in targad.values()) == 4
    assert [one.datasets for one in plad.values()] == [
        ("thyroid", "arrhythmia"),
        *[("fashion-mnist",)] * 2,
    ]


def test_options_reach_only_the_parts_that_they_concern():
    sets = ["targad.eta=0,1", "devnet.epochs=2", "labeled=20"]
    chosen = selected("targad", assignments=sets, seeds=["2", "eta=3"], methods=["overall=repen"])
    assert (chosen["eta"].overrides, chosen["eta"].seeds) == ({"targad.eta": [0, 1]}, 3)
    assert chosen["labeled_count"].overrides == {"devnet.epochs": [2], "labeled": [20]}
    overall = chosen["overall"]
    assert (overall.methods, overall.overrides, overall.seeds) == (("repen",), {}, 2)
    plad = selected("plad", assignments=["scaling=zscore", "normal_class=0,8"])
    assert [list(one.overrides) for one in plad.values()] == [["scaling"], ["normal_class"], []]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--parts ablaton", "Did you mean 'ablation'"),
        ("--methods lightgbm", "Choose from: iforest"),
        ("--methods eta=devnet", "Unknown method of eta 'devnet'"),
        ("--parts eta --methods devnet", "eta would not run"),
        ("--parts eta --seeds alpha=2", "alpha would not run"),
        ("--seeds many", "give a whole number"),
        ("--seeds 0", "give 1 or more"),
        ("--dataset nls-kdd", "Did you mean 'nsl-kdd'"),
        ("--dataset fashion-mnist", "--dataset fashion-mnist is used by none"),
        ("--parts eta --set devnet.epochs=1", "--set devnet.epochs is used by none"),
        ("--set targad.k=2,3", "takes one value"),
        ("--parts eta --set targad.epoch=1", "Did you mean 'epochs'"),
        ("--export mine", "would overwrite mine/targad.md"),
        ("--export mine/targad.md/more", "mine/targad.md is a file"),
    ],
)
def test_refusals(refused, options, message):
    Path("mine").mkdir()
    Path("mine/targad.md").write_text("# My notes")
    assert message in refused(f"reproduce targad --dataset payments {options}")
    assert Path("mine/targad.md").read_text() == "# My notes"


def test_a_dry_run_writes_nothing(bench):
    outcome = bench(f"reproduce targad {TINY} --parts ablation,eta --dry-run --export docs")
    assert outcome.code == 0
    assert "45 runs: 0 cached, 45 to compute" in outcome.out  # The two share their default cell.
    assert not [*Path().glob("results"), *Path().glob("docs")]


def test_targad_from_the_runs_to_the_export(bench, tmp_path):
    command = f"reproduce targad {TINY} --seeds 2 --export docs/results"
    outcome = bench(f"{command} --parts ablation,three_way")
    assert outcome.code == 0, outcome.err
    assert "These runs set targad.epochs=1, targad.min_updates=0." in outcome.out
    export = Path("docs/results")
    runs, tables = (pd.read_csv(export / f"targad/{name}.csv") for name in ("runs", "tables"))
    assert (len(runs), set(runs["split"])) == (10, {"paper"})
    auprc = runs.groupby("setting")["auprc"].mean().rename(lambda s: s.partition(";targad")[0])
    gain = auprc["lambda1=0.1;lambda2=1"] - auprc["lambda1=0;lambda2=1"]
    tests = tables.dropna(subset="comparison").set_index("comparison")
    assert tests.loc["outlier exposure", "mean"] == pytest.approx(gain)
    assert tests.loc["MSP", "n"] == 2
    [image] = re.findall(r'<img src="(.*?)"', (export / "targad.md").read_text())
    assert (export / image).exists()
    for path in filter(Path.is_file, export.rglob("*")):
        assert path.suffix in (".md", ".html", ".csv", ".png", ".pdf")
        assert path.read_bytes() == ("results" / path.relative_to(export)).read_bytes()
        assert str(tmp_path).encode() not in path.read_bytes()

    again = bench(f"{command} --parts three_way")
    assert "2 cached, 0 to compute" in again.err
    assert not (export / image).exists()


def test_failed_runs_give_a_page_and_exit_1(bench, monkeypatch):
    monkeypatch.setattr(methods.get("targad").estimator, "_train", lambda *_: 1 / 0)
    outcome = bench(f"reproduce targad {TINY} --seeds 2 --parts eta,three_way")
    assert outcome.code == 1
    assert "0 hold in these runs, 0 do not, and 6 are inconclusive" in outcome.out
    assert "division by zero" in Path("results/targad.html").read_text()


def test_plad_on_a_table_and_a_folder_of_images(bench, tmp_path):
    rng = np.random.default_rng(0)
    for name, brightest in (("dark", 100), ("light", 255)):
        (folder := tmp_path / "pictures" / name).mkdir(parents=True)
        for i in range(20):
            Image.fromarray(rng.integers(0, brightest, (28, 28), np.uint8)).save(
                folder / f"{i}.jpg"
            )
    options = "--methods plad,variance --seeds 1 --set plad.epochs=1 --set normal_class=dark"
    outcome = bench(f"reproduce plad {options} --dataset payments --dataset", folder.parent)
    assert outcome.code == 0, outcome.err
    page = Path("results/plad.md").read_text()
    assert "pictures-lossy, taken to be a lossy copy, stands in for the paper's cifar10" in page
    assert "Embedding by t-SNE: plad" in page
    assert "a control that only scores low contrast gets" in page
    assert str(tmp_path) not in page
    tables = pd.read_csv("results/plad/tables.csv").dropna(subset=["mean", "metric"])
    assert set(tables["metric"]) == {"precision_at_k", "oracle/best/lenient_f1", "auroc"}
    multiclass = tables[tables["protocol"] == "multiclass_normal"]
    assert multiclass["published"].dropna().tolist() == [0.727]
