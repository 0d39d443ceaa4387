"""Charts on two axes: lines with error bands, and labelled points."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter

from targbench.reports.charts.axes import WIDTH, Axis, linear
from targbench.reports.charts.scene import Area, Figure, Line, Point, Shape, Text, text_width
from targbench.reports.charts.styles import Style
from targbench.reports.statistics import Summary

TOP, BOTTOM, RIGHT = 10.0, 250.0, WIDTH - 14
LEGEND_ROW = 17.0
MOST_BANDS = 11  # More would hide the lines.
MOST_MARKERS = 8  # On one line.


@dataclass(frozen=True)
class Series:
    label: str
    style: Style
    points: Mapping[float, Summary]


def lines(
    title: str,
    caption: str,
    x: Axis,
    y_title: str,
    series: Sequence[Series],
    y_covers: Sequence[float] = (),
) -> Figure:
    """Each series' means, in a band of one standard deviation."""
    banded = len(series) <= MOST_BANDS
    every = [point for one in series for point in one.points.values()]
    # The band of a proportion ends at 0 and 1, and that of any positive quantity at 0.
    floor = 0 if all(point.mean >= 0 for point in every) else float("-inf")
    ceiling = 1 if all(point.mean <= 1 for point in every) else float("inf")

    def edge(point: Summary, side: int) -> float:
        return min(ceiling, max(floor, point.mean + side * banded * (point.std or 0.0)))

    edges = (edge(point, side) for point in every for side in (-1, 1))
    x, y, shapes = _frame(x, linear(y_title, [*y_covers, *edges]))
    for one in series if banded else ():
        lower, upper = (
            [(x(at), y(edge(point, side))) for at, point in one.points.items()] for side in (-1, 1)
        )
        shapes.append(Area(lower + upper[::-1], one.style.color, 0.14))
    for number, one in reversed(list(enumerate(series))):
        path = [(x(at), y(point.mean)) for at, point in one.points.items()]
        shapes.append(Line(path, one.style.color, 1.6, one.style.dash))
        stride = -(-len(path) // MOST_MARKERS)
        for point in path[number % stride :: stride]:
            shapes += one.style.marker(*point)
    caption += " Bands: ± one standard deviation." * (banded and any(p.std for p in every))
    return _with_legend(title, caption, shapes, {s.label: s.style for s in series}, lined=True)


def scatter(
    title: str, caption: str, x: Axis, y: Axis, points: Mapping[str, tuple[Style, float, float]]
) -> Figure:
    """Each point is named beside its marker, or in the legend where there is no room."""
    x, y, shapes = _frame(x, y)
    places = {label: (x(a), y(b)) for label, (_, a, b) in points.items()}
    taken = [(a - 5, a + 5, b) for a, b in places.values()]
    crowded = {}
    for label, (a, b) in places.items():
        shapes += points[label][0].marker(a, b)
        width = text_width(label)
        for left in (a + 8, a - 8 - width):
            right = left + width
            clear = all(right < lo or left > hi or abs(b - at) > 11 for lo, hi, at in taken)
            if clear and x.start < left and right < WIDTH:
                beside: Point = (a + 8, b) if left > a else (a - 8, b)
                shapes.append(Text(beside, label, "start" if left > a else "end"))
                taken.append((left, right, b))
                break
        else:
            crowded[label] = points[label][0]
    return _with_legend(title, caption, shapes, crowded, lined=False)


def clouds(title: str, caption: str, groups: Mapping[str, tuple[Style, Sequence[Point]]]) -> Figure:
    """Groups of points in a plane whose axes have no unit."""
    xs, ys = zip(*(point for _, points in groups.values() for point in points), strict=True)
    x = linear("", xs).between(24, RIGHT)
    y = linear("", ys).between(BOTTOM + 30, TOP)
    # In turns, so that no group covers another.
    turns = sorted(
        ((i, style, at) for style, points in groups.values() for i, at in enumerate(points)),
        key=itemgetter(0),
    )
    shapes = [shape for _, style, (a, b) in turns for shape in style.marker(x(a), y(b), 0.55)]
    legend = {label: style for label, (style, _) in groups.items()}
    return _with_legend(title, caption, shapes, legend, lined=False)


def _frame(x: Axis, y: Axis) -> tuple[Axis, Axis, list[Shape]]:
    left = 26 + max(map(text_width, y.ticks.values()))
    x, y = x.between(left, RIGHT), y.between(BOTTOM, TOP)
    return x, y, [*x.below(TOP, BOTTOM), *y.beside(left, RIGHT)]


def _with_legend(
    title: str, caption: str, shapes: list[Shape], legend: Mapping[str, Style], lined: bool
) -> Figure:
    key = 32 if lined else 12
    column = key + 14 + max(map(text_width, legend), default=0)
    across, top = max(1, int((WIDTH - 20) // column)), BOTTOM + 52
    for i, (label, style) in enumerate(legend.items()):
        left, y = 24 + i % across * column, top + i // across * LEGEND_ROW
        if lined:
            shapes.append(Line([(left, y), (left + key, y)], style.color, 1.6, style.dash))
        shapes += [*style.marker(left + key / 2, y), Text((left + key + 4, y), label, "start")]
    height = top - 8 + LEGEND_ROW * -(-len(legend) // across)
    return Figure(title, caption, max(WIDTH, column + 20), height, shapes)
