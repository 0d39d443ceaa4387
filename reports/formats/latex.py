"""A LaTeX document whose booktabs tables can be pasted into a paper one by one."""

import re
from collections.abc import Sequence

from targbench.reports.document import DOWN, UP, Cell, Document, Heading, Paragraph, Table
from targbench.reports.formats.plain import one_line

WIDTH = 112  # Characters across the page, in the tables' type.
FLOAT_ROWS = 45  # A longer table has to break across pages.
PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,array,booktabs,iftex,longtable}
\ifPDFTeX\usepackage[T1]{fontenc}\else\usepackage{fontspec}\fi
\setlength{\belowcaptionskip}{6pt}\setlength{\LTcapwidth}{\textwidth}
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
                # Floats must not drift into the next section.
                start = r"\clearpage" * any(part.startswith(r"\begin") for part in parts)
                parts.append(rf"{start}\{'sub' * (level > 1)}section*{{{_escaped(text)}}}")
            case Paragraph(text, kind):
                style = {"command": r"\texttt", "lead": r"\textbf"}.get(kind, "")
                parts.append(f"{style}{{{_escaped(text)}}}")
            case Table():
                parts.append(_table(leaf))
    body = "\n\n".join(parts)
    # pdfLaTeX stops at other scripts. It shows their code points; XeLaTeX needs only a font.
    foreign = [f"{ord(char):04X}" for char in sorted(set(body)) if not LATIN.match(char)]
    stand_ins = [rf"\ifPDFTeX\DeclareUnicodeCharacter{{{c}}}{{{{[U+{c}]}}}}\fi" for c in foreign]
    return "\n".join([PREAMBLE, *stand_ins, r"\begin{document}", body, r"\end{document}", ""])


def _escaped(text: str) -> str:
    return LIGATURE.sub(r"\1{}", one_line(text).translate(ESCAPES))


def _table(table: Table) -> str:
    bold = ["Best in bold."] * any(cell.best for row in table.rows for cell in row)
    words = _escaped(" ".join([f"{table.title}.", *bold, *table.notes, *table.caveats]))
    grids = [_grid(part) for part in table.parts(WIDTH)]
    if len(grids) * (len(table.rows) + len(table.footer) + 2) <= FLOAT_ROWS and not table.is_prose:
        tabulars = "\n\\par\\medskip\n".join(
            f"\\begin{{tabular}}{{{columns}}}\n{head}\n{body}\n\\end{{tabular}}"
            for columns, head, body in grids
        )
        opening = f"\\begin{{table}}[!htbp]\n\\centering\\small\n\\caption{{{words}}}"
        return f"{opening}\n{tabulars}\n\\end{{table}}"
    captions = [words, *[_escaped(f"{table.title}, continued.")] * (len(grids) - 1)]
    return "\n".join(
        f"\\begingroup\\small\n\\begin{{longtable}}{{{columns}}}\n\\caption{{{caption}}}\\\\\n"
        f"{head}\n\\endfirsthead\n{head}\n\\endhead\n{body}\n\\end{{longtable}}\n\\endgroup"
        for caption, (columns, head, body) in zip(captions, grids, strict=True)
    )


def _grid(table: Table) -> tuple[str, str, str]:
    """A tabular's column types, its head and its body."""

    def line(row: Sequence[Cell]) -> str:
        return " & ".join(_cell(cell, i >= table.labels) for i, cell in enumerate(row)) + r" \\"

    count = len(table.header)
    wrapped = rf">{{\raggedright\arraybackslash}}p{{{0.88 / count:.2f}\textwidth}}"
    header = " & ".join(map(_escaped, table.header))
    footer = [r"\midrule", *map(line, table.footer)] if table.footer else []
    body = "\n".join([*map(line, table.rows), *footer, r"\bottomrule"])
    return (
        (wrapped if table.is_prose else "l") * count,
        f"\\toprule\n{header} \\\\\n\\midrule",
        body,
    )


def _cell(cell: Cell, numeric: bool) -> str:
    text = MINUS.sub("$-$", _escaped(cell.text)) if numeric else _escaped(cell.text)
    text = rf"\textbf{{{text}}}" if cell.best else text
    return rf"{text}\,{_escaped(cell.mark)}" if cell.mark else text
