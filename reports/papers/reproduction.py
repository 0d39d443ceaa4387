"""A reproduction's page, and its files. It opens with the answer; the evidence follows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from targbench.reports import cells
from targbench.reports.charts.scene import Figure
from targbench.reports.comparable import distinct
from targbench.reports.document import Block, Document, Heading, Leaf, Paragraph
from targbench.reports.formats import render_document
from targbench.reports.formats.data import spreadsheet_safe_csv
from targbench.reports.papers.evidence import Evidence, Scope
from targbench.reports.papers.figures import part_figures
from targbench.reports.papers.paper import Paper, Part
from targbench.reports.papers.published import published_figures
from targbench.reports.provenance import caveats, origin_tables, unfinished_table
from targbench.reports.results import Results

FOLDERS = re.compile(r"(?<![\w.:/])(/[^\s/'\"]+)+/")  # Of an absolute path in a message.


@dataclass(frozen=True)
class Reproduction:
    paper: Paper
    results: Results
    scope: Scope

    @cached_property
    def evidence(self) -> Evidence:
        runs = self.results.runs.replace({"reason": FOLDERS, "caveat": FOLDERS}, "", regex=True)
        figures = published_figures(self.paper.name)
        return Evidence(replace(self.results, runs=runs), figures, self.scope)

    def text(self) -> str:
        """The answer comes last, where it stays on a terminal's screen."""
        blocks = [*self._body, Heading(self.paper.title), *self._answer]
        return render_document(Document(self.paper.title, blocks), "text")

    def files(self) -> dict[str, bytes]:
        """By relative path. They hold no scores, no data and no local paths."""
        from targbench.reports.charts.files import save

        name = self.paper.name
        document = Document(self.paper.title, [*self._answer, *self._body, *self._provenance()])
        with TemporaryDirectory() as folder:
            saved = save(document.figures(), Path(folder))
            images = {f"{name}/figures/{path.name}": path.read_bytes() for path in saved}
        texts = {
            f"{name}.md": _markdown(document, [path for path in images if path.endswith(".png")]),
            f"{name}.html": render_document(document, "html"),
            f"{name}/tables.csv": render_document(document, "csv"),
            f"{name}/runs.csv": spreadsheet_safe_csv(self.evidence.results.runs),
        }
        return {path: text.encode(errors="replace") for path, text in texts.items()} | images

    @cached_property
    def _answer(self) -> list[Block]:
        warnings = (Paragraph(text, "caveat") for text in self._departures())
        return [*self.paper.answer(self.evidence), *warnings, *caveats(self.evidence.runs)]

    def _departures(self) -> list[str]:
        """What this command did otherwise than the paper. A reader must see it with the answer."""
        evidence, found = self.evidence, []
        if evidence.changes:
            found.append(
                f"These runs set {', '.join(evidence.changes)}. What this page finds is true of "
                "them, and need not be of the paper's settings."
            )
        theirs = {place.dataset for place in evidence.figures}
        for dataset in distinct(evidence.runs, "dataset"):
            if (counterpart := evidence.counterpart(dataset)) not in theirs:
                found.append(f"{dataset} is not one of the paper's datasets.")
            elif counterpart != dataset:
                lossy = counterpart == self.paper.folder_stands_for
                found.append(
                    f"{dataset}{', taken to be a lossy copy,' * lossy} stands in for the paper's "
                    f"{counterpart}, so its figures are not strictly comparable with the published."
                )
        if absent := [p.protocol for p in self.paper.parts if p.protocol not in evidence.parts]:
            found.append(f"Not run: {', '.join(absent)}.")
        if unfinished := sum(run["status"] != "ok" for run in evidence.runs):
            found.append(f"Without a result: {cells.counted(unfinished, 'run')}; see Missing runs.")
        return found

    @cached_property
    def _body(self) -> list[Block]:
        paper, evidence = self.paper, self.evidence
        blocks: list[Block] = [
            Heading("How this differs from the paper"),
            Paragraph(f"The published figures are from {paper.citation}."),
            *map(Paragraph, paper.differences(evidence)),
            *paper.tests(evidence),
            Heading("Published and measured"),
        ]
        for part in paper.parts:
            blocks += self._part(part) if part.protocol in evidence.parts else []
        if (unfinished := unfinished_table(evidence.runs)).rows:
            blocks += [Heading("Missing runs"), unfinished]
        return blocks

    def _part(self, part: Part) -> list[Block]:
        shown = self.results.presentations[part.protocol]
        return [
            Heading(f"{part.where}: {shown.title}", 2),
            Paragraph(shown.description),
            *part.tables(self.evidence, part),
            *part_figures(self.evidence, part.protocol),
        ]

    def _provenance(self) -> list[Block]:
        tables = (table for table in origin_tables(self.evidence.runs) if table.rows)
        return [Heading("Provenance"), Paragraph(self.scope.command, "command"), *tables]


def _markdown(document: Document, images: Sequence[str]) -> str:
    """With each figure as a link to its file, above its title and caption."""

    def body(leaves: Sequence[Leaf]) -> str:
        return render_document(Document("", leaves), "md").partition("\n\n")[2]

    parts, paths = [render_document(Document(document.title, ()), "md")], iter(images)
    for _, run in groupby(document.leaves(), lambda leaf: isinstance(leaf, Figure) and leaf):
        leaves = list(run)
        if isinstance(figure := leaves[0], Figure):
            parts.append(f'<img src="{next(paths)}" width="{figure.width:.0f}" alt="">\n')
            leaves = [Paragraph(f"{figure.title}. {figure.caption}")]
        parts.append(body(leaves))
    return "\n".join(parts)
