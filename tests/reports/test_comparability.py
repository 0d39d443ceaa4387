import json

import pytest

from targbench.reports import FORMATS, Results, render, tables

TWO = {"targad": 0.7, "mine": 0.8}
TITLE = "Mean ± std: study on payments"


def auprc(results, title=TITLE):
    return {row[0].text: row[1] for row in tables(results)[title].rows}


def said(results):
    return " ".join(render(results).split())


def rows_of(results, query):
    return Results(results.runs.query(query), results.details, results.presentations)


def test_seeds_from_two_machines_are_pooled_and_repeats_count_once(make):
    whole = make(TWO)
    other = make(TWO, hardware="other", parameters=json.dumps({"depth": 3, "precision": "bf16"}))
    merged = Results.merge([rows_of(whole, "seed < 3"), rows_of(other, "seed > 1")])
    assert render(merged, "csv") == render(whole, "csv")
    assert len(tables(merged)["Machines"].rows) == 2


def test_a_finished_run_is_preferred_to_its_failed_repeat(make):
    merged = Results.merge([make(TWO), make(TWO, status="failed", reason="out of memory")])
    assert render(merged) == render(make(TWO))


def test_versions_of_a_method_are_never_averaged(make):
    old, new = make(TWO), make({"mine": 0.3}, method_version="2222222bb")
    found = auprc(Results.merge([old, new]))
    assert list(found) == ["targad", "mine@1111111", "mine@2222222"]
    assert found["mine@2222222"].value == pytest.approx(new.runs.auprc.mean())


@pytest.mark.parametrize("change", [{"data_key": "edited"}, {"split": "paper"}], ids=str)
def test_other_data_and_other_split_rules_are_never_compared(make, change):
    merged = Results.merge([make({"targad": 0.7}), make({"mine": 0.8}, **change)])
    records = [
        r for table in json.loads(render(merged, "json"))["tables"] for r in table["records"]
    ]
    assert {record["method"] for record in records} == set(TWO)
    assert not any(record.get("difference") for record in records)
    assert "ahead of" not in said(merged)


def test_runs_on_another_split_are_set_aside_with_the_reason(make):
    merged = Results.merge([make(TWO), make({"odd": 0.95}, split_key="another")])
    assert auprc(merged)["odd"].text == "excluded"
    assert auprc(merged)["mine"].best
    assert "5 excluded made on a different split" in said(merged)


def test_runs_with_other_parameters_are_not_averaged(make):
    results = make(TWO)
    results.runs.loc[9, "parameters"] = json.dumps({"depth": 9})
    assert auprc(results)["mine"].text.endswith("(4/5)")
    assert "1 excluded made with different parameters" in said(results)


def test_failing_on_the_hard_seed_does_not_win(make):
    results = make(TWO)
    results.runs["auprc"] = [0.9, 0.9, 0.9, 0.9, 0.1, 0.8, 0.81, 0.8, 0.8, None]
    results.runs.loc[9, ["status", "reason"]] = ["timeout", "ran past 60 s"]
    found = auprc(results)
    assert found["mine"].value > found["targad"].value
    assert (found["targad"].best, found["mine"].best) == (True, False)
    assert "Not ranked, for missing runs: mine" in said(results)
    assert "1 timeout ran past 60 s" in said(results)


def test_a_rivals_missing_run_does_not_make_a_winner(make):
    results = rows_of(make(TWO), "method == 'targad' or seed < 4")
    assert not any(cell.best for cell in auprc(results).values())
    assert "One of those is ahead of targad" in said(results)


def test_a_method_missing_from_a_dataset_has_no_mean_rank(make):
    results = make(TWO | {"picky": 0.9}, datasets=["a", "b"])
    results = rows_of(results, "method != 'picky' or dataset == 'a'")
    ranks = tables(results)["Mean rank by AUPRC: study across 2 datasets"]
    assert ranks.frame().method.tolist() == ["mine", "targad"]
    assert "Not ranked, for missing runs: picky." in ranks.notes


def test_tuned_entries_stand_apart_with_their_labels(make):
    tuned = make({"targad+tuned": 0.9, "mine+tuned": 0.85}, tuned_trials=20, tuning_labels=1670)
    tuned.runs["parameters"] = [json.dumps({"depth": depth}) for depth in range(10)]
    merged = Results.merge([make(TWO), tuned])
    assert list(auprc(merged)) == ["targad", "mine"]
    assert auprc(merged, f"{TITLE} (tuned)")["targad+tuned"].best
    assert "worse than targad+tuned" in said(merged)
    assert "Tuning used 20 trials and 1,670 validation labels a run." in said(merged)


@pytest.mark.parametrize("format", FORMATS)
def test_a_reconstruction_is_called_one_wherever_it_is_named(make, format):
    results = make({"targad": 0.7, "pumad": 0.8}, ["novel=0", "novel=1"], figure="lines")
    results.runs.loc[results.runs.method == "pumad", "method_note"] = "reconstruction"
    text = " ".join(render(results, format, against="pumad").split())
    assert text.count("pumad") == text.count("pumad (reconstruction)") > 0
