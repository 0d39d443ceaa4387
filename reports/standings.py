"""Who leads on one dataset, by how much, and who cannot be told apart from the leader."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from targbench.reports import cells
from targbench.reports.boards import METHOD, SETTING, Board, average
from targbench.reports.comparable import Run
from targbench.reports.document import DOWN, UP, Cell, Paragraph, Table
from targbench.reports.metrics import Metric
from targbench.reports.scores import name_of_test, tuning_notes, winners
from targbench.reports.statistics import (
    ROUNDING,
    Difference,
    Sample,
    Summary,
    corrected,
    mean,
    summarize,
    t_test,
)


@dataclass(frozen=True)
class Standing:
    """A board of one dataset, with each seed's scores averaged over its settings."""

    board: Board
    metric: Metric

    @cached_property
    def columns(self) -> list[str]:
        return [column for column, seeds in self.board.seeds.items() if seeds]

    @cached_property
    def seeds(self) -> set[int]:
        each = [self.board.seeds[column] for column in self.columns]
        return set.intersection(*each) if each else set()

    @cached_property
    def points(self) -> dict[str, dict[tuple[str, int], float]]:
        return {
            row: {
                (column, seed): value
                for column in self.columns
                for seed, value in self.board.sample(row, column, self.metric.name).items()
                if seed in self.seeds
            }
            for row in self.board.rows
        }

    @cached_property
    def samples(self) -> dict[str, Sample]:
        """Only the rows that have every run: no other can be ranked."""
        return {
            row: {seed: mean([points[c, seed] for c in self.columns]) for seed in self.seeds}
            for row, points in self.points.items()
            if 0 < len(points) == len(self.seeds) * len(self.columns)
        }

    @cached_property
    def ranked(self) -> dict[str, Summary]:
        """Best first."""
        summaries = {row: summarize(sample.values()) for row, sample in self.samples.items()}
        return dict(sorted(summaries.items(), key=lambda item: -self.metric.sign * item[1].mean))

    @cached_property
    def unranked(self) -> list[str]:
        return [row for row in self.board.rows if row not in self.ranked]

    @cached_property
    def tests(self) -> dict[tuple[str, str], Difference]:
        """Better minus worse. The scores choose the leader, so the family is all pairs."""
        samples, paired = self.samples, self.board.paired
        pairs = combinations(self.ranked, 2)
        return corrected({(a, b): t_test(samples[a], samples[b], paired) for a, b in pairs})

    @cached_property
    def best(self) -> list[str]:
        """Empty where an unranked row is ahead on the runs that it has."""
        needed = {(column, seed) for column in self.columns for seed in self.seeds}
        return winners(self.points, needed, self.metric.sign)

    @property
    def level_with_leader(self) -> list[str]:
        leader, *others = self.ranked
        return [row for row in others if not self.tests[leader, row].direction]

    @property
    def lead(self) -> str:
        """The leader's margin over the runner-up, in words."""
        leader, second, *_ = self.ranked
        gap = abs(self.ranked[leader].mean - self.ranked[second].mean)
        if gap < ROUNDING:
            return f"level with {second}"
        return f"{gap:.3f} ahead of {second}" if gap >= 0.0005 else f"barely ahead of {second}"

    @property
    def basis(self) -> str:
        settings = f" and {len(self.columns)} settings" if len(self.columns) > 1 else ""
        return f"mean over {cells.counted(len(self.seeds), 'seed')}{settings}"

    def runs(self, row: str) -> list[Run]:
        return [run for run in self.board.finished(row) if run["seed"] in self.seeds]

    def fit_seconds(self, row: str) -> float | None:
        return average(self.runs(row), "fit_seconds")

    def verdict(self) -> list[Paragraph]:
        if not self.ranked:
            return []
        leader, *others = self.ranked
        score = f"{self.metric.title} {self.ranked[leader].mean:.3f}"
        times = f"One fit takes {cells.seconds(self.fit_seconds(leader)).text}"
        if not others:
            lead, sentences = f"{leader} reaches {score}.", [f"{times}."]
        else:
            level = self.level_with_leader
            verb = "leads" if self.best else "leads the complete entries"
            lead = f"{leader} {verb} with {score}, {self.lead}."
            if len(self.seeds) == 1:
                apart = "One seed cannot show whether that lead is real."
            elif level:
                names = cells.listed(level, 8)
                apart = f"Corrected for all pairs, t-tests cannot tell {names} apart from it."
            else:
                noun = METHOD if self.board.row_axis == METHOD else SETTING
                apart = f"Every other ranked {noun} is significantly behind."
            rival_time = cells.seconds(self.fit_seconds(others[0])).text
            sentences = [apart, f"{times}, against {rival_time} for {others[0]}."]
        sentences.append(f"The score is the {self.basis}.")
        if self.unranked:
            sentences.append(f"Not ranked, for missing runs: {cells.listed(self.unranked, 8)}.")
        if not self.best:
            sentences.append(f"One of those is ahead of {leader} on the runs that it has.")
        sentences += tuning_notes(self.board)
        return [Paragraph(f"{self.board.title}: {lead}", "lead"), Paragraph(" ".join(sentences))]

    def table(self) -> Table:
        rows, leader = [], next(iter(self.ranked), "")
        means = [summary.mean for summary in self.ranked.values()]
        for row, summary in self.ranked.items():
            place, score = means.index(summary.mean) + 1, cells.spread(summary)
            gap = [Cell("", 0.0), Cell(""), Cell("")]
            if test := self.tests.get((leader, row)):
                test = test.reversed()
                holm = cells.marked(cells.p_value(test.p_holm), self.metric.sign * test.direction)
                gap = [cells.number(test.mean, "+.3f"), cells.interval(test), holm]
            best = Cell(score.text, score.value, row in self.best and len(self.points) > 1)
            time = cells.seconds(self.fit_seconds(row))
            rows.append([Cell(row), Cell(str(place), place), best, time, *gap])
        for row in self.unranked:
            have = f"{len(self.points[row])} of {len(self.seeds) * len(self.columns)} runs"
            time = cells.seconds(self.fit_seconds(row))
            rows.append([Cell(row), Cell("unranked"), Cell(have), time, *[Cell("")] * 3])
        header = [self.board.row_axis, "rank", self.metric.title, "fit time", "from leader"]
        notes = [
            f"{cells.capitalized(self.basis)}, ± std over seeds.",
            f"{DOWN} significantly behind the leader {self._test_note}",
            *tuning_notes(self.board),
        ]
        title = f"Leaderboard by {self.metric.title}: {self.board.title}"
        return Table(title, [*header, "95% interval", "Holm p"], rows, notes=notes)

    def pairwise_table(self) -> Table:
        def cell(a: str, b: str) -> Cell:
            if a == b:
                return Cell("")
            test = self.tests.get((a, b)) or self.tests[b, a].reversed()
            return cells.marked(cells.p_value(test.p_holm), self.metric.sign * test.direction)

        return Table(
            f"Holm's p for each pair, on {self.metric.title}: {self.board.title}",
            [self.board.row_axis, *self.ranked],
            [[Cell(a), *(cell(a, b) for b in self.ranked)] for a in self.ranked],
            notes=[
                f"The row is {UP} better or {DOWN} worse than the column {self._test_note}",
                "A large p does not show that two are equal. n/a: one seed, or zero variance.",
            ],
        )

    @property
    def _test_note(self) -> str:
        pairs = cells.counted(len(self.tests), "pair")
        return f"({name_of_test(self.board)}, Holm's correction over {pairs})."


def leaders_table(standings: list[Standing]) -> Table:
    rows = []
    for standing in standings:
        leader, *others = standing.ranked
        level = standing.level_with_leader
        score = cells.spread(standing.ranked[leader])
        rows.append(
            [
                Cell(standing.board.title),
                Cell(f"{leader} (of those with all runs)" if standing.unranked else leader),
                Cell(standing.lead if others else "no rival"),
                Cell(cells.listed(level, 3) if level else "none" * bool(others)),
                Cell(f"{standing.metric.title} {score.text}", score.value),
                cells.seconds(standing.fit_seconds(leader)),
            ]
        )
    header = ["experiment", "leader", "lead", "not told apart from it", "score", "fit time"]
    return Table("The leader of each experiment", header, rows, labels=4)
