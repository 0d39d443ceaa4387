import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import to_hex
from PIL import Image

from targbench.reports import Results, figures, render, save_figures
from targbench.reports.charts.styles import styles_for

THREE = {"targad": 0.7, "devnet": 0.5, "pumad-with-a-long-name": 0.3}
ONE = {"targad": 0.7}
GRID = [f"lambda1={a};lambda2={b}" for a in (0.1, 0) for b in (1, 0)]


def titled(results, start):
    return next(figure for title, figure in figures(results).items() if title.startswith(start))


def texts(figure):
    return {text.get_text(): text for text in figure.axes[0].texts}


@pytest.fixture(scope="module")
def every_kind(make):
    observed = {"observe": ["convergence", "candidate_weights"]}
    return Results.merge(
        [
            make(THREE, ["novel=0", "novel=1"], protocol="a", figure="lines"),
            make(ONE, GRID, protocol="b", figure="heatmap"),
            make(ONE, GRID, protocol="c", figure="bars"),
            make(ONE, ["eta=0", "eta=1"], protocol="d", figure="lines"),
            make(THREE, protocol="e", figure="curves", **observed),
            make(ONE, protocol="f", figure="weights", **observed),
            make(THREE, datasets=["x", "y"], protocol="g"),
        ]
    )


def test_every_kind_is_drawn_with_its_text_inside_the_figure(every_kind):
    drawn = figures(every_kind)
    for start in (
        *("AUPRC: a", "AUPRC: b", "AUPRC: c", "AUPRC: d", "Test AUPRC by epoch", "Rescaled"),
        *("Candidate weights by", "Candidate weights in", "Critical differences", "Mean ranks"),
        *("AUPRC against fit time", "Precision and recall", "What the top k"),
    ):
        figure = next(one for title, one in drawn.items() if title.startswith(start))
        for text in figure.axes[0].texts:
            assert all(figure.bbox.contains(*c) for c in text.get_window_extent().corners()), text


def test_the_page_holds_the_same_figures(every_kind):
    drawings = re.findall("<svg.*?</svg>", render(every_kind, "html"))
    on_page = {
        svg.get("aria-label"): [text.text for text in svg.iter("text")]
        for svg in map(ElementTree.fromstring, drawings)
    }
    in_python = figures(every_kind).items()
    assert on_page == {title: [t.get_text() for t in f.axes[0].texts] for title, f in in_python}


def test_a_line_lies_at_its_means_on_the_axis(make):
    results = make(THREE, ["novel=0", "novel=1", "novel=2"], figure="lines")
    figure = titled(results, "AUPRC: ")
    ticks = {float(t): x.get_position()[1] for t, x in texts(figure).items() if t.startswith("0.")}
    value_at = np.poly1d(np.polyfit(list(ticks.values()), list(ticks), 1))
    color = styles_for(["devnet"])["devnet"].color
    line = next(line for line in figure.axes[0].lines if line.get_color() == color)
    means = results.runs.query("method == 'devnet'").groupby("setting").auprc.mean()
    assert value_at(line.get_ydata()) == pytest.approx(means.to_numpy())


def test_a_heat_map_puts_each_mean_in_its_row_and_column(make):
    results = make(ONE, GRID, figure="heatmap")
    found, means = texts(titled(results, "AUPRC: ")), results.runs.groupby("setting").auprc.mean()
    x, y = found[f"{means['lambda1=0.1;lambda2=1']:.3f}"].get_position()
    assert (x, y) == pytest.approx(
        (found["1"].get_position()[0], found["0.1"].get_position()[1]), abs=1
    )


def test_methods_keep_their_look_and_differ_without_colour():
    many = styles_for(["targad", "devnet", *(f"m{i}" for i in range(23))])
    assert many["devnet"] == styles_for(["devnet", "other"])["devnet"]
    in_grey = {(s.dash, str([shape.points for shape in s.marker(0, 0)])) for s in many.values()}
    assert len(in_grey) == 25


def test_a_tuned_entry_keeps_its_methods_colour(make):
    figure = titled(make({"devnet+tuned": 0.5}, figure="bars"), "AUPRC: ")
    [bar] = figure.axes[0].patches
    assert to_hex(bar.get_facecolor()) == styles_for(["devnet"])["devnet"].color


def test_files_are_pdf_and_png_and_stay_in_their_folder(make, tmp_path):
    paths = save_figures(make(THREE, datasets=["../a/b"]), tmp_path / "figures")
    assert sorted(paths) == sorted((tmp_path / "figures").iterdir())
    for pdf, png in zip(paths[::2], paths[1::2], strict=True):
        assert pdf.read_bytes().startswith(b"%PDF")
        assert len(Image.open(png).getcolors(2**20)) > 20
