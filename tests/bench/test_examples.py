"""Everything in examples/ works as its text says."""

import runpy
import shutil
from pathlib import Path

import pytest

from targbench import methods
from targbench.protocols import load_protocol

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def examples(workplace):
    shutil.copytree(EXAMPLES, "examples")


def test_the_plug_in_passes_its_check_and_runs(bench, runs):
    lines = (EXAMPLES / "plugin.py").read_text().splitlines()
    commands = [line.strip().removeprefix("bench ") for line in lines if "bench " in line[:10]]
    assert [bench(command).code for command in commands] == [0, 0]
    means = runs().groupby("method").auprc.mean()
    assert means["nearest_target"] > means["iforest"]


def test_the_protocol_runs(bench, runs):
    protocol = load_protocol("examples/protocol.toml")
    assert set(protocol.methods) <= set(methods.names())
    assert bench("run --protocol examples/protocol.toml --seeds 1 --methods devnet").code == 0
    assert list(runs().n_labeled) == [3 * labeled for labeled in protocol.grid["labeled"]]
    assert set(runs().status) == {"ok"}


def test_the_script_runs(bench, runs, capfd):
    runpy.run_path("examples/from_python.py")
    assert "| centroid" in capfd.readouterr().out
    assert list(runs().status) == ["ok"] * 6
