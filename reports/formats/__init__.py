"""A document in each output format."""

from collections.abc import Callable

from targbench.reports.document import Document
from targbench.reports.formats.data import as_csv, as_json
from targbench.reports.formats.html import as_html
from targbench.reports.formats.latex import as_latex
from targbench.reports.formats.plain import as_markdown, as_text
from targbench.reports.results import ReportError

FORMATS: dict[str, Callable[[Document], str]] = {
    "text": as_text,
    "md": as_markdown,
    "csv": as_csv,
    "json": as_json,
    "latex": as_latex,
    "html": as_html,
}


def render_document(document: Document, format: str) -> str:
    if format not in FORMATS:
        raise ReportError.unknown("format", format, FORMATS)
    return FORMATS[format](document)
