"""Makes all of docs/results/, and the tables that the README and docs/results.md take from it.

python docs/publish.py [leaderboard] [targad] [plad] [excerpts]     (by default, all)

Runs are stored under build/results/, so an interrupted command continues.
"""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from excerpts import DOCS, PUBLISHED, excerpts

import targbench
from targbench import methods, reports
from targbench.protocols.definition import COMPARED
from targbench.reports.document import Cell, Document
from targbench.reports.formats import render_document

STORES = DOCS.parent / "build" / "results"
PAPER_DATASETS = ("unsw-nb15-small", "nsl-kdd", "kddcup99")
DATASETS = (*PAPER_DATASETS, "shuttle", "ann-thyroid", "cardiotocography")
IMAGE_SEEDS = 2  # Each takes a quarter of an hour on two cores.


def bench(*arguments, datasets=()):
    named = [word for name in datasets for word in ("--dataset", name)]
    subprocess.run([sys.executable, "-m", "targbench", *arguments, *named], check=True)


def leaderboard():
    names = ",".join(n for n in methods.names() if "table" in methods.get(n).card.inputs)
    store, folder = STORES / "leaderboard", PUBLISHED / "leaderboard"
    bench("run", "--protocol", "overall", "--methods", names, "--out", store, datasets=DATASETS)
    results = targbench.load(store)
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(store / "runs.csv", folder)
    (folder / "tables.csv").write_text(reports.render(results, "csv"), "utf-8")
    with TemporaryDirectory() as scratch:
        reports.save_figures(results, scratch)
        shutil.copy(next(Path(scratch).glob("mean-ranks-*.png")), folder / "mean-ranks.png")
    _, _, report = reports.render(results, "md").partition("\n")
    opening = render_document(Document("Leaderboard", [headline(results)]), "md")
    folder.with_suffix(".md").write_text(opening + report, "utf-8")


def headline(results):
    """The default methods' rows, in the order of their ranks among all."""
    tables = reports.tables(results)
    means = tables["AUPRC, mean ± std: overall"]
    ranks = tables[f"Mean rank by AUPRC: overall across {len(DATASETS)} datasets"]
    by_method = {name.text: cells for name, *cells in means.rows}
    rows = [
        [name, rank, *(Cell(f"{c.value:.3f}", best=c.best) for c in by_method[name.text])]
        for name, rank, *_ in ranks.rows
        if name.text in COMPARED
    ]
    header = ["method", f"mean rank of {len(ranks.rows)}", *means.header[1:]]
    return replace(
        means, title="The default methods", header=header, rows=rows, footer=(), notes=()
    )


def targad():
    where = "--out", STORES / "targad", "--export", PUBLISHED
    bench("reproduce", "targad", *where, datasets=PAPER_DATASETS)


def plad():
    seeds = (f"--seeds={part}={IMAGE_SEEDS}" for part in ("one_class_images", "multiclass_normal"))
    bench("reproduce", "plad", *seeds, "--out", STORES / "plad", "--export", PUBLISHED)


if __name__ == "__main__":
    steps = {step.__name__: step for step in (leaderboard, targad, plad, excerpts)}
    if not set(sys.argv[1:]) <= steps.keys():
        sys.exit(__doc__)
    for name in sys.argv[1:] or steps:
        steps[name]()
