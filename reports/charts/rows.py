"""Charts with a named row for each entry: bars, intervals, shares and heat maps."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from targbench.reports.charts.axes import WIDTH, Axis, linear
from targbench.reports.charts.scene import (
    INK,
    WHITE,
    Area,
    Figure,
    Line,
    Shape,
    Text,
    box,
    text_width,
)
from targbench.reports.charts.styles import Style

TOP, ROW = 6.0, 20.0
LIGHT, DARK = (238, 244, 250), (8, 62, 125)  # One hue, so that greyscale loses nothing.


@dataclass(frozen=True)
class Estimate:
    style: Style
    value: float
    low: float
    high: float


def estimates(
    title: str, caption: str, x_title: str, rows: Mapping[str, Estimate], bars: bool
) -> Figure:
    """Values with whiskers: as bars from zero, or as markers."""
    ends = [end for row in rows.values() for end in (row.low, row.high)]
    if bars and all(row.value <= 1 for row in rows.values()):
        ends = [min(end, 1.0) for end in ends]
    left, width, shapes = _names(rows, ROW)
    x = linear(x_title, [0, max(ends), 0.01] if bars else ends).between(left, width - 52)
    bottom = TOP + ROW * len(rows)
    shapes += x.below(TOP, bottom)
    for i, row in enumerate(rows.values()):
        y = TOP + ROW * (i + 0.5)
        if bars:
            shapes.append(Area(box(left, y - 7, x(row.value), y + 7), row.style.color, 0.75))
        shapes.append(Line([(x(max(row.low, x.low)), y), (x(min(row.high, x.high)), y)], INK, 1.2))
        shapes += [] if bars else row.style.marker(x(row.value), y)
        shapes.append(Text((width - 4, y), f"{row.value:.{3 if bars else 2}f}", "end"))
    return Figure(title, caption, width, bottom + 40, shapes)


def shares(
    title: str, caption: str, parts: Sequence[str], rows: Mapping[str, Sequence[float]]
) -> Figure:
    """Bars that add up to one, from the darkest part to the lightest."""
    left, width, shapes = _names(rows, ROW)
    x = Axis("", 0, 1, {}).between(left, width - 4)
    depths = [1 - 0.95 * (i / (len(parts) - 1)) ** 0.6 for i in range(len(parts))]
    for i, values in enumerate(rows.values()):
        y, start = TOP + ROW * i, 0.0
        for value, depth in zip(values, depths, strict=True):
            shapes += _tile(x(start), y + 1, x(start + value), y + ROW - 1, depth, f"{value:.0%}")
            start += value
    y = TOP + ROW * len(rows) + 14
    for part, depth in zip(parts, depths, strict=True):
        shapes += _tile(left, y - 6, left + 12, y + 6, depth, "")
        shapes.append(Text((left + 16, y), part, "start"))
        left += 30 + text_width(part)
    return Figure(title, caption, width, y + 12, shapes)


def heat_map(
    title: str,
    caption: str,
    axes: tuple[str, str],
    columns: Sequence[str],
    rows: Mapping[str, Sequence[float | None]],
) -> Figure:
    """`axes` holds the titles of the rows and of the columns. Each tile shows its value."""
    values = [value for row in rows.values() for value in row if value is not None]
    low, reach, height = min(values), max(values) - min(values) or 1.0, 34.0
    left, width, shapes = _names(rows, height, indent=18)
    step = max((width - 4 - left) / len(columns), 42, *(text_width(c) + 4 for c in columns))
    bottom, right = TOP + height * len(rows), left + step * len(columns)
    for i, row in enumerate(rows.values()):
        for j, value in enumerate(row):
            if value is not None:
                x, y, depth = left + step * j, TOP + height * i, (value - low) / reach
                shapes += _tile(x, y, x + step - 1, y + height - 1, depth, f"{value:.3f}")
    shapes += [Text((left + step * (j + 0.5), bottom + 11), c) for j, c in enumerate(columns)]
    shapes.append(Text((8, (TOP + bottom) / 2), axes[0], upright=True))
    shapes.append(Text(((left + right) / 2, bottom + 29), axes[1]))
    return Figure(title, caption, right + 4, bottom + 40, shapes)


def _names(
    names: Iterable[str], height: float, indent: float = 0
) -> tuple[float, float, list[Shape]]:
    """The left edge of the plot, the figure's width, and the rows' names."""
    left = indent + 10 + max(map(text_width, names))
    labels = (Text((left - 7, TOP + height * (i + 0.5)), n, "end") for i, n in enumerate(names))
    return left, max(WIDTH, left + 280), list(labels)


def _tile(
    left: float, top: float, right: float, bottom: float, depth: float, label: str
) -> list[Shape]:
    color = "".join(f"{round(a + depth * (b - a)):02x}" for a, b in zip(LIGHT, DARK, strict=True))
    shapes: list[Shape] = [Area(box(left, top, right, bottom), f"#{color}")]
    if label and text_width(label) + 4 < right - left:
        middle = ((left + right) / 2, (top + bottom) / 2)
        shapes.append(Text(middle, label, color=WHITE if depth > 0.6 else INK))
    return shapes
