"""How long each method trained, as the runs themselves record it."""

import json
from operator import itemgetter

from targbench.reports import cells
from targbench.reports.comparable import distinct, grouped
from targbench.reports.document import Block, Cell, Paragraph, Table
from targbench.reports.papers.evidence import Evidence
from targbench.reports.statistics import mean

LIMITS = ("epochs", "updates", "max_")  # In the names of the parameters that bound a fit.


def budget(evidence: Evidence) -> list[Block]:
    finished = [run for run in evidence.runs if run["status"] == "ok"]
    if not finished:
        return [Paragraph("No run finished.")]
    rows = []
    for names, runs in grouped(finished, itemgetter("protocol", "dataset", "entry")).items():
        parameters = json.loads(runs[0]["parameters"] or "{}")
        limits = [
            f"{name}={'default' if value is None else value}"
            for name, value in parameters.items()
            if any(word in name for word in LIMITS)
        ]
        seconds = cells.seconds(mean([run["fit_seconds"] for run in runs]))
        rows.append(
            [*map(Cell, names), Cell(", ".join(limits)), cells.number(len(runs), "d"), seconds]
        )
    minutes = sum(run["fit_seconds"] for run in finished) / 60
    text = (
        "By default, training is capped so that a fit suits one CPU core, and image methods may "
        "stop well short of their published number of epochs. A figure below the published one "
        "may be the cap's doing. Each card gives the cap and the published budget, which --set "
        f"restores. These fits took {minutes:,.1f} minutes in all, on "
        f"{cells.listed(distinct(finished, 'hardware') or ['unknown hardware'], 3)}."
    )
    note = "A fit ends at the first of its limits. default: it depends on the data; see the card."
    header = ["protocol", "dataset", "method", "limits", "runs", "one fit"]
    return [Paragraph(text), Table("Training budget", header, rows, notes=[note], labels=4)]
