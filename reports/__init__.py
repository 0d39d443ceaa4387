"""A tidy table of runs becomes statistics, tables, figures and pages. Nothing here trains."""

from targbench.reports.formats.data import spreadsheet_safe_csv
from targbench.reports.report import render
from targbench.reports.results import Presentation, ReportError, Results

__all__ = ["Presentation", "ReportError", "Results", "render", "spreadsheet_safe_csv"]
