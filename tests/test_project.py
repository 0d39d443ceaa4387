"""The project as a whole: its wheel, its layers and its docs."""

import ast
import os
import re
import runpy
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from targbench import listing

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {"datasets": (), "methods": (), "reports": (), "protocols": ("datasets",)}
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_the_wheel_holds_all_under_one_name_and_runs(tmp_path):
    source, expected = tmp_path / "source", set()
    for folder in ("bench", *MAY_IMPORT):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("*.pyc"))
        files = (f.relative_to(source) for f in (source / folder).rglob("*") if f.is_file())
        expected |= {f"targbench/{file.as_posix().removeprefix('bench/')}" for file in files}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        wheel.extractall(tmp_path / "site")

    code = (
        "import targbench.reports; print(targbench.reports.__file__);"
        "print(*targbench.run('overall', methods='logistic', seeds=1, jobs=1).status)"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.stdout.splitlines() == [str(tmp_path / "site/targbench/reports/__init__.py"), "ok"]


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_a_part_imports_only_what_it_may(part):
    imported = set()
    for file in (ROOT / part).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                imported |= {prefix + alias.name for alias in node.names}
    ours = {name.split(".")[1] for name in imported if name.startswith("targbench.")}
    assert ours == {part, *MAY_IMPORT[part]}


def test_the_methods_page_is_made_from_the_cards():
    page = (ROOT / "docs/methods.md").read_text("utf-8")
    assert page.endswith(listing.methods() + "\n"), "run make docs"


@pytest.mark.parametrize("name", ["README.md", "docs/results.md"])
def test_tables_of_results_are_those_of_the_published_reports(name):
    with_excerpts = runpy.run_path(str(ROOT / "docs/excerpts.py"))["with_excerpts"]
    page = (ROOT / name).read_text("utf-8")
    assert with_excerpts(page) == page, "run python docs/publish.py excerpts"
    assert with_excerpts(page.replace("| triage ", "| edited ")) == page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles}
