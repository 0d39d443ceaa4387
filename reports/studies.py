"""A protocol's results under one split rule: its boards, standings and ranks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from targbench.reports.boards import Board
from targbench.reports.comparable import Run
from targbench.reports.details import Details, three_way_tables
from targbench.reports.document import Paragraph, Table
from targbench.reports.metrics import METRICS, Metric
from targbench.reports.overall import Overall
from targbench.reports.scores import Scores, side_by_side
from targbench.reports.standings import Standing


@dataclass(frozen=True)
class Study:
    """Boards that differ only in their dataset."""

    boards: Sequence[Board]

    @property
    def title(self) -> str:
        return self.boards[0].qualified(self.boards[0].presentation.title)

    @property
    def runs(self) -> list[Run]:
        return [run for board in self.boards for run in board.runs]

    @property
    def metrics(self) -> list[Metric]:
        """The leading metric, and the one that is read beside it."""
        lead = self.boards[0].metric
        return [lead, METRICS["auprc" if lead.name == "auroc" else "auroc"]]

    @cached_property
    def standings(self) -> list[Standing]:
        every = (Standing(b, b.metric) for board in self.boards for b in board.by_dataset())
        return [standing for standing in every if standing.ranked]

    @cached_property
    def overall(self) -> Overall | None:
        return Overall.of(self.standings)

    def verdicts(self) -> list[list[Paragraph]]:
        return [one.verdict() for one in ([self.overall] if self.overall else self.standings)]

    def tables(self, board: Board, details: Details) -> tuple[list[Table], list[Table]]:
        """A board's tables of means, and its table of tests if it has one."""
        if not board.finished():
            return [], []
        scores = [Scores(board, metric) for metric in self.metrics]
        means = [side_by_side(scores)] if len(board.columns) == 1 else [s.table() for s in scores]
        means += three_way_tables(board, details)
        return means, [scores[0].tests_table()] if scores[0].tests else []


def studies_of(boards: Sequence[Board]) -> list[Study]:
    groups = groupby(boards, lambda board: (board.protocol, board.qualifiers))
    return [Study(list(group)) for _, group in groups]
