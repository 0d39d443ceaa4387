"""Each protocol's own figures, with the paper's line added to a sweep that has one."""

from dataclasses import replace

from targbench.reports.boards import METHOD, Board, boards_of
from targbench.reports.charts.scene import Figure
from targbench.reports.charts.styles import COLORS, Style, styles_for
from targbench.reports.comparable import distinct
from targbench.reports.embeddings import embedding_figures
from targbench.reports.papers.evidence import Evidence
from targbench.reports.papers.published import Place
from targbench.reports.protocol_figures import ProtocolFigures

PAPER_STYLE = Style(2 * len(COLORS) - 1)  # Black and hollow, as no method of a sweep is.


def part_figures(evidence: Evidence, protocol: str) -> list[Figure]:
    looks = styles_for(distinct(evidence.runs, "entry"))
    figures = []
    for whole in boards_of(evidence.parts[protocol], evidence.results.presentations):
        for board in whole.by_dataset():
            styles = {row: Style(i) for i, row in enumerate(board.rows)} | looks
            if board.presentation.figure == "lines" and board.row_axis == METHOD:
                board = _with_paper(board, evidence)
                styles = dict.fromkeys(board.rows, PAPER_STYLE) | styles
            drawing = ProtocolFigures(board, styles, evidence.results.details)
            figures += drawing.draw([board.metric])
            figures += embedding_figures(board, evidence.results.details)
    return figures


def _with_paper(board: Board, evidence: Evidence) -> Board:
    """The published value as a further row that is the same for every seed."""
    cells = dict(board.cells)
    for (row, column), runs in board.cells.items():
        names = (runs[0][name] for name in ("protocol", "dataset", "setting", "method"))
        protocol, dataset, setting, method = names
        if figure := evidence.published(
            Place(protocol, dataset, setting, method, board.metric.name)
        ):
            cells[f"{row}, paper", column] = [
                runs[0] | {"seed": seed, "status": "ok", board.metric.name: figure.mean, "key": ""}
                for seed in board.seeds[column]
            ]
    return replace(board, cells=cells)
