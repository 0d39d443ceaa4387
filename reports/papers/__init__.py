"""The two papers: their experiments, their published figures, and a page that tests them."""

from targbench.reports.papers.evidence import Scope
from targbench.reports.papers.paper import Paper, Part
from targbench.reports.papers.plad import PLAD
from targbench.reports.papers.reproduction import Reproduction
from targbench.reports.papers.targad import TARGAD

PAPERS = {paper.name: paper for paper in (TARGAD, PLAD)}

__all__ = ["PAPERS", "Paper", "Part", "Reproduction", "Scope"]
