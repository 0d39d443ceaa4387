"""A paper as data: its experiments, and how each one is shown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from targbench.reports.document import Block
from targbench.reports.papers.evidence import Evidence


@dataclass(frozen=True)
class Part:
    """One of a paper's experiments."""

    protocol: str
    where: str  # Its table or figure in the paper.
    methods: tuple[str, ...]
    tables: Callable[[Evidence, "Part"], Sequence[Block]] = lambda evidence, part: ()
    every_dataset: bool = False  # Otherwise it runs on the first that suits it.
    images: bool = False
    observe: frozenset[str] = frozenset()  # Beyond what its protocol does.


@dataclass(frozen=True)
class Paper:
    name: str
    title: str
    citation: str
    datasets: tuple[str, ...]  # Those that run by default.
    parts: tuple[Part, ...]
    answer: Callable[[Evidence], Sequence[Block]]  # What the page opens with.
    tests: Callable[[Evidence], Sequence[Block]]  # The section behind the answer.
    differences: Callable[[Evidence], Sequence[str]]  # Between these runs and the paper's.
    stand_ins: Mapping[str, str]  # From a built-in dataset to the paper's.
    folder_stands_for: str | None = None  # What a folder of images stands in for.
