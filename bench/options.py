"""Options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from targbench.experiment import Columns
from targbench.spelling import listed


def _own(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=f"For your own file: {help}")


Label = Annotated[str | None, _own("COLUMN", "the column that holds each row's class.")]
Normal = Annotated[list[str] | None, _own("A,B", "the classes that are normal.")]
Target = Annotated[list[str] | None, _own("C,D", "the classes to find. Others are non-targets.")]
Drop = Annotated[list[str] | None, _own("COLUMNS", "columns that are not features.")]
Keep = Annotated[list[str] | None, _own("COLUMNS", "columns to keep though they look like leaks.")]
Time = Annotated[str | None, _own("COLUMN", "train on earlier rows, test on later ones.")]
Group = Annotated[str | None, _own("COLUMN", "keep rows with one value in one part.")]

OneDataset = Annotated[
    str, Option("--dataset", metavar="NAME|FILE", help="A built-in dataset or your own table.")
]
Plugins = Annotated[
    list[Path] | None, Option("--plugin", metavar="FILE.py", help="A file that registers methods.")
]
Assignments = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="NAME=VALUES",
        help="A method's parameter (targad.alpha=0.1) or the split's (labeled=20).",
    ),
]
Rule = Annotated[
    str,
    Option("--split", metavar="leakfree|paper", help="leakfree keeps identical rows in one part."),
]
Seed = Annotated[int, Option("--seed", metavar="S", min=0, max=2**32 - 1, help="The random seed.")]
Device = Annotated[
    str, Option("--device", metavar="auto|cpu|cuda", help="For methods that can use a GPU.")
]

Out = Annotated[Path, Option("--out", metavar="DIR", help="The results folder.")]
Jobs = Annotated[
    int | None,
    Option("--jobs", metavar="N", help="Workers; one a core by default. 1 runs without Ray."),
]
Address = Annotated[
    str | None, Option("--address", metavar="HOST:PORT", help="Run on an existing Ray cluster.")
]
Timeout = Annotated[
    float | None, Option("--timeout", metavar="SECONDS", help="End a run that takes longer.")
]
DryRun = Annotated[
    bool, Option("--dry-run", help="Show the runs and the splits; train and write nothing.")
]


def names(options: Sequence[str] | None) -> tuple[str, ...]:
    return listed([name for option in options or () for name in listed(option)])


def columns(
    label: str | None,
    normal: list[str] | None,
    target: list[str] | None,
    drop: list[str] | None,
    keep: list[str] | None,
    time: str | None,
    group: str | None,
) -> Columns:
    return Columns(label, names(normal), names(target), names(drop), names(keep), time, group)
