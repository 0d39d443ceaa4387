"""Who leads across datasets. Each dataset counts once, whatever its number of settings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from targbench.reports import cells
from targbench.reports.boards import Board
from targbench.reports.document import Cell, Paragraph, Record, Table
from targbench.reports.ranks import Ranks, rank_methods
from targbench.reports.standings import Standing
from targbench.reports.statistics import LEVEL, corrected, mean, t_test


@dataclass(frozen=True)
class Overall:
    """The standings of one protocol on different datasets."""

    standings: Sequence[Standing]

    @classmethod
    def of(cls, standings: Sequence[Standing]) -> "Overall | None":
        """None without two datasets and two rows to rank. Versions of a dataset count once."""
        by_name = {s.board.runs[0]["dataset"]: s for s in standings if s.ranked}
        by_content = {s.board.runs[0]["data_key"] or name: s for name, s in by_name.items()}
        overall = cls(list(by_content.values()))
        return overall if len(by_content) > 1 and len(overall.rows) > 1 else None

    @property
    def board(self) -> Board:
        return self.standings[0].board

    @property
    def title(self) -> str:
        return self.board.qualified(f"{self.board.protocol} across {len(self.standings)} datasets")

    @cached_property
    def rows(self) -> list[str]:
        return [row for row in self.board.rows if all(row in s.ranked for s in self.standings)]

    @cached_property
    def ranks(self) -> Ranks:
        scores = [[s.metric.sign * s.ranked[row].mean for row in self.rows] for s in self.standings]
        return rank_methods(np.array(scores))

    def fit_seconds(self, row: str) -> float:
        return mean([standing.fit_seconds(row) or 0.0 for standing in self.standings])

    def verdict(self) -> list[Paragraph]:
        ranks = self.ranks
        first, second, *_ = ranks.order
        leader, rival = self.rows[first], self.rows[second]
        verb = "shares" if ranks.means[first] == ranks.means[second] else "has"
        lead = (
            f"{self.title}: {leader} {verb} the best mean rank by "
            f"{self.standings[0].metric.title}, {ranks.means[first]:.2f} against "
            f"{ranks.means[second]:.2f} for {rival}."
        )
        level = [self.rows[i] for i in ranks.order[1:] if not ranks.differ(first, i)]
        if ranks.p_holm is None:
            apart = self._too_few
        elif level:
            apart = f"These datasets cannot tell {cells.listed(level, 8)} apart from it."
        else:
            apart = "Every other ranked entry is significantly behind."
        own, other = (cells.seconds(self.fit_seconds(row)).text for row in (leader, rival))
        times = f"One fit takes {own} on average, against {other} for {rival}."
        return [Paragraph(lead, "lead"), Paragraph(" ".join([apart, times, *self._left_out]))]

    def table(self) -> Table:
        ranks, metric = self.ranks, self.standings[0].metric
        reference = self.board.reference
        if reference not in self.rows:
            reference = self.rows[0]
        tests = corrected(
            {
                (row, i): t_test(s.samples[row], s.samples[reference], s.board.paired)
                for i, s in enumerate(self.standings)
                for row in self.rows
                if row != reference
            }
        )
        tally = Counter((row, metric.sign * test.direction) for (row, _), test in tests.items())
        rows, base = [], self.rows.index(reference)
        records: list[Record] = []
        for i in ranks.order:
            row, rank, (low, high) = self.rows[i], ranks.means[i], ranks.intervals[i]
            wins, ties, losses = (tally[row, outcome] for outcome in (1, 0, -1))
            p = (ranks.p_holm or {}).get((min(i, base), max(i, base)))
            versus = [Cell(""), Cell("")]
            if i != base:
                direction = ranks.differ(i, base) * (1 if rank < ranks.means[base] else -1)
                versus = [
                    Cell(f"{wins} / {ties} / {losses}", wins - losses),
                    cells.marked(cells.p_value(p), direction),
                ]
            place = Cell(f"{rank:.2f}", rank, rank == min(ranks.means))
            interval = Cell(f"[{low:.2f}, {high:.2f}]", low)
            rows.append([Cell(row), place, interval, *versus, cells.seconds(self.fit_seconds(row))])
            records.append(
                {
                    **{"protocol": self.board.protocol, "split": self.board.runs[0]["split"]},
                    **{"method": row, "metric": f"mean_rank/{metric.name}", "mean": rank},
                    **{"n": len(self.standings), "interval_low": low, "interval_high": high},
                    **{"reference": reference, "test": "Wilcoxon", "p_holm": p},
                    **{"wins": wins, "ties": ties, "losses": losses},
                }
            )
        notes = [
            "Intervals resample the datasets.",
            f"Wins and losses are significant differences from {reference} (t-tests, Holm's "
            f"p < {LEVEL}); a tie is anything else.",
            f"Friedman's p: {cells.p_value(ranks.friedman_p).text}.",
            self._too_few
            if ranks.p_holm is None
            else f"Holm p: Wilcoxon's test against {reference}, corrected over all pairs.",
            *self._left_out,
        ]
        header = ["mean rank", "95% interval", "win / tie / loss", "Holm p", "fit time"]
        title = f"Mean rank by {metric.title}: {self.title}"
        return Table(title, [self.board.row_axis, *header], rows, notes=notes, records=records)

    @property
    def _too_few(self) -> str:
        return (
            f"{len(self.standings)} datasets are too few to tell any of {len(self.rows)} entries "
            "apart with Wilcoxon's test and Holm's correction."
        )

    @property
    def _left_out(self) -> list[str]:
        every = dict.fromkeys(row for s in self.standings for row in s.board.rows)
        absent = [row for row in every if row not in self.rows]
        return [f"Not ranked, for missing runs: {cells.listed(absent, 8)}."] if absent else []
