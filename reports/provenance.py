"""Where results come from, and which runs are missing from them."""

from collections.abc import Sequence
from operator import itemgetter

from targbench.reports import cells
from targbench.reports.boards import average
from targbench.reports.comparable import Run, distinct, grouped
from targbench.reports.document import Cell, Paragraph, Table


def caveats(runs: Sequence[Run]) -> list[Paragraph]:
    """What a reader must know about each dataset before trusting its numbers."""
    found = []
    for source, same in grouped(runs, itemgetter("source")).items():
        sentences = distinct(same, "caveat")
        for rule, part in grouped(same, itemgetter("split")).items():
            if (overlap := average(part, "overlap") or 0) >= 0.005:
                sentences.append(
                    f"Under the {rule} split, {overlap:.0%} of the test targets have an identical "
                    "row in training."
                )
        if sentences:
            found.append(Paragraph(f"{source}: {' '.join(sentences)}", "caveat"))
    return found


def unfinished_table(runs: Sequence[Run]) -> Table:
    unfinished = (run for run in runs if run["status"] != "ok")
    rows = []
    key = itemgetter("protocol", "source", "entry", "status", "reason")
    for (protocol, source, entry, status, reason), same in grouped(unfinished, key).items():
        settings = distinct(same, "setting")
        if len(settings) > 2:
            settings = [cells.counted(len(settings), "setting")]
        where = ", ".join([f"{protocol} on {source}", *settings])
        rows.append([Cell(entry), Cell(where), Cell(f"{len(same)} {status}"), Cell(reason)])
    return Table("Runs without a result", ["method", "where", "runs", "reason"], rows, labels=4)


def origin_tables(runs: Sequence[Run]) -> list[Table]:
    def table(title: str, columns: dict[str, str]) -> Table:
        rows = []
        for name, same in grouped(runs, itemgetter(next(iter(columns)))).items():
            values = [distinct(same, column) for column in columns]
            texts = [", ".join(v) if len(v) <= 3 else f"{len(v)} (see runs.csv)" for v in values]
            rows += [[*map(Cell, texts), Cell(f"{len(same):,}", len(same))]] if name else []
        return Table(title, [*columns.values(), "runs"], rows, labels=len(columns))

    machine = {"hardware": "hardware", "device": "device", "precision": "precision"}
    return [
        table("Data", {"source": "dataset", "data_key": "fingerprint", "split": "split rule"}),
        table("Methods", {"entry": "method", "method_version": "code", "parameters": "parameters"}),
        table("Machines", machine | {"libraries": "libraries"}),
    ]
