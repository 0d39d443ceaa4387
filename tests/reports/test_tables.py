import io
import json
import subprocess
import sys

import pandas as pd
import pytest
from scipy import stats

from targbench.reports import FORMATS, ReportError, Results, render, tables

THREE = {"iforest": 0.2, "targad": 0.7, "devnet": 0.8}
NOVEL = [f"novel={i}" for i in range(4)]


def numbers(results, of="auprc", **options):
    frame = pd.read_csv(io.StringIO(render(results, "csv", **options)))
    return frame[frame.metric == of]


def said(results, **options):
    return " ".join(render(results, **options).split())


def test_the_numbers_are_those_of_pandas_and_scipy(make):
    results = make(THREE, NOVEL)
    scores = results.runs.groupby(["method", "setting"]).auprc
    found = numbers(results).set_index(["method", "setting"]).sort_index()
    assert found["mean"].tolist() == pytest.approx(scores.mean().tolist())
    assert found["std"].tolist() == pytest.approx(scores.std().tolist())
    assert set(found.reference) == {"targad"}
    expected = stats.ttest_rel(*(scores.get_group((m, "novel=2")) for m in ("devnet", "targad")))
    assert found.p["devnet", "novel=2"] == pytest.approx(expected.pvalue)
    assert found.p_holm.min() == pytest.approx(8 * found.p.min())


def test_fixed_splits_use_welch_and_the_protocols_metric(make):
    results = make({"lof": 0.5, "plad": 0.7}, metric="precision_at_k", paired=False)
    f1 = results.runs.groupby("method").precision_at_k.apply(list)
    [p] = numbers(results, "precision_at_k").p.dropna()
    assert p == pytest.approx(stats.ttest_ind(f1["lof"], f1["plad"], equal_var=False).pvalue)
    assert "Difference in top-k F1 from plad" in said(results)
    assert "Welch" in said(results)


def test_text_shows_means_marks_n_prevalence_and_caveats(make):
    text = render(make(THREE, NOVEL, caveat="Synthetic.", split="paper", overlap=0.43))
    iforest, targad, devnet = (next(x for x in text.split("\n") if x.startswith(m)) for m in THREE)
    assert (iforest.count("▼"), targad.count("±"), devnet.count("▲*")) == (4, 4, 4)
    words = " ".join(text.split())
    assert "n (seeds) 5 5 5 5 prevalence 0.050" in words
    assert "payments: Synthetic. Under the paper split, 43% of the test targets" in words


def test_text_fits_100_columns_and_loses_no_column(make):
    settings = [f"normal={i}" for i in range(10)]
    results = make(THREE, settings, metric="auroc")
    results.runs.loc[3, ["status", "reason"]] = ["failed", "a long story\n" * 30]
    text = render(results)
    assert max(map(len, text.splitlines())) <= 100
    assert all(setting in text for setting in settings)


def test_without_a_grid_each_dataset_is_a_column(make):
    results = make(THREE, datasets=["a", "b", "c"])
    found = tables(results)
    assert list(found["AUPRC, mean ± std: study"].frame()) == ["method", "a", "b", "c"]
    ranks = found["Mean rank by AUPRC: study across 3 datasets"].frame().set_index("method")
    assert ranks["mean rank"].to_dict() == {"devnet": "1.00", "targad": "2.00", "iforest": "3.00"}
    assert ranks["win / tie / loss"].tolist() == ["3 / 0 / 0", "", "0 / 0 / 3"]
    assert "3 datasets are too few" in said(results)


def test_settings_and_copies_are_not_further_datasets(make):
    results = make(THREE, NOVEL, datasets=["a", "b", "copy"])
    results.runs.loc[results.runs.dataset == "copy", "data_key"] = "a"
    assert set(numbers(results, "mean_rank/auprc").n) == {2}


