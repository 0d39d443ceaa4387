"""The critical-difference diagram of Demšar (JMLR 2006)."""

from collections.abc import Mapping, Sequence

from targbench.reports.charts.axes import WIDTH, Axis
from targbench.reports.charts.scene import FAINT, INK, Figure, Line, Shape, Text, text_width
from targbench.reports.charts.styles import Style

AXIS, ROW, BAR = 38.0, 17.0, 7.0


def critical_difference(
    title: str,
    caption: str,
    ranks: Mapping[str, tuple[Style, float]],
    cliques: Sequence[tuple[int, int]],
) -> Figure:
    """`ranks` is best first. Each clique gives the first and last place that a bar joins."""
    count, half = len(ranks), (len(ranks) + 1) // 2
    labels = [f"{name}  {rank:.2f}" for name, (_, rank) in ranks.items()]
    left, margin = (18 + max(map(text_width, side)) for side in (labels[:half], labels[half:]))
    width = max(WIDTH, left + margin + 200)
    x = Axis("", 1, count, {}).between(left, width - margin)
    shapes: list[Shape] = [
        Text(((x.start + x.end) / 2, 8), "mean rank"),
        Line([(x.start, AXIS), (x.end, AXIS)]),
    ]
    for tick in range(1, count + 1):
        shapes.append(Line([(x(tick), AXIS - 4), (x(tick), AXIS)]))
        if count <= 10 or tick == 1 or tick % 5 == 0:
            shapes.append(Text((x(tick), AXIS - 13), str(tick), color=FAINT))
    top = AXIS + 20 + BAR * len(cliques)
    for place, (label, (style, rank)) in enumerate(zip(labels, ranks.values(), strict=True)):
        on_left = place < half
        y = top + ROW * (place if on_left else count - 1 - place)
        end = x.start - 8 if on_left else x.end + 8
        shapes.append(Line([(x(rank), AXIS), (x(rank), y), (end, y)], style.color, 1.2))
        shapes.append(Text((end + (-4 if on_left else 4), y), label, "end" if on_left else "start"))
    places = [x(rank) for _, rank in ranks.values()]
    for i, (first, last) in enumerate(cliques):
        y = AXIS + 10 + BAR * i
        shapes.append(Line([(places[first] - 3, y), (places[last] + 3, y)], INK, 3))
    return Figure(title, caption, width, top + ROW * half, shapes)
