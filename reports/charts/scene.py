"""The shapes that a figure consists of, in points from its top left corner."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]

INK, FAINT, GRID, WHITE = "#1f2328", "#656d76", "#e4e7eb", "#ffffff"
FONT_SIZE = 11.0
FIRST_WIDE = "\u1100"  # From here on, most scripts fill a square.
WIDTHS = {
    **dict.fromkeys("fijlrtI ().,;:-[]|", 0.38),
    **dict.fromkeys("ABCDGHNOQRUw=+<>&#~^", 0.8),
    **dict.fromkeys("mMW%@", 0.98),
}


@dataclass(frozen=True)
class Line:
    points: Sequence[Point]
    color: str = INK
    width: float = 1.0
    dash: tuple[float, ...] = ()


@dataclass(frozen=True)
class Area:
    points: Sequence[Point]
    color: str
    opacity: float = 1.0


@dataclass(frozen=True)
class Text:
    """Centred vertically on its point. Upright text reads from the bottom up."""

    at: Point
    text: str
    anchor: Anchor = "middle"
    color: str = INK
    upright: bool = False


Shape = Line | Area | Text


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    width: float
    height: float
    shapes: Sequence[Shape]


def text_width(text: str) -> float:
    """A generous estimate, since the reader's font is unknown."""
    return FONT_SIZE * sum(WIDTHS.get(char, 0.64 if char < FIRST_WIDE else 1.0) for char in text)


def box(left: float, top: float, right: float, bottom: float) -> list[Point]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]