def test_a_sweep_compares_parameters_on_the_same_split(make):
    grid = [f"contamination={c};alpha={a}" for c in (0.01, 0.05) for a in (0.1, 0.2, 0.3)]
    results = make({"targad": 0.7}, grid, figure="heatmap")
    frame = tables(results)["AUPRC, mean ± std: study on payments (targad)"].frame()
    assert list(frame) == ["alpha", "contamination=0.01", "contamination=0.05"]
    assert frame.alpha.tolist() == ["alpha=0.1", "alpha=0.2", "alpha=0.3"]
    assert set(numbers(results, against="alpha=0.2").reference) == {"alpha=0.2"}


def test_an_ablation_tests_every_setting_against_the_first(make):
    grid = [f"lambda1={a};lambda2={b}" for a in (0.1, 0) for b in (1, 0)]
    found = numbers(make({"targad": 0.7}, grid, figure="bars"))
    assert set(found.reference) == {grid[0]}
    assert found.dropna(subset="p").setting.tolist() == grid[1:]


def test_a_lone_method_is_not_tested_across_different_splits(make):
    assert numbers(make({"targad": 0.7}, NOVEL)).p.isna().all()


def test_three_way_and_the_top_alerts_come_from_the_details(make):
    results = make({"targad": 0.6}, observe=["three_way"])
    score = results.runs.auprc.mean()
    assert numbers(results, "three_way/ED/macro/recall")["mean"].item() == pytest.approx(score / 2)
    assert numbers(results, "class_recall/fraud")["mean"].item() == pytest.approx(score)
    assert f"targad ED non-target 5 {score:.3f} ±" in said(results)


def test_the_verdict_names_leader_margin_equals_and_time(make):
    results = make({"targad": 0.7, "twin": 0.7, "weak": 0.2}, NOVEL, fit_seconds=2.0)
    means = results.runs.groupby("method").auprc.mean().sort_values(ascending=False)
    text = said(results)
    assert f"{means.index[0]} leads with AUPRC {means.iloc[0]:.3f}" in text
    assert f"{means.iloc[0] - means.iloc[1]:.3f} ahead of {means.index[1]}" in text
    assert f"cannot tell {means.index[1]} apart from it. One fit takes 2 s" in text


def test_against_and_a_metric_where_less_is_better(make):
    text = said(make(THREE), against="iforest", metric="nontarget_at_k")
    assert "devnet leads with non-target share of the top k" in text
    assert "▲ better, ▼ worse than iforest" in text
    assert text.count("▼") == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"against": "devnte"}, "Did you mean 'devnet'.*iforest, targad, devnet"),
        ({"metric": "aurpc"}, "Unknown metric 'aurpc'.*auprc, auroc"),
        ({"metric": "val_auprc"}, "None of these runs has a value"),
        ({"format": "tex"}, "Unknown format 'tex'.*latex"),
    ],
)
def test_bad_options_are_refused(make, options, message):
    with pytest.raises(ReportError, match=message):
        render(make(THREE), **options)


def test_no_runs_are_refused():
    with pytest.raises(ReportError, match="no runs"):
        render(Results(pd.DataFrame()))


@pytest.mark.parametrize("figure", ["lines", "heatmap", "bars", "curves", "weights"])
@pytest.mark.parametrize(
    "odd",
    [{"seeds": 1}, {"auprc": 1.0, "auroc": 1.0}, {"auprc": 0.0}, {"status": "failed"}],
    ids=str,
)
def test_degenerate_results_never_show_nan(make, figure, odd):
    results = make(THREE, NOVEL[:2], ["a", "b"], figure=figure, **odd)
    for format in FORMATS:
        words = render(results, format).lower().replace("provenance", "")
        assert "nan" not in words
        assert "0.0e+00" not in words
    json.loads(render(results, "json"))


def test_a_page_needs_neither_torch_nor_matplotlib(make, tmp_path):
    make(THREE, NOVEL).runs.to_csv(tmp_path / "runs.csv", index=False)
    script = (
        "import sys, pandas; from targbench.reports import Results, render;"
        "page = render(Results(pandas.read_csv('runs.csv')), 'html');"
        "print('<svg' in page, {'torch', 'matplotlib'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.stdout.decode().strip() == "True set()", done.stderr
