"""The figures of a standing on one dataset, and of the ranks across datasets."""

from collections.abc import Mapping

from targbench.reports import cells
from targbench.reports.alerts import SHARES
from targbench.reports.boards import average
from targbench.reports.charts.axes import linear, logarithmic
from targbench.reports.charts.critical import critical_difference
from targbench.reports.charts.rows import Estimate, estimates, shares
from targbench.reports.charts.scene import Figure
from targbench.reports.charts.styles import Style
from targbench.reports.charts.xy import Series, lines, scatter
from targbench.reports.details import Details, recorded
from targbench.reports.overall import Overall
from targbench.reports.protocol_figures import bars, mean_curve
from targbench.reports.standings import Standing
from targbench.reports.statistics import Summary

Styles = Mapping[str, Style]
MOST_CURVES = 8
SHORTEST_FIT = 0.001  # A logarithmic axis has no zero.


def ranking(standing: Standing, styles: Styles) -> Figure:
    rows = [Series(row, styles[row], {0: summary}) for row, summary in standing.ranked.items()]
    title = f"Ranking by {standing.metric.title}: {standing.board.title}"
    return bars(title, _basis(standing), standing.metric, rows)


def accuracy_against_time(standing: Standing, styles: Styles) -> Figure:
    points = {
        row: (styles[row], max(standing.fit_seconds(row) or 0.0, SHORTEST_FIT), summary.mean)
        for row, summary in standing.ranked.items()
    }
    _, times, scores = zip(*points.values(), strict=True)
    metric = standing.metric.title
    return scatter(
        f"{cells.capitalized(metric)} against fit time: {standing.board.title}",
        f"{_basis(standing)} Times depend on the hardware.",
        logarithmic("seconds for one fit (logarithmic)", times),
        linear(metric, scores),
        points,
    )


def precision_recall(standing: Standing, styles: Styles, details: Details) -> list[Figure]:
    series = []
    for row in list(standing.ranked)[:MOST_CURVES]:
        curves = recorded(standing.runs(row), details, "pr_curve")
        points = mean_curve(([i / (len(c) - 1) for i in range(len(c))], c) for c in curves)
        means = {recall: Summary(point.mean, None, point.n) for recall, point in points.items()}
        series += [Series(row, styles[row], means)] if means else []
    caption = f"Precision at each recall of the targets: {standing.basis}."
    caption += f" The best {MOST_CURVES} are drawn." * (len(standing.ranked) > MOST_CURVES)
    title, x = f"Precision and recall: {standing.board.title}", linear("recall", [0, 1])
    return [lines(title, caption, x, "precision", series, y_covers=(0, 1))] if series else []


def alert_shares(standing: Standing) -> Figure:
    rows = {
        row: [average(standing.runs(row), share) or 0.0 for share in SHARES]
        for row in standing.ranked
    }
    title = f"What the top k alerts are: {standing.board.title}"
    caption = f"k is the number of targets in the test set. {_basis(standing)}"
    return shares(title, caption, list(SHARES.values()), rows)


def rank_figures(overall: Overall, styles: Styles) -> list[Figure]:
    ranks = overall.ranks
    rows = {
        overall.rows[i]: Estimate(styles[overall.rows[i]], ranks.means[i], *ranks.intervals[i])
        for i in ranks.order
    }
    caption = "A bar joins entries that Wilcoxon's tests with Holm's correction cannot tell apart."
    caption += " With so few datasets, it has to join all of them." * (ranks.p_holm is None)
    places = {row: (estimate.style, estimate.value) for row, estimate in rows.items()}
    resampled = "Rank 1 is the best. Whiskers: 95% intervals, from resampling the datasets."
    return [
        estimates(f"Mean ranks: {overall.title}", resampled, "mean rank", rows, bars=False),
        critical_difference(
            f"Critical differences: {overall.title}", caption, places, ranks.cliques()
        ),
    ]


def _basis(standing: Standing) -> str:
    return f"{cells.capitalized(standing.basis)}."
