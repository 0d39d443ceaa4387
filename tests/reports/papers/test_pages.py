"""What a reproduction's page says, on made-up runs."""

import io
import re
from dataclasses import replace

import pandas as pd
import pytest
from scipy import stats

from targbench.reports.papers import PAPERS
from targbench.reports.papers.plad_findings import class_tests
from targbench.reports.papers.published import published_figures


def flat(text):
    return " ".join(text.split())


def records(reproduction):
    evidence = reproduction.evidence
    parts = [part for part in reproduction.paper.parts if part.protocol in evidence.parts]
    blocks = [block for part in parts for block in part.tables(evidence, part)]
    return [record for block in blocks for record in getattr(block, "records", ())]


@pytest.mark.parametrize("paper", PAPERS)
def test_every_published_figure_stands_beside_its_own_runs(paper, as_published, reproduced):
    results = as_published(paper, lambda place: -0.1, seeds=2, noise=0)
    shown = [r for r in records(reproduced(paper, results)) if "published" in r]
    assert len(shown) == len(published_figures(paper))
    for record in shown:
        expected = None if record["dataset"] == "sqb" else pytest.approx(record["published"] - 0.1)
        assert record.get("mean") == expected


def test_the_text_ends_with_the_verdicts_and_says_what_differs(as_published, reproduced):
    results = as_published("targad", lambda place: 0.1 * (place.setting == "eta=0"))
    results.runs["dataset"] = results.runs["dataset"].replace("unsw-nb15", "unsw-nb15-small")
    results.runs["setting"] = (results.runs["setting"] + ";targad.epochs=2").str.lstrip(";")
    scope = {"stand_ins": {"unsw-nb15-small": "unsw-nb15"}, "changes": ["targad.epochs"]}
    body, _, end = flat(reproduced("targad", results, **scope).text()).partition("Reproducing")
    assert "5 hold in these runs, 1 does not, and 0 are inconclusive" in end
    assert "Setting eta = 0 hurts does not hold" in end
    assert "unsw-nb15-small stands in for the paper's unsw-nb15" in end
    assert "These runs set targad.epochs=2" in end
    assert "The paper tuned its baselines" in body
    assert re.search(r"without outlier exposure 0.784 ± 0.004 0.784 ± 0.00\d [+-]0.000", body)
    assert "targad paper ≈ 0.97" in body


def test_a_mean_of_some_seeds_is_marked_and_has_no_difference(as_published, reproduced):
    results = as_published("targad", protocols=["overall"], noise=0)
    results.runs.loc[0, ["status", "reason"]] = ["failed", "out of memory"]
    text = flat(reproduced("targad", results).text())
    assert "iforest 0.301 ± 0.036 0.301 ± 0.000 (4/5)" in text
    assert not re.search(r"\(4/5\) [+-]", text)
    assert "1 failed out of memory" in text


def test_files_link_their_figures_and_hold_no_local_path(as_published, reproduced):
    results = as_published("targad", protocols=["novel_nontarget", "three_way"])
    reason = "No such file: '/home/someone/data/a.csv' <b>"
    results.runs.loc[0, ["status", "reason"]] = ["failed", reason]
    files = reproduced("targad", results).files()
    assert not [name for name, content in files.items() if b"someone" in content]
    runs = pd.read_csv(io.BytesIO(files["targad/runs.csv"]))
    assert (len(runs), runs["reason"][0]) == (len(results.runs), "No such file: 'a.csv' <b>")
    [image] = re.findall(r'<img src="(.*?)"', files["targad.md"].decode())
    assert files[image].startswith(b"\x89PNG")
    page = files["targad.html"].decode()
    assert "targad, paper</text>" in page
    assert "&lt;b&gt;" in page


def test_plads_oracle_is_labelled_and_decides_nothing(as_published, reproduced):
    results = as_published("plad", lambda p: -0.3 * (p.method == "plad"), 2, 0, ["one_class"])
    text = flat(reproduced("plad", results).text())
    assert "in 0 of 2 experiments" in text
    assert "ours rank oracle F1" in text
    assert "arrhythmia, F1 71.0 ± 1.7 1 of 11 41.0 ± 0.0 9 of 11 75.5 ± 0.0" in text
    assert "is an inference" in text
    assert "epochs=7" in text
    assert "took 4.4 minutes" in text


def test_a_mean_over_classes_needs_every_class(as_published, reproduced):
    results = as_published("plad", seeds=2, noise=0, protocols=["one_class_images"])
    assert "by class 93.5 1 of 12 93.5 1 of 12" in flat(reproduced("plad", results).text())
    narrowed = replace(results, runs=results.runs.query("setting != 'normal_class=6'"))
    assert "by class 93.5 1 of 12 n/a n/a" in flat(reproduced("plad", narrowed).text())


def test_class_tests_are_welchs_signed_and_corrected(as_published, reproduced):
    results = as_published("plad", noise=0.001, protocols=["one_class_images"])
    *_, table = class_tests(reproduced("plad", results).evidence)
    rows = {record["comparison"]: record for record in table.records}
    bag = results.runs.query("setting == 'normal_class=8'").set_index("method")["auroc"]
    p = stats.ttest_ind(bag["plad"], bag["hrn"], equal_var=False).pvalue
    loss = rows["hrn / 8"]
    assert (len(rows), loss["outcome"]) == (30, "loss")
    assert loss["p_holm"] > loss["p"] == pytest.approx(p)
    assert loss["mean"] == pytest.approx(-0.037, abs=0.002)
    assert rows["dsvdd / 8"]["outcome"] == "win"


def test_a_folder_of_images_is_labelled_lossy(as_published, reproduced):
    results = as_published("plad", noise=0, protocols=["multiclass_normal"])
    results.runs["dataset"] = results.runs["dataset"].replace("cifar10", "jpegs")
    text = flat(reproduced("plad", results, stand_ins={"jpegs": "cifar10"}).text())
    assert "jpegs, taken to be a lossy copy, stands in for the paper's cifar10" in text
    assert "jpegs, multi-class 72.7 ± 1.9 1 of 5 72.7 ± 0.0" in text
