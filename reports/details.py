"""What runs recorded beyond their metrics: three-way decisions, curves, recall by class."""

from collections.abc import Iterable, Mapping
from typing import Any

from targbench.reports import cells
from targbench.reports.boards import Board
from targbench.reports.comparable import Run
from targbench.reports.document import Cell, Record, Table
from targbench.reports.scores import identity
from targbench.reports.statistics import summarize

Details = Mapping[str, Mapping[str, Any]]
ROLES = {"normal": "normal", "target": "target", "nontarget": "non-target"}
THREE_WAY_ROWS = ROLES | {"macro": "macro mean", "weighted": "weighted mean"}
THREE_WAY_COLUMNS = {"precision": "precision", "recall": "recall", "f1": "F1"}


def recorded(runs: Iterable[Run], details: Details, name: str) -> list[Any]:
    """The named detail of each run that has it."""
    return [found for run in runs if (found := details.get(run["key"], {}).get(name))]


def three_way_tables(board: Board, details: Details) -> list[Table]:
    tables = []
    for column in board.columns:
        rows: list[list[Cell]] = []
        records: list[Record] = []
        for row in board.rows:
            runs = board.finished(row, column)
            seeds = recorded(runs, details, "three_way")
            for strategy in dict.fromkeys(name for seed in seeds for name in seed):
                for role, title in THREE_WAY_ROWS.items():
                    found = [s[strategy][role] for s in seeds if role in s.get(strategy, {})]
                    if not found:
                        continue
                    rows.append([Cell(row), Cell(strategy), Cell(title), Cell(str(len(found)))])
                    for measure in THREE_WAY_COLUMNS:
                        summary = summarize([figures[measure] for figures in found])
                        rows[-1].append(cells.spread(summary))
                        metric = f"three_way/{strategy}/{role}/{measure}"
                        records.append({**identity(runs[0]), "metric": metric, **vars(summary)})
        if rows:
            title = f"Three-way decisions, mean ± std: {board.title_of(column)}"
            header = [board.row_axis, "strategy", "role", "n", *THREE_WAY_COLUMNS.values()]
            tables.append(Table(title, header, rows, records=records, labels=3))
    return tables
