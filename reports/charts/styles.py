"""A look for each method. Colour, marker and dashes all differ, so that any one is enough."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from zlib import crc32

from targbench.reports.charts.scene import WHITE, Area, Point, Shape

# From Okabe and Ito's and Paul Tol's palettes for colour-blind readers.
COLORS = (
    *("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#777777", "#e69f00"),
    *("#56b4e9", "#332288", "#882255", "#999933", "#000000"),
)
DASHES = (
    *((), (7, 3), (2, 2), (8, 2, 2, 2), (1.5, 4), (12, 3), (4, 2)),
    *((6, 2, 2, 2, 2, 2), (5, 5), (12, 2, 2, 2), (2, 2, 2, 6)),
)
# The methods that are most often drawn together never share a colour.
RESERVED = (
    *("targad", "triage", "lightgbm", "plad", "iforest", "deepsad"),
    *("devnet", "prenet", "piawal", "dualmgan", "dplan"),
)


def _polygon(corners: int, turn: float, *radii: float) -> list[Point]:
    angles = [2 * math.pi * (i / corners + turn) for i in range(corners)]
    return [
        (radii[i % len(radii)] * math.sin(angle), -radii[i % len(radii)] * math.cos(angle))
        for i, angle in enumerate(angles)
    ]


MARKERS = (
    *(_polygon(14, 0, 3.8), _polygon(4, 1 / 8, 4.7), _polygon(3, 0, 5), _polygon(4, 0, 4.8)),
    *(_polygon(3, 1 / 2, 5), _polygon(10, 0, 5.6, 2.5), _polygon(8, 1 / 8, 5.8, 2.2)),
    *(_polygon(3, 1 / 4, 5), _polygon(8, 0, 5.8, 2.2), _polygon(3, 3 / 4, 5), _polygon(5, 0, 4.4)),
)


@dataclass(frozen=True)
class Style:
    slot: int

    @property
    def color(self) -> str:
        return COLORS[self.slot % len(COLORS)]

    @property
    def dash(self) -> tuple[float, ...]:
        return DASHES[self.slot % len(DASHES)]

    def marker(self, x: float, y: float, size: float = 1.0) -> list[Shape]:
        """Each time the colours repeat, the shapes shift and switch between solid and hollow."""
        lap = self.slot // len(COLORS)
        outline = MARKERS[(self.slot + 4 * lap) % len(MARKERS)]
        layers = (
            [(1.15 * size, self.color), (0.6 * size, WHITE)] if lap % 2 else [(size, self.color)]
        )
        return [Area([(x + s * dx, y + s * dy) for dx, dy in outline], c) for s, c in layers]


def styles_for(names: Iterable[str]) -> dict[str, Style]:
    """Other names than the reserved ones take the free colour nearest to their hash."""
    every, colors = sorted(set(names)), len(COLORS)
    slots = {name: RESERVED.index(name) for name in every if name in RESERVED}
    for name in every:
        if name not in slots:
            start = crc32(name.encode())
            nearest = ((start + step) % colors + step // colors * colors for step in count())
            slots[name] = next(slot for slot in nearest if slot not in slots.values())
    return {name: Style(slot) for name, slot in slots.items()}
