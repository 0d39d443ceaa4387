"""A report from results: the whole in any format, or its tables and figures."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from targbench.reports.alerts import alerts_table
from targbench.reports.boards import boards_of
from targbench.reports.comparable import Run, comparable_runs
from targbench.reports.document import Block, Document, Heading, Paragraph, Table
from targbench.reports.formats import render_document
from targbench.reports.page import Page
from targbench.reports.provenance import caveats, unfinished_table
from targbench.reports.results import ReportError, Results
from targbench.reports.studies import Study, studies_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TITLE = "targbench report"
PAGE_ROWS = 480  # About 2 MB of figures and details.


def render(
    results: Results, format: str = "text", against: str | None = None, metric: str | None = None
) -> str:
    """The report as text, md, csv, json, latex or html.

    `against` names the method, or the setting of a sweep, that the others are tested against.
    `metric` replaces each protocol's leading metric.
    """
    runs, studies = _analyze(results, against, metric)
    if format == "html":
        blocks = Page(results, runs, studies, PAGE_ROWS).blocks()
    else:
        blocks = _printed(results, runs, studies, with_alerts=format != "text")
    return render_document(Document(TITLE, blocks), format)


def tables(
    results: Results, against: str | None = None, metric: str | None = None
) -> dict[str, Table]:
    """Every table of the page, by title."""
    return {table.title: table for table in _whole(results, against, metric).tables()}


def figures(results: Results, metric: str | None = None) -> dict[str, "Figure"]:
    """Every figure of the page as a matplotlib figure, by title."""
    from targbench.reports.charts.files import as_matplotlib

    return {one.title: as_matplotlib(one) for one in _whole(results, None, metric).figures()}


def save_figures(results: Results, folder: str | Path, metric: str | None = None) -> list[Path]:
    """Write every figure of the page as PDF and PNG."""
    from targbench.reports.charts.files import save

    return save(_whole(results, None, metric).figures(), Path(folder))


def _analyze(
    results: Results, against: str | None, metric: str | None
) -> tuple[list[Run], list[Study]]:
    runs = comparable_runs(results.runs)
    if not runs:
        raise ReportError("There are no runs to report. Make some with `bench run`.")
    return runs, studies_of(boards_of(runs, results.presentations, against, metric))


def _whole(results: Results, against: str | None, metric: str | None) -> Document:
    return Document(TITLE, Page(results, *_analyze(results, against, metric), None).blocks())


def _printed(
    results: Results, runs: Sequence[Run], studies: Sequence[Study], with_alerts: bool
) -> list[Block]:
    """Each protocol ends with its verdict, which is what stays on a terminal's screen."""
    blocks: list[Block] = []
    for study in studies:
        blocks.append(Heading(study.title))
        for board in study.boards:
            means, tests = study.tables(board, results.details)
            blocks += [*means, *tests] or [Paragraph(f"No run of {board.title} finished.")]
        if with_alerts:
            blocks += [alerts_table(standing, results.details) for standing in study.standings]
        if study.overall:
            blocks.append(study.overall.table())
        blocks += [*chain.from_iterable(study.verdicts()), *caveats(study.runs)]
    if (unfinished := unfinished_table(runs)).rows:
        blocks.append(unfinished)
    return blocks
