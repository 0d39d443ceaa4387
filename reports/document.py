"""The model that every format renders: a document of headings, text, tables and figures.

All text in it is plain. Each format escapes it, so users' names stay text.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from targbench.reports.charts.scene import Figure

Record = Mapping[str, str | float | None]
UP, DOWN = "▲", "▼"
GAP = 2  # Characters between columns.


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None  # What a column is sorted by.
    best: bool = False
    mark: str = ""  # UP or DOWN: significantly better or worse.


@dataclass(frozen=True)
class Table:
    """The first `labels` columns name a row. `records` are the unrounded numbers behind it."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    footer: Sequence[Sequence[Cell]] = ()
    notes: Sequence[str] = ()
    records: Sequence[Record] = ()
    labels: int = 1
    caveats: Sequence[str] = ()  # For a format whose tables are pasted elsewhere, one by one.

    @property
    def is_prose(self) -> bool:
        """Whether all of its columns are words, which may wrap."""
        return self.labels == len(self.header)

    def frame(self) -> pd.DataFrame:
        """The cells as shown."""
        texts = [[f"{cell.text} {cell.mark}".strip() for cell in row] for row in self.rows]
        return pd.DataFrame(texts, columns=list(self.header))

    def parts(self, width: int) -> list["Table"]:
        """Cut between columns to fit `width` characters. Every part repeats the labels."""
        body, sizes = [*self.rows, *self.footer], []
        for i, name in enumerate(self.header):
            marks = 3 if i >= self.labels else 0
            sizes.append(GAP + max([len(name) + GAP, *(len(row[i].text) + marks for row in body)]))
        labels = list(range(self.labels))

        def cut(limit: int) -> list[list[int]]:
            groups = [labels.copy()]
            for i in range(self.labels, len(sizes)):
                if groups[-1] != labels and sum(sizes[j] for j in [*groups[-1], i]) - GAP > limit:
                    groups.append(labels.copy())
                groups[-1].append(i)
            return groups

        # The tightest limit that needs no more parts makes them about equally wide.
        fewest = len(cut(width))
        groups = cut(bisect_left(range(width), True, key=lambda limit: len(cut(limit)) <= fewest))
        return [
            replace(
                self,
                header=[self.header[i] for i in group],
                rows=[[row[i] for i in group] for row in self.rows],
                footer=[[row[i] for i in group] for row in self.footer],
            )
            for group in groups
        ]


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    text: str
    kind: str = "plain"  # Or "lead", "caveat", "command".


@dataclass(frozen=True)
class Choice:
    """A page shows one option at a time, and choices with one label move together."""

    label: str
    options: Mapping[str, Sequence["Block"]]


Leaf = Heading | Paragraph | Table | Figure
Block = Leaf | Choice


@dataclass(frozen=True)
class Document:
    title: str
    blocks: Sequence[Block]

    def leaves(self) -> Iterator[Leaf]:
        """The blocks in order, with all the options of each choice."""
        for block in self.blocks:
            if isinstance(block, Choice):
                for title, option in block.options.items():
                    yield from Document(title, option).leaves()
            else:
                yield block

    def tables(self) -> list[Table]:
        return [leaf for leaf in self.leaves() if isinstance(leaf, Table)]

    def figures(self) -> list[Figure]:
        return [leaf for leaf in self.leaves() if isinstance(leaf, Figure)]
