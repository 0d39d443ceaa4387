"""The analyst's view: what the top alerts consist of, and which classes they catch."""

from targbench.reports import cells
from targbench.reports.boards import average
from targbench.reports.comparable import distinct
from targbench.reports.details import Details, recorded
from targbench.reports.document import Cell, Record, Table
from targbench.reports.scores import identity
from targbench.reports.standings import Standing
from targbench.reports.statistics import mean

SHARES = {"precision_at_k": "targets", "nontarget_at_k": "non-targets", "normal_at_k": "normal"}
COLUMNS = SHARES | {"precision_at_1pct": "precision, top 1%", "recall_at_1pct": "recall, top 1%"}


def alerts_table(standing: Standing, details: Details) -> Table:
    board = standing.board
    finished = {row: standing.runs(row) for row in standing.ranked}
    recalls = {row: recorded(runs, details, "class_recall") for row, runs in finished.items()}
    classes = list(dict.fromkeys(name for runs in recalls.values() for run in runs for name in run))
    rows = []
    records: list[Record] = []
    for row, runs in finished.items():
        values = {column: average(runs, column) for column in COLUMNS}
        for name in classes:
            found = [run[name] for run in recalls[row] if name in run]
            values[f"class_recall/{name}"] = mean(found) if found else None
        rows.append([Cell(row), *(cells.number(value, ".1%") for value in values.values())])
        whose = {**identity(runs[0]), "n": len(runs)}
        if len(standing.columns) > 1:
            whose["setting"] = f"mean of {' | '.join(distinct(runs, 'setting'))}"
        records += [{**whose, "metric": name, "mean": value} for name, value in values.items()]
    return Table(
        f"The top alerts: {board.title}",
        [board.row_axis, *COLUMNS.values(), *(f"recall: {name}" for name in classes)],
        rows,
        notes=[
            "The first three columns divide up the top k alerts, where k is the number of targets "
            "in the test set. A class's recall is the share of its rows among them.",
            f"{cells.capitalized(standing.basis)}.",
        ],
        records=records,
    )
