"""The README's code runs as written, but for fewer seeds and methods."""

import re
from pathlib import Path

import pandas as pd

README = (Path(__file__).parents[2] / "README.md").read_text("utf-8")


def test_its_commands_and_its_method(bench, runs, table):
    table.to_csv("cases.csv", index=False)
    table.drop(columns="kind").to_csv("today.csv", index=False)
    Path("centroid.py").write_text(re.search(r"```python\n(.*?)```", README, re.S)[1])
    commands = re.findall(r"^bench ([^#\n]*)", README.replace("\\\n", ""), re.M)
    assert len(commands) >= 7
    for command in commands:
        if command.startswith("run"):
            command = command.replace("unsw-nb15-small", "payments")  # Tests download nothing.
            command += " --seeds 2 --methods logistic" + ",centroid" * ("--plugin" in command)
        outcome = bench(command)
        assert outcome.code == 0, outcome.err
    assert set(runs().method) == {"logistic", "centroid"}
    assert r"\toprule" in Path("tables.tex").read_text()
    assert len(pd.read_csv("alerts.csv")) == 100
