"""`bench run`: its output, its cache, and what it refuses."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from targbench import runner

RUN = "run --protocol overall --plugin cheap.py --methods centroid,dice --seeds 2"


def test_tables_go_to_standard_output_and_runs_to_the_folder(bench, runs):
    outcome = bench("run --protocol novel_nontarget --plugin cheap.py --methods dice,centroid")
    table = runs()
    assert outcome.code == 0
    assert list(table.columns[:9]) == [
        *("protocol", "dataset", "setting", "method", "seed", "status", "auprc", "auroc"),
        "fit_seconds",
    ]
    assert list(zip(table.setting, table.method, table.seed, strict=True)) == [
        (f"novel={n}", method, seed)
        for n in range(4)
        for method in ("dice", "centroid")
        for seed in range(5)
    ]
    assert set(table.status) == {"ok"}
    assert (table.groupby(["setting", "seed"]).split_key.nunique() == 1).all()
    cell = table.query("setting == 'novel=2' and method == 'centroid'").auprc
    assert f"{cell.mean():.3f} ± {cell.std():.3f}" in outcome.out
    assert "Synthetic" in outcome.out
    assert "unsw-nb15" in outcome.out
    assert "40 runs" in outcome.err
    assert "centroid" in Path("results/report.html").read_text()


def test_a_record_holds_what_a_new_metric_needs(bench, runs, stored, table, own):
    bench(f"{RUN} {own}")
    run = runs().iloc[0]
    record = stored(run.key)
    for part, auprc in (("test", run.auprc), ("val", run.val_auprc)):
        kinds = table.kind.to_numpy()[record[f"rows_{part}"]]
        assert list(record["classes"][record[f"class_{part}"]]) == list(kinds)
        target = record["roles"][record[f"role_{part}"]] == "target"
        assert (target == np.isin(kinds, ["fraud", "theft"])).all()
        assert average_precision_score(target, record[f"scores_{part}"]) == pytest.approx(auprc)


def test_only_what_is_missing_is_computed(bench, fits):
    first = bench(RUN)
    assert len(fits()) == 4
    assert bench(RUN).out == first.out
    assert fits() == []
    bench(f"{RUN} --seeds 3")
    assert len(fits()) == 2


def test_a_cached_command_starts_no_worker_and_keeps_its_page(bench, monkeypatch):
    bench(RUN)
    page = Path("results/report.html").stat().st_ino
    monkeypatch.setattr(runner, "execute", None)
    monkeypatch.setattr("targbench.actors.private_ray", None)
    monkeypatch.setattr("targbench.actors.joined_ray", None)
    assert bench(f"{RUN} --jobs 4").code == 0
    assert bench(f"{RUN} --address 127.0.0.1:1").code == 0
    assert Path("results/report.html").stat().st_ino == page


def test_a_run_that_two_protocols_share_is_computed_once(bench, fits, runs):
    bench(RUN)
    fits()
    bench(RUN.replace("overall", "novel_nontarget"), "--set", "novel=0")
    assert fits() == []
    assert (len(runs()), runs().key.nunique()) == (8, 4)


@pytest.mark.parametrize(
    ("change", "refits"),
    [("plug-in", 4), ("cell", 4), ("--set centroid.pull=0.5", 2), ("--split paper", 4), ("", 0)],
)
def test_nothing_edited_is_answered_from_the_cache(bench, fits, table, own, change, refits):
    bench(f"{RUN} {own}")
    fits()
    if change == "plug-in":
        Path("cheap.py").write_text(Path("cheap.py").read_text().replace("- near", "- 2 * near"))
    if change == "cell":
        table.loc[0, "amount"] += 1
    table.to_csv("own.csv", index=False)
    assert bench(f"{RUN} {own} {change if change.startswith('--') else ''}").code == 0
    assert len(fits()) == refits


def test_set_takes_lists_and_replaces_an_axis(bench, runs):
    line = RUN.replace("overall", "labeled_count")
    bench(f"{line} --set labeled=5,10 --set labeled=15 --set centroid.pull=0.5")
    assert list(runs().setting.unique()) == [f"labeled={n};centroid.pull=0.5" for n in (5, 10, 15)]
    assert list(runs().n_labeled.unique()) == [15, 30, 45]


def test_a_plug_in_joins_the_methods_of_the_protocol(bench):
    Path("mine.toml").write_text('methods = ["iforest"]\nseeds = 1')
    listed = bench("run --protocol mine.toml --plugin cheap.py --dry-run").out
    assert all(name in listed for name in ("iforest", "centroid", "dice", "staged"))


def test_what_cannot_run_is_skipped_with_its_reason(bench, runs, fits, own):
    assert bench(f"{RUN} {own} --set labeled=5000").code == 0
    assert bench(RUN.replace("overall", "convergence")).code == 0
    table = runs()
    assert set(table.status) == {"skipped"}
    assert table.query("protocol == 'overall'").reason.str.contains("5,?000").all()
    assert table.query("protocol == 'convergence'").reason.str.contains("on_epoch").all()
    assert fits() == []


def test_dry_run_shows_runs_and_sizes_and_writes_nothing(bench, fits, runs):
    assert "0 cached, 4 to compute" in bench(f"{RUN} --dry-run").out
    assert not Path("results").exists()
    assert fits() == []
    bench(RUN)
    shown = bench(f"{RUN} --seeds 3 --dry-run").out
    assert "4 cached, 2 to compute" in shown
    assert f"{runs().n_test[0]:,} test" in shown


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--protocol overal", ["overall", "novel_nontarget"]),
        ("--methods centroi", ["'centroid'", "targad"]),
        ("--dataset nsl-kd", ["'nsl-kdd'", "payments"]),
        ("--dataset absent.csv", ["absent.csv", "does not exist"]),
        ("--dataset cheap.py", ["--label", "--normal", "--target"]),
        ("--dataset . --label kind", ["is a folder", "--label"]),
        ("--label kind", ["--dataset FILE"]),
        ("--plugin absent.py", ["absent.py"]),
        ("--set centroid.pul=1", ["'pull'"]),
        ("--set centroid.pull=high", ["centroid.pull", "number"]),
        ("--set centroi.pull=1", ["'centroid'"]),
        ("--set staged.late=1", ["not among the methods"]),
        ("--set labelled=20", ["'labeled'"]),
        ("--set labeled", ["NAME=VALUE"]),
        ("--set contamination=2", ["below 1"]),
        ("--set novel=9", ["non-target types"]),
        ("--split random", ["leakfree", "paper"]),
        ("--device tpu", ["cpu", "cuda"]),
        ("--seeds 0", ["--seeds"]),
        ("--jobs 0", ["--jobs"]),
        ("--tune -1", ["--tune"]),
        ("--timeout 0", ["--timeout"]),
        ("--timeout nan", ["--timeout"]),
        ("--seeds 1000000000", ["2,000,000,000", "200,000"]),
        ("--seeds 100000000000000000000000", ["200,000"]),
        ("--tune 1000000", ["200,000"]),
        ("--address local", ["HOST:PORT"]),
        ("--out cheap.py", ["is a file"]),
        ("--out cheap.py/results", ["Cannot write"]),
    ],
)
def test_bad_usage_is_refused(refused, options, words):
    message = refused(f"{RUN} {options}")
    assert all(word in message for word in words), message
    assert not Path("results").exists()


def test_cuda_without_a_gpu_is_refused(refused, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert "--device cpu" in refused(f"{RUN} --device cuda")


def test_help_and_report_import_nothing_heavy(bench):
    bench(RUN)
    program = """
import sys
from targbench.cli import main
for words, heavy in ((["run", "--help"], {"numpy", "ray"}), (["report"], {"torch", "ray"})):
    try:
        main(words)
    except SystemExit as ending:
        assert not ending.code and not heavy & set(sys.modules), words
"""
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)


def test_a_missing_dataset_is_refused(refused, monkeypatch):
    def offline(url, *args, **kwargs):
        raise ConnectionError("no network")

    monkeypatch.setattr("pooch.retrieve", offline)
    message = refused("run --protocol overall --dataset nsl-kdd --methods logistic")
    assert "KDDTrain+" in message
    assert "BENCH_DATA" in message
