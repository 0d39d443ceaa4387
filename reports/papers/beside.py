"""Tables that set the published figures beside the measured ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from targbench.reports import cells
from targbench.reports.boards import value_of
from targbench.reports.document import Cell, Record, Table
from targbench.reports.papers.evidence import Evidence
from targbench.reports.papers.published import Place
from targbench.reports.statistics import mean, summarize

Rows = Mapping[str, Sequence[Place]]  # For each row's name, a place for each column.


@dataclass(frozen=True)
class Beside:
    """One dataset's tables for one protocol."""

    evidence: Evidence
    protocol: str
    dataset: str
    percent: bool = False

    @property
    def settings(self) -> list[str]:
        return self.evidence.settings(self.protocol, self.dataset)

    def place(self, setting: str, method: str, metric: str) -> Place:
        return Place(self.protocol, self.dataset, setting, method, metric)

    def by_method(self, title: str, methods: Sequence[str], metrics: Mapping[str, str]) -> Table:
        """`metrics` gives each one's title."""
        rows = {
            self.evidence.name(m): [self.place("", m, metric) for metric in metrics]
            for m in methods
        }
        return self.across(title, "method", list(metrics.values()), rows)

    def by_setting(
        self, title: str, methods: Sequence[str], metric: str, means: bool = False
    ) -> Table:
        rows = {
            self.evidence.name(m): [self.place(s, m, metric) for s in self.settings]
            for m in methods
        }
        axis = self.settings[0].partition("=")[0]
        columns = [value_of(setting, axis) for setting in self.settings]
        return self.stacked(f"{title} by {axis}", "method", columns, rows, means)

    def across(self, title: str, axis: str, columns: Sequence[str], rows: Rows) -> Table:
        """The paper's column, then ours, for each of a few metrics; the first gets a difference."""
        header, parts = [axis], [[Cell(name) for name in rows]]
        for i, column in enumerate(columns):
            places = [row[i] for row in rows.values()]
            published = any(map(self.evidence.published, places))
            measured = any(map(self.evidence.runs_at, places))
            for shown, name, cell in (
                (published, f"{column}, paper", self.paper),
                (measured, f"{column}, ours", self.ours),
                (published and measured and i == 0, "difference", self.difference),
            ):
                if shown:
                    header.append(name)
                    parts.append(list(map(cell, places)))
        body = [row for row in zip(*parts, strict=True) if any(cell.text for cell in row[1:])]
        return self._table(title, header, body, rows, labels=1)

    def stacked(
        self, title: str, axis: str, columns: Sequence[str], rows: Rows, means: bool = False
    ) -> Table:
        """The paper's row above ours, for a sweep with many columns."""
        body = []
        for name, places in rows.items():
            for shown, source, cell in (
                (any(map(self.evidence.published, places)), "paper", self.paper),
                (any(map(self.evidence.runs_at, places)), "ours", self.ours),
            ):
                if shown:
                    figures = list(map(cell, places))
                    body.append([Cell(name), Cell(source), *[self.mean(figures)] * means, *figures])
        return self._table(title, [axis, "from", *["mean"] * means, *columns], body, rows, labels=2)

    def paper(self, place: Place) -> Cell:
        if not (figure := self.evidence.published(place)):
            return Cell("")
        if not figure.printed:
            return Cell(f"≈ {figure.mean:.2f}", figure.mean)
        return self._spread(figure.mean, figure.std)

    def ours(self, place: Place) -> Cell:
        """A mean over fewer seeds than were asked for has no value, and so enters nothing else."""
        if not (sample := self.evidence.measured(place)):
            status = next((run["status"] for run in self.evidence.runs_at(place)), "not run")
            return Cell(cells.ABSENT if status == "ok" else status)
        summary = summarize(sample.values())
        cell = self._spread(summary.mean, summary.std)
        if self.evidence.is_complete(place):
            return cell
        return Cell(f"{cell.text} ({summary.n}/{len(self.evidence.seeds[place.protocol])})")

    def difference(self, place: Place) -> Cell:
        ours, paper = self.ours(place).value, self.paper(place).value
        if ours is None or paper is None:
            return Cell("")
        return Cell(self._number(ours - paper, sign="+"), ours - paper)

    def mean(self, figures: Sequence[Cell]) -> Cell:
        values = [cell.value for cell in figures if cell.value is not None]
        return self._spread(mean(values), None) if len(values) == len(figures) else Cell("")

    def _spread(self, value: float, std: float | None) -> Cell:
        return Cell(" ± ".join(self._number(x) for x in (value, std) if x is not None), value)

    def _number(self, value: float, sign: str = "") -> str:
        return format(100 * value, f"{sign}.1f") if self.percent else format(value, f"{sign}.3f")

    def _table(
        self, title: str, header: list[str], body: Sequence[Sequence[Cell]], rows: Rows, labels: int
    ) -> Table:
        places = [place for row in rows.values() for place in row]
        return Table(
            f"{title}: {self.dataset}",
            header,
            body,
            notes=self._notes(places),
            records=[record for place in places if (record := self._record(place))],
            labels=labels,
        )

    def _notes(self, places: Sequence[Place]) -> list[str]:
        evidence, notes = self.evidence, ["In percent."] * self.percent
        figures = list(filter(None, map(evidence.published, places)))
        if any(map(evidence.runs_at, places)):
            n = len(evidence.seeds[self.protocol])
            spread = f"mean ± standard deviation over {n} seeds" if n > 1 else "one seed"
            notes.append(f"Ours: {spread}.")
        else:
            notes.append("This dataset was not run.")
        if any(evidence.measured(place) and not evidence.is_complete(place) for place in places):
            notes.append("(a/b): only a of b runs have a result.")
        if not all(figure.printed for figure in figures):
            notes.append("≈: read from the paper's plot.")
        if figures and self.dataset != (theirs := evidence.counterpart(self.dataset)):
            notes.append(f"The paper's figures are for {theirs}, and ours for its stand-in.")
        return notes

    def _record(self, place: Place) -> Record | None:
        figure, sample = self.evidence.published(place), self.evidence.measured(place)
        if not figure and not sample:
            return None
        paper = {"published": figure.mean, "published_std": figure.std} if figure else {}
        return {**vars(place), **paper, **(vars(summarize(sample.values())) if sample else {})}


def each_dataset(evidence: Evidence, protocol: str, percent: bool = False) -> list[Beside]:
    """Those that ran, then the paper's others, so that every published figure is shown."""
    names = [*evidence.datasets(protocol), *evidence.datasets_not_run(protocol)]
    return [Beside(evidence, protocol, name, percent) for name in names]
