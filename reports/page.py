"""What report.html shows, in order. It opens with the answer; the evidence follows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from targbench.reports import standing_figures
from targbench.reports.alerts import alerts_table
from targbench.reports.boards import METHOD
from targbench.reports.charts.styles import Style, styles_for
from targbench.reports.comparable import TUNED, Run, distinct
from targbench.reports.document import Block, Choice, Heading, Paragraph, Table
from targbench.reports.embeddings import embedding_figures
from targbench.reports.metrics import METRICS
from targbench.reports.overall import Overall
from targbench.reports.protocol_figures import ProtocolFigures
from targbench.reports.provenance import caveats, origin_tables, unfinished_table
from targbench.reports.results import Results
from targbench.reports.standings import Standing, leaders_table
from targbench.reports.studies import Study

EXPERIMENT = "Experiment"
MOST_VERDICTS = 2
LEADERBOARD_METRICS = ("auprc", "auroc", "precision_at_k", "precision_at_1pct", "recall_at_1pct")


@dataclass(frozen=True)
class Page:
    results: Results
    runs: Sequence[Run]
    studies: Sequence[Study]
    most_rows: int | None  # Bounds the size: experiments past this many rows get only tables.

    @cached_property
    def standings(self) -> list[Standing]:
        return [standing for study in self.studies for standing in study.standings]

    @cached_property
    def detailed(self) -> list[Standing]:
        """The experiments with figures and details, taking each protocol's datasets in turn."""
        turns = sorted((i, j) for j, s in enumerate(self.studies) for i in range(len(s.standings)))
        kept, rows = [], 0
        for i, j in turns:
            kept.append((j, i))
            rows += 5 + len(self.studies[j].standings[i].board.rows)
            if self.most_rows and rows >= self.most_rows:
                break
        return [self.studies[j].standings[i] for j, i in sorted(kept)]

    @cached_property
    def styles(self) -> dict[str, Style]:
        boards = [board for study in self.studies for board in study.boards]
        sweeps = (board.rows for board in boards if board.row_axis != METHOD)
        settings = {row: Style(i) for rows in sweeps for i, row in enumerate(rows)}
        # A tuned entry never shares a figure with its default, so it can look the same.
        names = {entry: entry.replace(TUNED, "") for entry in distinct(self.runs, "entry")}
        looks = styles_for(names.values())
        return settings | {entry: looks[name] for entry, name in names.items()}

    def blocks(self) -> list[Block]:
        details, styles = self.results.details, self.styles
        overalls = [study.overall for study in self.studies if study.overall]
        sections: dict[str, Sequence[Block]] = {
            "Leaderboard": self._leaderboards(overalls),
            "Protocols": [block for study in self.studies for block in self._protocol(study)],
            "Pairwise tests": self._each(lambda s: [s.pairwise_table()] if s.tests else []),
            "Across datasets": [
                figure for one in overalls for figure in standing_figures.rank_figures(one, styles)
            ],
            "Time": self._each(self._time) if len(self.standings) > 1 else [],
            "Precision and recall": self._each(
                lambda s: standing_figures.precision_recall(s, styles, details)
            ),
            "Top alerts": self._each(
                lambda s: [standing_figures.alert_shares(s), alerts_table(s, details)]
            ),
            "Embeddings": self._each(lambda s: embedding_figures(s.board, details)),
            "Missing runs": [table for table in [unfinished_table(self.runs)] if table.rows],
            "Provenance": [
                *(Paragraph(command, "command") for command in self.results.commands),
                *(table for table in origin_tables(self.runs) if table.rows),
            ],
        }
        shown = ([Heading(title), *blocks] for title, blocks in sections.items() if blocks)
        return [*self._answer(), *(block for section in shown for block in section)]

    def _answer(self) -> list[Block]:
        # With many experiments, the widest comparisons speak and the table lists the rest.
        widest = sorted(self.studies, key=lambda study: (not study.overall, -len(study.runs)))
        verdicts = [verdict for study in widest for verdict in study.verdicts()]
        told = verdicts if len(verdicts) <= MOST_VERDICTS else verdicts[:1]
        blocks: list[Block] = [paragraph for verdict in told for paragraph in verdict]
        if not self.standings:
            blocks.append(Paragraph("No entry has all of its runs, so none is ranked.", "lead"))
        if len(self.standings) > 1:
            return [*blocks, leaders_table(self.standings), *caveats(self.runs)]
        blocks += caveats(self.runs)
        for standing in self.standings:
            blocks += [standing_figures.ranking(standing, self.styles), *self._time(standing)]
        return blocks

    def _time(self, standing: Standing) -> list[Block]:
        if len(standing.ranked) < 2:
            return []
        return [standing_figures.accuracy_against_time(standing, self.styles)]

    def _each(self, view: Callable[[Standing], Sequence[Block]]) -> list[Block]:
        views = {standing.board.title: view(standing) for standing in self.detailed}
        options = {title: blocks for title, blocks in views.items() if blocks}
        return [Choice(EXPERIMENT, options)] if options else []

    def _leaderboards(self, overalls: Sequence[Overall]) -> list[Block]:
        options = {one.title: _by_metric(one.standings, _rank_table) for one in overalls}
        for standing in self.detailed:
            options[standing.board.title] = _by_metric([standing], lambda one: one[0].table())
        blocks: list[Block] = [Choice(EXPERIMENT, options)] if options else []
        if len(self.detailed) < len(self.standings):
            count = f"{len(self.detailed)} of the {len(self.standings)} experiments"
            note = f"To keep this page small, only {count} have figures and details."
            blocks.append(Paragraph(f"{note} All of them have their tables under Protocols."))
        return blocks

    def _protocol(self, study: Study) -> list[Block]:
        details, options = self.results.details, {}
        drawn = {standing.board.title for standing in self.detailed}
        ranked = {standing.board.title for standing in study.standings}
        for board in study.boards:
            means, tests = study.tables(board, details)
            figures = [
                figure
                for part in board.by_dataset()
                if part.title in drawn or part.title not in ranked
                for figure in ProtocolFigures(part, self.styles, details).draw(study.metrics)
            ]
            blocks: list[Block] = [*figures, *means, *tests]
            options[board.title] = blocks or [Paragraph("No run finished.")]
        about = study.boards[0].presentation.description
        return [Heading(study.title, 2), Paragraph(about), Choice(EXPERIMENT, options)]


def _by_metric(
    standings: Sequence[Standing], tabulate: Callable[[Sequence[Standing]], Table | None]
) -> list[Block]:
    lead, options = standings[0].metric, {}
    for metric in dict.fromkeys([lead, *(METRICS[name] for name in LEADERBOARD_METRICS)]):
        ranked = standings if metric == lead else [Standing(s.board, metric) for s in standings]
        if all(s.ranked for s in ranked) and (table := tabulate(ranked)):
            options[metric.title] = [table]
    return [Choice("Metric", options)]


def _rank_table(standings: Sequence[Standing]) -> Table | None:
    overall = Overall.of(standings)
    return overall.table() if overall else None
