"""Runs laid out for comparison: contenders in rows, and a column for each setting or dataset."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter

from targbench.reports.comparable import TUNED, Run, distinct, grouped
from targbench.reports.metrics import Metric, metric_named
from targbench.reports.results import Presentation, ReportError
from targbench.reports.statistics import Sample, mean

METHOD, DATASET, SETTING = "method", "dataset", "setting"
TWO_WAY_FIGURES = ("heatmap", "lines")  # These spread a sweep over rows and columns.
USUAL_REFERENCES = ("targad", "plad")


@dataclass(frozen=True, eq=False)
class Board:
    """The runs in one column share their data and splits, so its rows can be compared.

    Rows are methods, or the values of a parameter where a protocol sweeps a single method.
    """

    presentation: Presentation
    metric: Metric
    against: str | None
    qualifiers: tuple[str, ...]  # What all of its runs share, and the title must say.
    row_axis: str
    column_axis: str
    cells: Mapping[tuple[str, str], Sequence[Run]]

    @cached_property
    def runs(self) -> list[Run]:
        return [run for cell in self.cells.values() for run in cell]

    @cached_property
    def rows(self) -> list[str]:
        return list(dict.fromkeys(row for row, _ in self.cells))

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for _, column in self.cells))

    @cached_property
    def sources(self) -> list[str]:
        return distinct(self.runs, "source")

    @cached_property
    def seeds(self) -> dict[str, set[int]]:
        """For each column, the seeds that some row finished: what a complete row needs."""
        return {
            column: {run["seed"] for run in self.finished(column=column)} for column in self.columns
        }

    @cached_property
    def paired(self) -> bool:
        return all(run["paired"] for run in self.finished())

    @cached_property
    def reference(self) -> str:
        """The row that the others are tested against. Of two versions, the later."""
        for name in (self.against, *USUAL_REFERENCES):
            for row in reversed(self.rows):
                if name in self.names(row) and (name == self.against or self.finished(row)):
                    return row
        return next(filter(self.finished, self.rows), self.rows[0])

    @property
    def protocol(self) -> str:
        return str(self.runs[0]["protocol"])

    @property
    def title(self) -> str:
        where = f" on {self.sources[0]}" if len(self.sources) == 1 else ""
        return self.qualified(self.protocol + where)

    def title_of(self, column: str) -> str:
        if self.column_axis == DATASET:
            return self.qualified(f"{self.protocol} on {column}")
        return f"{self.title}, {column}"

    def qualified(self, name: str) -> str:
        return f"{name} ({', '.join(self.qualifiers)})" if self.qualifiers else name

    def names(self, row: str) -> list[str]:
        """What `against` may call a row."""
        if self.row_axis != METHOD:
            return [row]
        method = self.select(row)[0]["method"]
        return [method.removesuffix(TUNED), method, row]

    def select(self, row: str | None = None, column: str | None = None) -> list[Run]:
        rows = self.rows if row is None else [row]
        columns = self.columns if column is None else [column]
        return [run for r in rows for c in columns for run in self.cells.get((r, c), ())]

    def finished(self, row: str | None = None, column: str | None = None) -> list[Run]:
        return [run for run in self.select(row, column) if run["status"] == "ok"]

    def sample(self, row: str, column: str, metric: str) -> Sample:
        runs = self.finished(row, column)
        return {run["seed"]: run[metric] for run in runs if run[metric] is not None}

    def by_dataset(self) -> list["Board"]:
        if self.column_axis != DATASET:
            return [self]
        return [
            replace(self, cells={key: runs for key, runs in self.cells.items() if key[1] == column})
            for column in self.columns
        ]


def average(runs: Iterable[Run], column: str) -> float | None:
    values = [run[column] for run in runs if run[column] is not None]
    return mean(values) if values else None


def value_of(label: str, axis: str) -> str:
    """A row's or column's label, where the axis is already named."""
    return label if axis in (METHOD, DATASET) else label.removeprefix(f"{axis}=")


def boards_of(
    runs: Sequence[Run],
    presentations: Mapping[str, Presentation],
    against: str | None = None,
    metric: str | None = None,
) -> list[Board]:
    """Split rules never share a board, nor do default and tuned entries."""
    if metric and all(run[metric_named(metric).name] is None for run in runs):
        raise ReportError(f"None of these runs has a value for {metric!r}. Choose another metric.")
    boards = []
    several_rules = len(distinct(runs, "split")) > 1
    studies = grouped(runs, lambda r: (r["protocol"], r["split"], r["method"].endswith(TUNED)))
    for (protocol, rule, tuned), study in studies.items():
        shown = presentations.get(protocol, Presentation(protocol))
        qualifiers = (f"{rule} split",) * several_rules + ("tuned",) * tuned
        blank = Board(shown, metric_named(metric or shown.metric), against, qualifiers, "", "", {})
        boards += _lay_out(blank, study)
    names = [name for board in boards for row in board.rows for name in board.names(row)]
    if against is not None and against not in (valid := [*names, *distinct(runs, "method")]):
        raise ReportError.unknown("reference", against, valid)
    return boards


def _lay_out(blank: Board, runs: list[Run]) -> list[Board]:
    settings = {label: label.split(";") for label in grouped(runs, itemgetter("setting"))}
    first = next(iter(settings.values()))
    shared = [term for term in first if term and all(term in other for other in settings.values())]
    swept = _swept_axes(runs, settings)
    if blank.presentation.figure in TWO_WAY_FIGURES:
        swept = swept[:1]
    named = [runs[0]["entry"]] if swept else []
    row_axis = _axis_name(swept) if swept else METHOD
    blank = replace(blank, qualifiers=(*named, *shared, *blank.qualifiers), row_axis=row_axis)
    down = {label: ";".join(t for t in ts if _axis(t) in swept) for label, ts in settings.items()}
    across = {
        label: [term for term in terms if term and term not in shared and _axis(term) not in swept]
        for label, terms in settings.items()
    }

    def board(part: list[Run], column_axis: str, column: Callable[[Run], str]) -> Board:
        cells = grouped(part, lambda run: (down[run["setting"]] or run["entry"], column(run)))
        return replace(blank, column_axis=column_axis, cells=cells)

    if not any(across.values()):
        return [board(runs, DATASET, itemgetter("source"))]
    axis = _axis_name({_axis(term) for terms in across.values() for term in terms})
    parts = grouped(runs, itemgetter("source")).values()
    return [
        board(p, axis, lambda run: ";".join(across[run["setting"]]) or "default") for p in parts
    ]


def _axis(term: str) -> str:
    return term.partition("=")[0]


def _axis_name(axes: Collection[str]) -> str:
    [name] = axes if len(axes) == 1 else [SETTING]
    return SETTING if name in (METHOD, DATASET) else name


def _swept_axes(runs: list[Run], settings: Mapping[str, list[str]]) -> list[str]:
    """For a lone method, the axes that vary while the split stays the same."""
    if len(distinct(runs, "entry")) > 1:
        return []
    finished, swept = [run for run in runs if run["status"] == "ok"], []
    for axis in map(_axis, next(iter(settings.values()))):
        values = {tuple(t for t in terms if _axis(t) == axis) for terms in settings.values()}
        rest = {s: tuple(t for t in terms if _axis(t) != axis) for s, terms in settings.items()}
        splits = {(r["source"], r["seed"], rest[r["setting"]], r["split_key"]) for r in finished}
        places = {split[:3] for split in splits}
        if all(values) and len(splits) == len(places) < len(finished):
            swept.append(axis)
    return swept
