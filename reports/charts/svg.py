"""Paints a figure for the page. It takes a millisecond, where matplotlib takes a hundred."""

from collections.abc import Sequence

from markupsafe import Markup, escape

from targbench.reports.charts.scene import FONT_SIZE, INK, Area, Figure, Line, Point, Shape, Text


def as_svg(figure: Figure) -> Markup:
    elements = "".join(map(_element, figure.shapes))
    return Markup(
        f'<svg viewBox="0 0 {figure.width:.0f} {figure.height:.0f}" role="img" '
        f'aria-label="{escape(figure.title)}" font-size="{FONT_SIZE}" fill="{INK}" '
        f'text-anchor="middle" stroke-linejoin="round">{elements}</svg>'
    )


def _element(shape: Shape) -> str:
    match shape:
        case Line(points, color, width, dash):
            dashes = f' stroke-dasharray="{" ".join(map(str, dash))}"' if dash else ""
            stroke = f'stroke="{color}" stroke-width="{width}"{dashes}'
            return f'<path d="M{_path(points)}" fill="none" {stroke}/>'
        case Area(points, color, opacity):
            faded = f' opacity="{opacity}"' if opacity < 1 else ""
            return f'<path d="M{_path(points)}z" fill="{color}"{faded}/>'
        case Text((x, y), text, anchor, color, upright):
            style = f' text-anchor="{anchor}"' if anchor != "middle" else ""
            style += f' fill="{color}"' if color != INK else ""
            style += f' transform="rotate(-90 {x:.1f} {y:.1f})"' if upright else ""
            return f'<text x="{x:.1f}" y="{y:.1f}" dy=".35em"{style}>{escape(text)}</text>'


def _path(points: Sequence[Point]) -> str:
    return " ".join(f"{x:.1f} {y:.1f}" for x, y in points)
