"""The figure that a protocol asks for: lines, a heat map, bars, training curves or weights."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from targbench.reports.boards import DATASET, METHOD, Board, value_of
from targbench.reports.cells import capitalized
from targbench.reports.charts.axes import categorical, linear
from targbench.reports.charts.rows import Estimate, estimates, heat_map
from targbench.reports.charts.scene import Figure
from targbench.reports.charts.styles import Style
from targbench.reports.charts.xy import Series, lines
from targbench.reports.details import ROLES, Details, recorded
from targbench.reports.metrics import Metric
from targbench.reports.statistics import Summary, summarize

Curve = tuple[Sequence[float], Sequence[float | None]]
ROLE_STYLES = {"normal": Style(1), "target": Style(0), "nontarget": Style(2)}
MEAN = "Mean over seeds."


def mean_curve(curves: Iterable[Curve]) -> dict[float, Summary]:
    values = defaultdict(list)
    for xs, ys in curves:
        for x, y in zip(xs, ys, strict=True):
            if y is not None:
                values[x].append(y)
    return {x: summarize(values[x]) for x in sorted(values)}


def bars(title: str, caption: str, metric: Metric, rows: Iterable[Series]) -> Figure:
    """A bar for the one point of each series."""
    found = {}
    for row in rows:
        [point] = row.points.values()
        reach = point.std or 0.0
        found[row.label] = Estimate(row.style, point.mean, point.mean - reach, point.mean + reach)
    caption += " Whiskers: ± one standard deviation." * any(e.high > e.low for e in found.values())
    return estimates(title, caption, metric.title, found, bars=True)


@dataclass(frozen=True)
class ProtocolFigures:
    """The figures of a board of one dataset."""

    board: Board
    styles: Mapping[str, Style]  # By row, and by entry.
    details: Details

    def draw(self, metrics: Sequence[Metric]) -> list[Figure]:
        match self.board.presentation.figure:
            case "none":
                return []
            case "curves":
                return [figure for c in self.board.columns for figure in self._training(c)]
            case "weights":
                return [figure for cell in self.board.cells for figure in self._weights(*cell)]
            case "bars":
                return self._scores(self.board.metric)
        return [figure for metric in metrics for figure in self._scores(metric)]

    def _scores(self, metric: Metric) -> list[Figure]:
        board, series, partial = self.board, [], False
        for row in board.rows:
            points: dict[float, Summary] = {}
            for place, column in enumerate(board.columns):
                sample = board.sample(row, column, metric.name)
                if sample and set(sample) == board.seeds[column]:
                    points[place] = summarize(sample.values())
                else:
                    partial = True
            series += [Series(row, self.styles[row], points)] if points else []
        if not series:
            return []
        title = f"{capitalized(metric.title)}: {board.title}"
        caption = MEAN + " Entries with missing runs are left out." * partial
        kind, columns = board.presentation.figure, _values(board.columns, board.column_axis)
        if board.column_axis == DATASET:
            if kind == "bars" or board.row_axis == METHOD:
                return [bars(title, caption, metric, series)]
            x = categorical(board.row_axis, _values([s.label for s in series], board.row_axis))
            swept = {float(i): one.points[0] for i, one in enumerate(series)}
            entry = board.runs[0]["entry"]
            line = Series(entry, self.styles[entry], swept)
            return [lines(title, caption, x, metric.title, [line])]
        if kind == "heatmap":
            names = _values([one.label for one in series], board.row_axis)
            rows = {
                name: [one.points[i].mean if i in one.points else None for i in range(len(columns))]
                for name, one in zip(names, series, strict=True)
            }
            axes = (board.row_axis, board.column_axis)
            return [heat_map(title, f"{caption} Darker is higher.", axes, columns, rows)]
        x = categorical(board.column_axis, columns)
        return [lines(title, caption, x, metric.title, series)]

    def _training(self, column: str) -> list[Figure]:
        board, figures = self.board, []
        for name, y_title in (("auprc", "test AUPRC"), ("loss", "training loss")):
            series = []
            for row in board.rows:
                runs = recorded(board.finished(row, column), self.details, "convergence")
                if points := mean_curve((run["epoch"], run[name]) for run in runs):
                    series.append(Series(row, self.styles[row], points))
            caption = f"{MEAN} For display only: no epoch is chosen by it."
            if name == "loss" and len(series) > 1:
                series = [replace(one, points=_rescaled(one.points)) for one in series]
                caption = f"{MEAN} Losses are not comparable, so each is rescaled to its own range."
                y_title = "rescaled training loss"
            title = f"{capitalized(y_title)} by epoch: {board.title_of(column)}"
            figures += _by_epoch(title, caption, y_title, series)
        return figures

    def _weights(self, row: str, column: str) -> list[Figure]:
        runs = recorded(self.board.finished(row, column), self.details, "candidate_weights")
        means, densities = [], []
        for role, label in ROLES.items():
            curves = [(run["epoch"], run["mean"][role]) for run in runs if run["mean"].get(role)]
            if points := mean_curve(curves):
                means.append(Series(label, ROLE_STYLES[role], points))
            # A seed without candidates of this role has no density, only zeros.
            heights = [h for run in runs if any(h := run["density"].get(role, ()))]
            if points := mean_curve(
                ([(i + 0.5) / len(h) for i in range(len(h))], h) for h in heights
            ):
                densities.append(Series(label, ROLE_STYLES[role], points))
        where, caption = f"{row}, {self.board.title_of(column)}", f"By true role. {MEAN}"
        figures = _by_epoch(f"Candidate weights by epoch: {where}", caption, "mean weight", means)
        if densities:
            title, x = f"Candidate weights in the last epoch: {where}", linear("weight", [0, 1])
            figures.append(lines(title, caption, x, "density", densities))
        return figures


def _by_epoch(title: str, caption: str, y_title: str, series: Sequence[Series]) -> list[Figure]:
    x = linear("epoch", [0, *(epoch for one in series for epoch in one.points)], whole=True)
    return [lines(title, caption, x, y_title, series)] if series else []


def _rescaled(points: Mapping[float, Summary]) -> dict[float, Summary]:
    means = [point.mean for point in points.values()]
    low, reach = min(means), max(means) - min(means) or 1.0
    return {
        x: Summary((p.mean - low) / reach, p.std and p.std / reach, p.n) for x, p in points.items()
    }


def _values(labels: Sequence[str], axis: str) -> list[str]:
    return [value_of(label, axis) for label in labels]
