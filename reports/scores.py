"""A board's tables of means, and its t-tests against the reference."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from targbench.reports import cells
from targbench.reports.boards import Board, average, value_of
from targbench.reports.comparable import Run
from targbench.reports.document import DOWN, UP, Cell, Record, Table
from targbench.reports.metrics import Metric
from targbench.reports.provenance import caveats
from targbench.reports.statistics import (
    LEVEL,
    ROUNDING,
    Difference,
    Key,
    Sample,
    corrected,
    mean,
    summarize,
    t_test,
)


def winners(samples: Mapping[str, Mapping[Key, float]], seeds: set[Key], sign: int) -> list[str]:
    """The best of the rows that have every seed.

    Nobody wins by a missing run: not the row that lacks it, and not a rival that this row beats on
    the seeds that it has.
    """
    complete = {row: sign * mean(s.values()) for row, s in samples.items() if s and set(s) == seeds}
    top = max(complete.values(), default=0.0)
    return [
        row
        for row, score in complete.items()
        if score > top - ROUNDING
        and not any(
            sign * mean([value - samples[row][seed] for seed, value in rival.items()]) > ROUNDING
            for rival in samples.values()
            if rival
        )
    ]


def name_of_test(board: Board) -> str:
    return "t-test paired by seed" if board.paired else "Welch's t-test"


def tuning_notes(board: Board) -> list[str]:
    tuned = [run for run in board.finished() if run["tuned_trials"]]
    if not tuned:
        return []
    trials = cells.span([run["tuned_trials"] for run in tuned])
    labels = cells.span([run["tuning_labels"] or 0 for run in tuned], ",.0f")
    return [f"Tuning used {trials} trials and {labels} validation labels a run."]


def identity(run: Run) -> Record:
    """The columns that say whose numbers a record holds."""
    names = {"dataset": run["source"], "setting": run["setting"], "method": run["entry"]}
    return {"protocol": run["protocol"], "split": run["split"], **names}


@dataclass(frozen=True)
class Scores:
    """One metric on one board. Its tests are one family for Holm's correction."""

    board: Board
    metric: Metric

    @cached_property
    def samples(self) -> dict[tuple[str, str], Sample]:
        return {key: self.board.sample(*key, self.metric.name) for key in self.board.cells}

    @cached_property
    def tests(self) -> dict[tuple[str, str], Difference]:
        reference, paired = self.board.reference, self.board.paired
        return corrected(
            {
                (row, column): t_test(sample, self.samples.get((reference, column), {}), paired)
                for (row, column), sample in self.samples.items()
                if sample and row != reference
            }
        )

    def outcome(self, row: str, column: str) -> int:
        """+1 if significantly better than the reference, -1 if worse, else 0."""
        test = self.tests.get((row, column))
        return self.metric.sign * test.direction if test else 0

    def table(self) -> Table:
        board = self.board
        columns = [self._column(column) for column in board.columns]
        prevalences = [average(board.finished(column=c), "prevalence") for c in board.columns]
        return Table(
            f"{cells.capitalized(self.metric.title)}, mean ± std: {board.title}",
            [board.row_axis, *board.columns],
            list(zip(map(Cell, board.rows), *columns, strict=True)),
            footer=[
                [Cell("n (seeds)"), *(Cell(str(len(seeds))) for seeds in board.seeds.values())],
                [Cell("prevalence"), *map(cells.number, prevalences)],
            ],
            notes=self._notes(),
            records=[self._record(*key) for key in board.cells],
            caveats=[paragraph.text for paragraph in caveats(board.runs)],
        )

    def tests_table(self) -> Table:
        board, rows = self.board, []
        for row in board.rows:
            for column in board.columns:
                if test := self.tests.get((row, column)):
                    holm = cells.marked(cells.p_value(test.p_holm), self.outcome(row, column))
                    rows.append(
                        [
                            *(
                                Cell(row),
                                Cell(value_of(column, board.column_axis)),
                                Cell(str(test.n), test.n),
                            ),
                            *(cells.number(test.mean, "+.3f"), cells.interval(test)),
                            *(cells.p_value(test.p), holm),
                        ]
                    )
        return Table(
            f"Difference in {self.metric.title} from {board.reference}: {board.title}",
            [board.row_axis, board.column_axis, "n", "difference", "95% interval", "p", "Holm p"],
            rows,
            notes=[f"Two-sided {name_of_test(board)}; Holm's correction within this table."],
            labels=2,
        )

    def _column(self, column: str) -> list[Cell]:
        board = self.board
        samples = {row: self.samples.get((row, column), {}) for row in board.rows}
        best = winners(samples, board.seeds[column], self.metric.sign) if len(samples) > 1 else []
        shown = []
        for row, sample in samples.items():
            if not sample:
                statuses = Counter(run["status"] for run in board.select(row, column))
                status = max(statuses, key=statuses.__getitem__, default="not run")
                shown.append(Cell(cells.ABSENT if status == "ok" else status))
                continue
            cell, n = cells.spread(summarize(sample.values())), len(board.seeds[column])
            text = cell.text if len(sample) == n else f"{cell.text} ({len(sample)}/{n})"
            shown.append(
                Cell(text, cell.value, row in best, cells.MARKS[self.outcome(row, column)])
            )
        return shown

    def _notes(self) -> list[str]:
        board, notes = self.board, []
        if self.metric.sign < 0:
            notes.append(f"For {self.metric.title}, less is better.")
        counts = [len(seeds) for seeds in board.seeds.values() if seeds]
        if any(test.p is not None for test in self.tests.values()):
            notes.append(
                f"{UP} better, {DOWN} worse than {board.reference} ({name_of_test(board)}, "
                f"n = {cells.span(counts)}, Holm's p < {LEVEL})."
            )
        elif counts and max(counts) == 1:
            notes.append("One seed: standard deviations and tests are n/a.")
        if any(0 < len(s) < len(board.seeds[column]) for (_, column), s in self.samples.items()):
            notes.append("(a/b): only a of b runs count, so it cannot be the best.")
        return notes + tuning_notes(board)

    def _record(self, row: str, column: str) -> Record:
        sample, test = self.samples[row, column], self.tests.get((row, column))
        summary = summarize(sample.values()) if sample else None
        low, high = (test and test.interval) or (None, None)
        runs = self.board.select(row, column)
        return {
            **identity(runs[0]),
            "metric": self.metric.name,
            "mean": summary.mean if summary else None,
            "std": summary.std if summary else None,
            "n": len(sample),
            "missing": len(self.board.seeds[column] | {run["seed"] for run in runs}) - len(sample),
            "prevalence": average(runs, "prevalence"),
            "reference": self.board.reference,
            "test": test.test if test else None,
            "difference": test.mean if test else None,
            "interval_low": low,
            "interval_high": high,
            "p": test.p if test else None,
            "p_holm": test.p_holm if test else None,
            "no_test_because": test.reason if test else None,
            "tuning_labels": average(runs, "tuning_labels"),
            "caveat": runs[0]["caveat"],
        }


def side_by_side(scores: Sequence[Scores]) -> Table:
    """Several metrics of a board that has one column, as one table."""
    board, tables = scores[0].board, [one.table() for one in scores]

    def joined(parts: Iterable[Sequence[Sequence[Cell]]]) -> list[list[Cell]]:
        return [[same[0][0], *(row[1] for row in same)] for same in zip(*parts, strict=True)]

    return replace(
        tables[0],
        title=f"Mean ± std: {board.title_of(board.columns[0])}",
        header=[board.row_axis, *(one.metric.title for one in scores)],
        rows=joined(table.rows for table in tables),
        footer=joined(table.footer for table in tables),
        notes=list(dict.fromkeys(note for table in tables for note in table.notes)),
        records=[record for table in tables for record in table.records],
    )
