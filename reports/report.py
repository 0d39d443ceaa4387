"""A report from results: its tables, its figures, and the whole in any format."""

from targbench.reports.boards import boards_of
from targbench.reports.comparable import comparable_runs
from targbench.reports.details import three_way_tables
from targbench.reports.document import Block, Document, Heading
from targbench.reports.formats import render_document
from targbench.reports.metrics import METRICS
from targbench.reports.provenance import caveats, unfinished_table
from targbench.reports.results import Results
from targbench.reports.scores import Scores


def render(
    results: Results, format: str = "text", against: str | None = None, metric: str | None = None
) -> str:
    runs = comparable_runs(results.runs)
    blocks: list[Block] = [*caveats(runs)]
    for board in boards_of(runs, results.presentations, against, metric):
        blocks.append(Heading(board.presentation.title))
        shown = dict.fromkeys([board.metric, METRICS["auprc"], METRICS["auroc"]])
        blocks += [Scores(board, m).table() for m in shown]
        blocks += three_way_tables(board, results.details)
        blocks += [t for t in [Scores(board, board.metric).tests_table()] if t.rows]
    blocks += [t for t in [unfinished_table(runs)] if t.rows]
    return render_document(Document("targbench report", blocks), format)
