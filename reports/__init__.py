"""A tidy table of runs becomes statistics, tables, figures and pages. Nothing here trains."""

from targbench.reports.formats import FORMATS
from targbench.reports.formats.data import spreadsheet_safe_csv
from targbench.reports.report import figures, render, save_figures, tables
from targbench.reports.results import Presentation, ReportError, Results

__all__ = [
    "FORMATS",
    "Presentation",
    "ReportError",
    "Results",
    "figures",
    "render",
    "save_figures",
    "spreadsheet_safe_csv",
    "tables",
]
