"""Text for a terminal, and Markdown."""

import re
import textwrap

from tabulate import SEPARATING_LINE, tabulate

from targbench.reports.document import Cell, Document, Heading, Paragraph, Table

WIDTH = 100
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]+")
# An underscore inside a word is no markup, nor are brackets without a link's "(" or ":" after them.
# Escaped brackets would be read as mathematics in notebooks.
MARKUP = re.compile(r"[\\`*<>|&~$#]|(?<=\])[(:]|(?<![^\W_])_|_(?![^\W_])")
LIST_MARKER = re.compile(r"^(\d*)([-+.)])(?=\s)")


def one_line(text: str) -> str:
    return CONTROL.sub(" ", text)


def as_text(document: Document) -> str:
    parts = []
    for leaf in document.leaves():
        match leaf:
            case Heading(text, level):
                title = _wrapped(text)
                parts.append(f"{title}\n{'=-'[level > 1] * min(len(title), WIDTH)}")
            case Paragraph(text, kind):
                parts.append(one_line(text) if kind == "command" else _wrapped(text))
            case Table():
                grids = "\n\n".join(map(_text_grid, leaf.parts(WIDTH)))
                starred = any(cell.best for row in leaf.rows for cell in row)
                notes = _wrapped(" ".join(["* best."] * starred + list(leaf.notes)))
                parts.append(f"{_wrapped(leaf.title)}\n{grids}\n{notes}".rstrip())
    return "\n\n".join(parts) + "\n"


def _wrapped(text: str) -> str:
    return textwrap.fill(one_line(text), WIDTH, break_long_words=False, break_on_hyphens=False)


def _text_grid(table: Table) -> str:
    def line(row: list[Cell]) -> list[str]:
        return [f"{one_line(cell.text)} {cell.mark}{'*' * cell.best}".rstrip() for cell in row]

    rows, footer = ([line(list(row)) for row in part] for part in (table.rows, table.footer))
    header = list(map(one_line, table.header))
    if table.is_prose:
        sizes = [max(map(len, column)) + 2 for column in zip(header, *rows, strict=True)]
        limit = max(n for n in range(WIDTH) if sum(min(n, size) + 2 for size in sizes) <= WIDTH)
        rows = [[textwrap.fill(text, limit) for text in row] for row in rows]
    body = [*rows, SEPARATING_LINE, *footer] if footer else rows
    return tabulate(body, header, disable_numparse=True)


def as_markdown(document: Document) -> str:
    parts = [f"# {_escaped(document.title)}"]
    for leaf in document.leaves():
        match leaf:
            case Heading(text, level):
                parts.append(f"{'#' * (level + 1)} {_escaped(text)}")
            case Paragraph(text, "command"):
                parts.append(f"    {one_line(text)}")
            case Paragraph(text, kind):
                parts.append("> " * (kind == "caveat") + _escaped(text))
            case Table():
                rows = [list(map(_markdown_cell, row)) for row in (*leaf.rows, *leaf.footer)]
                header = list(map(_escaped, leaf.header))
                grid = tabulate(rows, header, "github", disable_numparse=True)
                parts += [f"**{_escaped(leaf.title)}**", grid, _escaped(" ".join(leaf.notes))]
    return "\n\n".join(filter(None, parts)) + "\n"


def _escaped(text: str) -> str:
    return LIST_MARKER.sub(r"\1\\\2", MARKUP.sub(r"\\\g<0>", one_line(text).strip()))


def _markdown_cell(cell: Cell) -> str:
    stars = "**" * cell.best
    return f"{stars}{_escaped(cell.text)}{stars} {cell.mark}".rstrip()
