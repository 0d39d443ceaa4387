"""The results folder: what it accumulates, and what it survives."""

import errno
import json
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import targbench
from targbench.record import Record
from targbench.store import Store

RUN = "run --protocol overall --plugin cheap.py --seeds 2 --methods"


def edit_plugin():
    Path("cheap.py").write_text(Path("cheap.py").read_text() + "# edited\n")


def test_a_folder_accumulates_while_a_command_prints_its_own(bench, runs):
    bench(f"{RUN} centroid")
    second = bench(f"{RUN} dice")
    assert "centroid" not in second.out
    assert list(runs().method) == ["centroid", "centroid", "dice", "dice"]
    bench(f"{RUN} dice --split paper")
    assert list(runs().split) == ["leakfree"] * 4 + ["paper"] * 2


def test_settings_keep_the_order_of_the_protocol(bench, runs):
    line = f"{RUN} dice".replace("overall", "novel_nontarget")
    bench(f"{line} --set novel=2")
    bench(line)
    assert list(runs().setting.unique()) == [f"novel={n}" for n in range(4)]


def test_a_report_never_mixes_versions_of_a_method(bench, runs, fits):
    original = Path("cheap.py").read_text()
    bench(f"{RUN} centroid --seeds 3")
    bench(f"{RUN} centroid".replace("overall", "labeled_count"))
    edit_plugin()
    outcome = bench(f"{RUN} centroid")
    assert (list(runs().seed), runs().method_version.nunique()) == ([0, 1], 1)
    assert "leave out 7 earlier runs" in outcome.err

    Path("cheap.py").write_text(original)
    fits()
    bench(f"{RUN} centroid")
    assert (len(runs()), fits()) == (9, [])


def test_a_report_never_mixes_versions_of_a_file(bench, runs, table, own):
    bench(f"{RUN} centroid,dice {own}")
    table[:-1].to_csv("own.csv", index=False)
    bench(f"{RUN} dice {own}")
    assert list(runs().method) == ["dice", "dice"]
    excluded = targbench.load().runs.query("status == 'excluded'")
    assert list(excluded.method) == ["centroid", "centroid"]
    assert excluded.auprc.isna().all()
    assert "repeat its command" in bench("report").out
    assert "repeat its command" in Path("results/report.html").read_text()


def test_a_report_needs_no_data_and_no_plug_in(bench, own):
    printed = bench(f"{RUN} centroid,dice {own}").out
    Path("own.csv").unlink()
    Path("cheap.py").unlink()
    assert bench("report").out == printed


@pytest.mark.parametrize("damage", ["emptied", "cut short", "a bit in the scores", "swapped"])
def test_a_damaged_record_is_reported_and_recomputed(bench, runs, fits, damage):
    bench(f"{RUN} centroid")
    before, _ = runs(), fits()
    record, other = Path("results/records").rglob("*.npz")
    content = bytearray(record.read_bytes())
    content[len(content) // 2] ^= 1
    damaged = {"emptied": b"", "cut short": content[:999], "swapped": other.read_bytes()}
    record.write_bytes(damaged.get(damage, content))
    outcome = bench(f"{RUN} centroid")
    assert (outcome.code, len(fits())) == (0, 1)
    assert outcome.err.count(f"{record} is damaged") == 1
    assert runs().auprc.equals(before.auprc)


def test_a_damaged_experiment_is_reported_and_restored(bench, runs):
    bench(f"{RUN} centroid")
    [manifest] = Path("results/experiments").iterdir()
    bench(f"{RUN} dice")
    manifest.write_text('{"protocol": ')
    outcome = bench("report")
    assert outcome.code == 0
    assert f"{manifest} is damaged" in outcome.err
    bench(f"{RUN} centroid")
    assert set(runs().method) == {"centroid", "dice"}


def test_a_full_disk_loses_nothing(bench, runs, fits, monkeypatch):
    room = iter(range(4))  # The marker, the experiment and two records.

    def flush(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", flush)
        outcome = bench(f"{RUN} centroid,dice")
    assert outcome.code == 2
    assert "No space left" in outcome.err
    assert not Path("results/.partial").exists()
    fits()
    assert bench(f"{RUN} centroid,dice").code == 0
    assert (len(fits()), len(runs())) == (2, 4)


def test_a_failure_never_replaces_a_result():
    store = Store(Path("results"))
    store.save(Record("ab", "ok"))
    store.save(Record("ab", "failed", traceback="late"))
    assert store.record("ab").status == "ok"


def test_no_pickle_is_ever_written():
    with pytest.raises(ValueError, match="pickle"):
        Record("ab", "ok", arrays={"scores": np.array([object()])}).to_bytes()


def test_a_newer_or_foreign_folder_is_refused(bench, refused):
    Path("results").mkdir()
    Path("results/runs.csv").write_text("someone else's")
    assert "not a results folder" in refused(f"{RUN} dice")
    assert "not a results folder" in refused("report")
    Path("results/targbench.json").write_text(json.dumps({"format": 99}))
    assert "Upgrade" in refused(f"{RUN} dice")
    assert "Upgrade" in refused("report")
    shutil.rmtree("results")
    assert "no results" in refused("report")


def test_format_1_still_opens():
    """The folder is spelt out here, so that a change to the writer cannot change it too."""
    key = "0123456789abcdef0123456789abcdef"
    entry = {"dataset": "d", "setting": "novel=1", "method": "m", "seed": 0, "split": "leakfree"}
    entry |= dict.fromkeys(["caveat", "method_note", "data_key", "split_key", "spec_key"], "")
    entry |= dict.fromkeys(["method_version", "pipeline_version", "variant_key"], "")
    experiment = {
        "format": 1,
        "protocol": "p",
        "presentation": {"title": "T", "description": "", "figure": "none", "metric": "auprc"},
        "command": "bench run --protocol p.toml",
        "created": 1,
        "entries": [entry | {"key": key, "added later": 1}],
    }
    head = {"format": 1, "key": key, "status": "ok", "reason": "", "traceback": "", "inputs": {}}
    head |= {"columns": {"auprc": 0.25}, "details": {"class_recall": {"c": 1}}, "added later": 1}
    for folder in ("old/experiments", "old/records/01"):
        Path(folder).mkdir(parents=True)
    Path("old/targbench.json").write_text('{"format": 1}')
    Path("old/experiments/e.json").write_text(json.dumps(experiment))
    with zipfile.ZipFile(f"old/records/01/{key}.npz", "w") as record:
        record.writestr("record.json", json.dumps(head))
    results = targbench.load("old")
    [run] = results.runs.itertuples()
    assert (run.protocol, run.setting, run.method, run.auprc) == ("p", "novel=1", "m", 0.25)
    assert results.details[key] == {"class_recall": {"c": 1}}
