"""Axes: round ticks, and the place of a value along a side of the figure."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from targbench.reports.charts.scene import FAINT, GRID, Line, Shape, Text, text_width

WIDTH = 480.0


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Mapping[float, str]
    logarithmic: bool = False
    start: float = 0.0  # Where `low` and `high` lie in the figure.
    end: float = 1.0

    def between(self, start: float, end: float) -> "Axis":
        return replace(self, start=start, end=end)

    def __call__(self, value: float) -> float:
        if self.logarithmic:
            share = math.log(value / self.low) / math.log(self.high / self.low)
        else:
            share = (value - self.low) / (self.high - self.low)
        return self.start + share * (self.end - self.start)

    def below(self, top: float, bottom: float) -> list[Shape]:
        """Grid lines from top to bottom, with labels under them. Crowded labels are thinned."""
        shapes: list[Shape] = []
        taken = -math.inf
        for value, label in self.ticks.items():
            x, half = self(value), text_width(label) / 2
            shapes.append(Line([(x, top), (x, bottom)], GRID))
            if x - half > taken:
                shapes.append(Text((x, bottom + 12), label, color=FAINT))
                taken = x + half + 2
        return [*shapes, Text(((self.start + self.end) / 2, bottom + 30), self.title)]

    def beside(self, left: float, right: float) -> list[Shape]:
        shapes: list[Shape] = [Text((8, (self.start + self.end) / 2), self.title, upright=True)]
        for value, label in self.ticks.items():
            y = self(value)
            shapes += [
                Line([(left, y), (right, y)], GRID),
                Text((left - 6, y), label, "end", FAINT),
            ]
        return shapes


def linear(title: str, values: Iterable[float], whole: bool = False) -> Axis:
    """An axis from one round number to another. `whole` keeps its ticks to integers."""
    known = list(values)
    low, high = min(known), max(known)
    if high - low < 1e-3:
        low, high = low - 5e-4, high + 5e-4
    rough = max((high - low) / 6, 1.0 if whole else 0.0)
    power = 10 ** math.floor(math.log10(rough))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    ticks = {i * step: f"{i * step:.{decimals}f}" for i in range(first, last + 1)}
    return Axis(title, first * step, last * step, ticks)


def logarithmic(title: str, values: Sequence[float]) -> Axis:
    first, last = (
        math.floor(math.log10(min(values) / 1.1)),
        math.ceil(math.log10(max(values) * 1.1)),
    )
    ticks = {10.0**power: f"{10.0**power:g}" for power in range(first, last + 1)}
    return Axis(title, 10.0**first, 10.0**last, ticks, logarithmic=True)


def categorical(title: str, labels: Sequence[str]) -> Axis:
    """Evenly spaced labels, at 0, 1, 2 and so on."""
    return Axis(title, -0.25, len(labels) - 0.75, {float(i): x for i, x in enumerate(labels)})
