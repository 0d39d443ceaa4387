"""Awkward names stay text in every format."""

import csv
import html
import io
import json
import re
import shutil
import subprocess

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from targbench.reports import figures, render, spreadsheet_safe_csv


def test_terminal(awkward, names):
    text = render(awkward)
    assert all(re.search(rf"^{re.escape(name)}  ", text, re.MULTILINE) for name in names)


def test_control_characters_do_not_reach_the_terminal(make):
    assert "\x1b" not in render(make({"a\x1b[2Jb": 0.5, "c": 0.4}, datasets=["d\x1b[0m"]))


def test_markdown(awkward, names):
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(render(awkward, "md"))
    first_cells = {html.unescape(cell) for cell in re.findall(r"<tr>\s*<td>([^<]*)</td>", page)}
    assert first_cells >= set(names)
    assert not re.search("<(b|i|em|a|s|code|script|ul|ol)[ >]", page)


def test_json(awkward, names):
    assert [
        row[0] for row in json.loads(render(awkward, "json"))["tables"][0]["rows"][:-2]
    ] == names


def test_csv(awkward, names):
    rows = list(csv.DictReader(io.StringIO(render(awkward, "csv"))))
    assert {row["method"] for row in rows} == {f"'{n}" if n[0] in "=@-" else n for n in names}
    assert not any(row["difference"].startswith("'") for row in rows)


def test_any_csv_defuses_formulas_and_leaves_numbers_alone():
    cells = ["=1+1", "\t@SUM(A1)", "-2+3", "+x", "-3.5e-2", "-1,5", "-", "a=b", None]
    frame = pd.DataFrame({"=h": cells, "n": range(-9, 0), "kind": pd.Categorical(["=c"] * 9)})
    before = frame.copy()
    header, *rows = csv.reader(io.StringIO(spreadsheet_safe_csv(frame)))
    assert [row[0] for row in rows] == [*(f"'{cell}" for cell in cells[:4]), *cells[4:8], ""]
    assert (header, rows[0][1:]) == (["'=h", "n", "kind"], ["-9", "'=c"])
    assert frame.equals(before)


def test_figures(awkward, names):
    figure = next(one for title, one in figures(awkward).items() if title.startswith("AUPRC: "))
    texts = {text.get_text(): text for text in figure.axes[0].texts}
    assert all(not texts[name].get_parse_math() for name in names)


@pytest.mark.skipif(
    not all(map(shutil.which, ["pdflatex", "pdftotext"])), reason="needs pdflatex and pdftotext"
)
def test_latex_compiles_within_the_page(awkward, names, make, tmp_path):
    wide = make(
        {"検出 α": 0.9, **{f"m{i}": 0.5 for i in range(8)}},
        datasets=[f"dataset-{i}" for i in range(9)],
        protocol="wide",
    )
    (tmp_path / "r.tex").write_text(render(awkward.merge([awkward, wide]), "latex"), "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "r"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    assert "Overfull" not in done.stdout
    subprocess.run(["pdftotext", "-layout", "r.pdf"], cwd=tmp_path, check=True)
    text = "".join((tmp_path / "r.txt").read_text("utf-8").split())
    assert [name for name in names if name.replace(" ", "") not in text] == []
    assert "Bestinbold" in text
    assert "t-testpairedbyseed,n=5" in text
