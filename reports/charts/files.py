"""Paints figures with matplotlib, for Python and for PDF and PNG files."""

import re
from collections.abc import Iterable
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from targbench.reports.charts.scene import FONT_SIZE, Area, Figure, Line, Text

POINTS_AN_INCH = 72
ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


def as_matplotlib(figure: Figure) -> Canvas:
    canvas = Canvas((figure.width / POINTS_AN_INCH, figure.height / POINTS_AN_INCH))
    axes = canvas.add_axes((0, 0, 1, 1), xlim=(0, figure.width), ylim=(figure.height, 0))
    axes.set_axis_off()
    for order, shape in enumerate(figure.shapes):
        match shape:
            case Line(points, color, width, dash):
                xs, ys = zip(*points, strict=True)
                line = Line2D(xs, ys, color=color, linewidth=width, zorder=order)
                line.set(solid_capstyle="butt", dashes=[length / width for length in dash])
                axes.add_artist(line)
            case Area(points, color, opacity):
                axes.add_artist(Polygon(points, fc=color, alpha=opacity, zorder=order))
            case Text((x, y), text, anchor, color, upright):
                label = axes.text(x, y, text, parse_math=False, usetex=False, zorder=order)
                label.set(color=color, size=FONT_SIZE, rotation=90 * upright)
                label.set(ha=ALIGNMENTS[anchor], va="center_baseline", rotation_mode="anchor")
    return canvas


def save(figures: Iterable[Figure], folder: Path) -> list[Path]:
    """Write each figure as PDF and PNG, named after its title."""
    folder.mkdir(parents=True, exist_ok=True)
    paths: list[Path] = []
    for number, figure in enumerate(figures, 1):
        name = re.sub(r"\W+", "-", figure.title.lower())[:80].strip("-")
        if folder / f"{name}.pdf" in paths:
            name += f"-{number}"
        pdf, png, canvas = folder / f"{name}.pdf", folder / f"{name}.png", as_matplotlib(figure)
        # Publishers refuse the default Type 3 fonts. Without a date, the file is reproducible.
        with mpl.rc_context({"pdf.fonttype": 42}):
            about = {"Title": figure.title, "Subject": figure.caption, "CreationDate": None}
            canvas.savefig(pdf, metadata=about)
        canvas.savefig(png, dpi=200)
        paths += [pdf, png]
    return paths
