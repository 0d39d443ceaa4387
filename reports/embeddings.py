"""The t-SNE picture of training, perturbed, normal and anomalous samples."""

from targbench.reports.boards import Board
from targbench.reports.charts.scene import Figure
from targbench.reports.charts.styles import Style
from targbench.reports.charts.xy import clouds
from targbench.reports.details import Details, recorded

GROUPS = {
    "training": ("training", Style(1)),
    "perturbed": ("perturbed", Style(4)),
    "normal": ("normal test", Style(2)),
    "anomalous": ("anomalous test", Style(3)),
}
CAPTION = "A sample of the first seed's rows. Distances between far groups mean little in t-SNE."


def embedding_figures(board: Board, details: Details) -> list[Figure]:
    figures = []
    for row, column in board.cells:
        runs = sorted(board.finished(row, column), key=lambda run: run["seed"])
        for found in recorded(runs, details, "embedding")[:1]:
            groups = {
                label: (style, found[g]) for g, (label, style) in GROUPS.items() if g in found
            }
            title = f"Embedding by t-SNE: {row}, {board.title_of(column)}"
            figures.append(clouds(title, CAPTION, groups))
    return figures
