"""A user's own table, from the command line and from Python, and `bench score`."""

import csv
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import targbench

RUN = "run --protocol overall --plugin cheap.py --methods centroid --seeds 1"
SCORE = "score new.csv --plugin cheap.py --method centroid"


def read(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_the_summary_comes_before_training(bench, own, runs):
    outcome = bench(f"{RUN} {own}")
    summary = outcome.err.partition("to compute")[0]
    assert all(word in summary for word in ("fraud", "spam", "channel", "labelled", "validation"))
    assert runs().auroc.item() > 0.7


def test_a_dataframe_gives_the_same_as_its_file(bench, own, table, runs):
    bench(f"{RUN} {own}")
    roles = {"label": "kind", "normal": "fine", "target": ["fraud", "theft"]}
    frame = targbench.run(
        "overall", table, methods="centroid", plugin="cheap.py", seeds=1, out="py", **roles
    )
    assert list(frame.columns) == list(runs().columns)
    assert frame.auprc.item() == pytest.approx(runs().auprc.item(), abs=1e-12)
    tables = {"all": table, "late": table[100:]}
    frame = targbench.run("overall", tables, methods="centroid", seeds=1, out="py", **roles)
    assert list(frame.dataset) == ["all", "late"]


def test_python_takes_values_or_lists_and_raises_on_bad_input(bench):
    options = {"methods": ["centroid"], "plugin": ["cheap.py"], "seeds": 1}
    frame = targbench.run("overall", set={"labeled": np.array([5, 9]), "novel": 1}, **options)
    assert list(frame.setting) == ["labeled=5;novel=1", "labeled=9;novel=1"]
    with pytest.raises(ValueError, match="overall"):
        targbench.run("overal", **options)


def test_a_leak_is_refused_until_it_is_dropped_or_kept(bench, refused, own, table, runs):
    table.assign(flag=(table.kind != "fine").astype(int)).to_csv("own.csv", index=False)
    message = refused(f"{RUN} {own}")
    assert all(word in message for word in ("flag", "--drop", "--keep"))
    assert bench(f"{RUN} {own} --drop flag").code == 0
    assert bench(f"{RUN} {own} --keep flag --out kept").code == 0
    assert runs("kept").auroc.item() > runs().auroc.item()


def test_time_and_group_reach_the_split(bench, own, table, runs, stored):
    shop = np.random.default_rng(0).integers(60, size=len(table))
    table.assign(day=table.index // 10, shop=shop).to_csv("own.csv", index=False)
    bench(f"{RUN} {own} --time day --drop shop --out time")
    bench(f"{RUN} {own} --group shop --drop day --out group")
    by_time, by_group = (stored(runs(name).key.item(), name) for name in ("time", "group"))
    assert by_time["rows_val"].max() < by_time["rows_test"].min()
    assert not set(shop[by_group["rows_val"]]) & set(shop[by_group["rows_test"]])


def test_too_few_targets_are_refused(refused, own, table):
    table.drop(table.index[table.kind == "fraud"][1:]).to_csv("own.csv", index=False)
    assert "fraud" in refused(f"{RUN} {own.replace('fraud,theft', 'fraud')}")


def test_two_files_of_one_name_are_refused(refused, own, table):
    Path("other").mkdir()
    table[1:].to_csv("other/own.csv", index=False)
    assert "Rename" in refused(f"{RUN} {own} --dataset other/own.csv")


def test_awkward_names_stay_text_and_the_command_repeats_the_run(bench, table, fits):
    name, file = "=[red]<b>x|y", "[bold]é 1.csv"
    table.replace({"kind": {"fraud": "card, stolen"}}).to_csv(file, index=False)
    Path("cheap.py").write_text(Path("cheap.py").read_text().replace('r("dice"', f'r("{name}"'))
    outcome = bench(
        "run --protocol overall --plugin cheap.py --label kind --normal fine --set labeled=5,9",
        *("--target", '"card, stolen", theft', "--dataset", file, "--methods", name, "--seeds", 1),
    )
    assert name in outcome.out
    assert "[bold]é 1" in outcome.out
    assert "card, stolen" in outcome.err
    assert read("results/runs.csv")[1][3] == f"'{name}"
    assert "<b>x" not in Path("results/report.html").read_text()

    [command] = targbench.load().commands
    fits()
    assert bench("", *shlex.split(command)[1:]).out == outcome.out
    assert fits() == []


def test_score_gives_the_rows_back_as_written_and_ranked(bench, own):
    header = ["ticket", "amount", "speed", "channel", "score"]
    rows = [
        ["007", "-3.0", "0", "shop", "=1+1"],
        ["008", "2.50", "0.5", "web", "NA"],
        ["009", "", "1e0", "phone", "naïve, yes"],
    ]
    with Path("new.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    assert bench(f"{SCORE} {own} --output alerts.csv").code == 0
    top, *ranked = read("alerts.csv")
    assert top == ["rank", "bench_score", *header]
    assert [row[0] for row in ranked] == ["1", "2", "3"]
    assert [row[2:] for row in ranked] == [rows[1], rows[2], [*rows[0][:4], "'=1+1"]]
    assert float(ranked[0][1]) > float(ranked[1][1]) > float(ranked[2][1])


def test_score_puts_targets_first(bench, own, table, fits):
    table.to_csv("new.csv", index=False)
    bench(f"{SCORE} {own} --output alerts.csv --top 50 --set centroid.pull=1")
    alerts = pd.read_csv("alerts.csv")
    assert len(alerts) == 50
    assert alerts.kind.isin(["fraud", "theft"]).mean() > 0.8
    assert [fit["pull"] for fit in fits()] == [1]


@pytest.mark.parametrize("output", ["new.csv", "./own.csv", "link.csv", "cheap.py"])
def test_score_never_overwrites_an_input(refused, own, table, output):
    table.to_csv("new.csv", index=False)
    Path("link.csv").symlink_to("new.csv")
    before = Path(output).read_bytes()
    assert "overwrite" in refused(f"{SCORE} {own} --output {output}")
    assert Path(output).read_bytes() == before


def test_score_refuses_before_training(refused, own, table):
    table.drop(columns="speed").to_csv("new.csv", index=False)
    assert "speed" in refused(f"{SCORE} {own} --output alerts.csv")
    assert "does not exist" in refused(f"{SCORE} {own} --output absent/alerts.csv")
    assert "one value" in refused(f"{SCORE} {own} --output alerts.csv --set centroid.pull=0,1")


def test_a_method_that_fails_to_score_writes_nothing(bench, own, table):
    table.to_csv("new.csv", index=False)
    outcome = bench(f"{SCORE} {own} --output alerts.csv --plugin faulty.py --method quits")
    assert (outcome.code, outcome.out) == (1, "")
    assert "faulty.py" in outcome.err
    assert not Path("alerts.csv").exists()
