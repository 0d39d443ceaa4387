"""A LaTeX document whose booktabs tables can be pasted into a paper one by one."""

import re
from collections.abc import Sequence
from dataclasses import replace

from targbench.reports.document import DOWN, UP, Cell, Document, Heading, Paragraph, Table
from targbench.reports.formats.plain import one_line

WIDTH = 114  # Characters across the page, in the tables' type.
PAGE_ROWS = 48
PROSE_ROWS = 8  # Each may wrap over several lines.
PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{array,booktabs,float,iftex}
\ifPDFTeX\usepackage[T1]{fontenc}\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}\fi
\floatplacement{table}{H}\setlength{\belowcaptionskip}{6pt}\setlength{\tabcolsep}{4pt}
\setlength{\parindent}{0pt}\setlength{\parskip}{4pt}\sloppy"""
ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    # Braces keep these from being read as an argument of the line break before them.
    | {char: f"{{{char}}}" for char in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    | {"±": r"$\pm$", UP: r"$\uparrow$", DOWN: r"$\downarrow$"}
)
LIGATURE = re.compile(r"([-,'])(?=\1)")
MINUS = re.compile(r"(?<![\w.])-(?=\d)")
LATIN = re.compile(r"[\x00-\x7fÀ-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-ž]")


def as_latex(document: Document) -> str:
    parts = [rf"{{\LARGE {_escaped(document.title)}\par}}"]
    for leaf in document.leaves():
        match leaf:
            case Heading(text, level):
                parts.append(rf"\{'sub' * (level > 1)}section*{{{_escaped(text)}}}")
            case Paragraph(text, kind):
                style = {"command": r"\texttt", "lead": r"\textbf"}.get(kind, "")
                parts.append(f"{style}{{{_escaped(text)}}}")
            case Table():
                parts.append(_table(leaf))
    body = "\n\n".join(parts)
    # pdfLaTeX stops at other scripts. It gets their code points; XeLaTeX needs only a font.
    foreign = [f"{ord(char):04X}" for char in sorted(set(body)) if not LATIN.match(char)]
    stand_ins = [rf"\ifPDFTeX\DeclareUnicodeCharacter{{{c}}}{{{{[U+{c}]}}}}\fi" for c in foreign]
    return "\n".join([PREAMBLE, *stand_ins, r"\begin{document}", body, r"\end{document}", ""])


def _escaped(text: str) -> str:
    return LIGATURE.sub(r"\1{}", one_line(text).translate(ESCAPES))


def _table(table: Table) -> str:
    """One float, or several where the table is too large for a page."""
    bold = ["Best in bold."] * any(cell.best for row in table.rows for cell in row)
    caption = " ".join([f"{table.title}.", *bold, *table.notes, *table.caveats])
    height = PROSE_ROWS if table.is_prose else PAGE_ROWS
    pieces = [
        replace(part, rows=part.rows[start : start + height])
        for part in table.parts(WIDTH)
        for start in range(0, len(part.rows), height)
    ]
    return "\n\n".join(
        "\\begin{table}\n\\centering\\small\n"
        f"\\caption{{{_escaped(f'{table.title}, continued.' if i else caption)}}}\n"
        f"{_tabular(piece)}\n\\end{{table}}"
        for i, piece in enumerate(pieces)
    )


def _tabular(table: Table) -> str:
    def line(row: Sequence[Cell]) -> str:
        return " & ".join(_cell(cell, i >= table.labels) for i, cell in enumerate(row)) + r" \\"

    columns = "l" * len(table.header)
    if table.is_prose:
        lengths = (max(len(c.text) for c in column) for column in zip(*table.rows, strict=True))
        sizes = [min(max(length, 10), 60) for length in lengths]
        wrapped = r">{\raggedright\arraybackslash}p{%.2f\textwidth}"
        columns = "".join(wrapped % (0.9 * size / max(sum(sizes), 90)) for size in sizes)
    header = " & ".join(map(_escaped, table.header))
    footer = [r"\midrule", *map(line, table.footer)] if table.footer else []
    return "\n".join(
        [
            *(rf"\begin{{tabular}}{{{columns}}}", r"\toprule", rf"{header} \\", r"\midrule"),
            *(*map(line, table.rows), *footer, r"\bottomrule", r"\end{tabular}"),
        ]
    )


def _cell(cell: Cell, numeric: bool) -> str:
    text = MINUS.sub("$-$", _escaped(cell.text)) if numeric else _escaped(cell.text)
    text = rf"\textbf{{{text}}}" if cell.best else text
    return rf"{text}\,{_escaped(cell.mark)}" if cell.mark else text
