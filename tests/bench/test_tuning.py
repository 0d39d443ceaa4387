"""`--tune`: one budget for all, on validation rows alone."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from targbench import measure, worker

RUN = "run --protocol overall --plugin cheap.py --seeds 2 --methods centroid"


def chosen(table):
    tuned = table.query("method == 'centroid+tuned'")
    return [json.loads(parameters)["pull"] for parameters in tuned.parameters]


def test_tuned_entries_stand_beside_the_default_ones(bench, runs, fits, stored, own):
    outcome = bench(f"{RUN},dice {own} --tune 8")
    table = runs()
    default, tuned = (table[table.method == name] for name in ("centroid", "centroid+tuned"))
    assert outcome.code == 0
    assert "centroid+tuned" in outcome.out
    assert list(tuned.tuned_trials) == [8, 8]
    assert list(tuned.tuning_labels) == [len(stored(key)["rows_val"]) for key in tuned.key]
    assert default.tuned_trials.isna().all()
    assert (tuned.val_auprc.to_numpy() > default.val_auprc.to_numpy()).all()
    assert list(tuned.split_key) == list(default.split_key)
    assert sum(fit["method"] == "centroid" for fit in fits()) == 2 * (1 + 8 + 1)
    assert table.query("method == 'dice+tuned'").reason.str.contains("no parameter").all()


def test_the_best_trial_wins(bench, runs, own, stored):
    bench(f"{RUN} {own} --seeds 1 --tune 8")
    records = (stored(path.stem) for path in Path("results/records").rglob("*.npz"))
    heads = [json.loads(record["record.json"]) for record in records]
    trials = [head["columns"] for head in heads if head["inputs"]["trial"]]
    assert len(trials) == 8
    assert not any("auprc" in trial for trial in trials)
    assert runs().val_auprc.iloc[-1] == max(trial["val_auprc"] for trial in trials)


def test_a_search_is_cached_and_a_larger_budget_continues_it(bench, runs, fits, own):
    bench(f"{RUN} {own} --tune 6")
    fits()
    bench(f"{RUN} {own} --tune 6")
    assert fits() == []
    bench(f"{RUN} {own} --tune 9")
    assert len(fits()) == 2 * (3 + 1)
    bench(f"{RUN} {own} --tune 9 --out at-once")
    assert chosen(runs()) == chosen(runs("at-once"))


def test_what_the_setting_fixes_is_not_tuned(bench, runs, own):
    bench(f"{RUN} {own} --tune 3 --set centroid.pull=0.3")
    assert set(runs().query("method == 'centroid+tuned'").status) == {"skipped"}


def test_trials_that_fail_are_passed_over(bench, runs, own):
    source = Path("cheap.py").read_text()
    Path("cheap.py").write_text(source.replace("time.sleep(self.pause)", "assert self.pull < 0.6"))
    assert bench(f"{RUN} {own} --tune 8").code == 0
    assert all(0 < pull < 0.6 for pull in chosen(runs()))


def test_tuning_never_sees_test_labels(bench, runs, stored, own, monkeypatch):
    bench(f"{RUN} {own} --tune 8")
    encode = worker.encode

    def with_test_labels_shuffled(dataset, split):
        arrays = encode(dataset, split)
        order = np.random.default_rng(0).permutation(len(arrays.role_test))
        return replace(
            arrays, role_test=arrays.role_test[order], class_test=arrays.class_test[order]
        )

    monkeypatch.setattr(worker, "encode", with_test_labels_shuffled)
    bench(f"{RUN} {own} --tune 8 --out shuffled")
    honest, shuffled = runs(), runs("shuffled")
    assert chosen(shuffled) == chosen(honest)
    for key in honest.key:
        assert (stored(key)["scores_test"] == stored(key, "shuffled")["scores_test"]).all()
    assert (shuffled.auroc < honest.auroc - 0.2).all()


@pytest.mark.parametrize(("novel", "types"), [(0, 2), (1, 1)])
def test_tuning_never_sees_a_withheld_type(bench, own, monkeypatch, novel, types):
    evaluate, seen = measure.evaluate, []

    def watched(scores, roles, classes):
        seen.append(len(set(classes[roles == "nontarget"])))
        return evaluate(scores, roles, classes)

    monkeypatch.setattr(measure, "evaluate", watched)
    bench(f"{RUN} {own} --seeds 1 --tune 4 --set novel={novel}")
    # Four trials and the final run on validation, then its test; and the default run's two.
    assert seen == [types] * 5 + [2] + [types, 2]
